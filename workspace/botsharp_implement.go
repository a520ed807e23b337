package workspace

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace/internal/botsharp"
)

// An implementation is the tool behind a function file. The client's has no Run.
type implementation struct {
	tool *troupe.Tool
	// anyArguments is set if the tool has no schema of its own to hold them to.
	anyArguments bool
}

// An implementer is a utility whose tools may be those of function files.
type implementer struct {
	*troupe.Utility
	// prefix starts the names of the tools that come from a file.
	prefix string
	// promised is set if an agent's mcpTools say that this server has the function.
	promised bool
}

// find returns the tool that has a function's whole name, or else its bare one.
func (u implementer) find(tools []*troupe.Tool, function string) (implementation, bool) {
	for _, name := range botsharp.ToolNames(function) {
		for _, tool := range tools {
			if strings.EqualFold(tool.Name, name) || strings.EqualFold(tool.Name, toolname.Make(u.prefix, name)) {
				return implementation{tool: tool}, true
			}
		}
	}
	return implementation{}, false
}

// implementers returns the utilities whose defining file passes a test. Those of the
// program and the built-in ones have the file "".
func (l *loader) implementers(isSource func(path string) bool) []implementer {
	var all []implementer
	for _, utility := range l.utilities {
		if path := l.utilityFiles[utility.Name]; isSource(path) {
			u := implementer{Utility: utility}
			if path != "" {
				u.prefix = utility.Name
			}
			all = append(all, u)
		}
	}
	return all
}

func (l *loader) mcpImplementers() []implementer {
	return l.implementers(func(path string) bool {
		_, isServers := l.servers[path]
		return isServers
	})
}

// findImplementation looks in Go code, the built-ins and the manifests, in that order.
func (l *loader) findImplementation(function string, warn func(format string, args ...any)) (implementation, bool) {
	options := &l.workspace.options
	var own, builtIn []implementer
	for _, u := range l.implementers(func(path string) bool { return path == "" }) {
		if slices.ContainsFunc(options.Utilities, func(given *troupe.Utility) bool { return given.Name == u.Name }) {
			own = append(own, u)
		} else {
			builtIn = append(builtIn, u)
		}
	}
	for _, u := range append([]implementer{{Utility: &troupe.Utility{Tools: options.Tools}}}, own...) {
		if found, ok := u.find(u.Tools, function); ok {
			return found, true
		}
	}
	if tool := l.bots.builtInFunction(botsharp.Bare(function)); tool != nil {
		return implementation{tool: tool, anyArguments: true}, true
	}
	manifests := l.implementers(func(path string) bool { return strings.EqualFold(filepath.Base(path), "manifest.json") })
	var first implementation
	var owner string
	for _, u := range append(builtIn, manifests...) {
		if found, ok := u.find(u.Tools, function); ok && owner == "" {
			first, owner = found, u.Name
		} else if ok {
			warn("the utilities %s and %s both have %s, and the first runs; to choose the other, name the function %s", owner, u.Name, function, found.tool.Name)
		}
	}
	return first, owner != ""
}

// implement makes a function's tool. MCP servers are asked later, before a model call.
func (l *loader) implement(f *botFunction) {
	if f.name == route.RouteTool {
		return
	}
	warn := func(format string, args ...any) { f.file.report(SeverityWarning, f.line, format, args...) }
	var found bool
	if f.implementation, found = l.findImplementation(f.name, warn); !found {
		f.servers = l.mcpImplementers()
		f.implementation = implementation{tool: &troupe.Tool{}, anyArguments: true}
		switch {
		case f.output != nil:
			f.implementation.tool = &troupe.Tool{Idempotent: true, Contained: true, Run: l.bots.renderOutput(f.output)}
		case len(f.servers) == 0:
			warn(`nothing implements %s, so a call waits for the client's result; add a manifest's function of that name, or an "output"`, f.name)
		}
	}
	f.tool = f.toolWith(f.implementation, f.hidden(nil))
	l.bots.functions[f.tool] = f
}

// fitArguments runs a tool with arguments that were checked against a file's schema,
// which may have more of them, or other types.
func fitArguments(tool *troupe.Tool) troupe.ToolFunc {
	if tool.Run == nil {
		return nil
	}
	schema, _ := jsonx.Parse(tool.Parameters.JSON()) // it has compiled
	return func(ctx context.Context, call *troupe.Invocation) (result troupe.Result, err error) {
		arguments, _ := botsharp.Arguments(call.Call)
		if schema.Get("additionalProperties").Text == "false" {
			arguments.Members = slices.DeleteFunc(arguments.Members, func(argument jsonx.Member) bool {
				return !slices.ContainsFunc(schema.Get("properties").Members, func(m jsonx.Member) bool { return strings.EqualFold(m.Name, argument.Name) })
			})
		}
		fitted := *call
		if fitted.Arguments, err = tool.Parameters.Check(arguments.String()); err != nil {
			return result, fmt.Errorf("the call did not run, since its arguments are invalid: %w", err)
		}
		return tool.Run(ctx, &fitted)
	}
}

// A discovery holds what each MCP server has said before one model call.
type discovery map[string]discovered

type discovered struct {
	tools []*troupe.Tool
	err   error
}

// implement never lets an output template stand in for a server that should have the
// function and is down.
func (d discovery) implement(ctx context.Context, f *botFunction) implementation {
	for _, server := range f.servers {
		answer, asked := d[server.Name]
		if !asked && server.Discover != nil {
			answer.tools, answer.err = server.Discover(ctx)
			d[server.Name] = answer
		}
		if found, ok := server.find(answer.tools, f.name); ok {
			return found
		}
		if answer.err != nil && server.promised {
			return implementation{anyArguments: true, tool: &troupe.Tool{Run: func(context.Context, *troupe.Invocation) (troupe.Result, error) {
				return troupe.Result{}, fmt.Errorf("the call did not run, since the server %s is out of order", server.Name)
			}}}
		}
	}
	return f.implementation
}

// afterNotices tells whoever watches of the servers that failed.
func (d discovery) afterNotices(stream chunks) chunks {
	return func(yield func(troupe.Chunk, error) bool) {
		for _, name := range slices.Sorted(maps.Keys(d)) {
			if err := d[name].err; err != nil && !yield(troupe.Chunk{Notice: fmt.Sprintf("utility %s: %v", name, err)}, nil) {
				return
			}
		}
		stream(yield)
	}
}

// linkMCPTools offers the listed tools of servers, under the names that the servers give them.
func (l *loader) linkMCPTools(a *botAgent) {
	servers := l.mcpImplementers()
	for _, item := range a.mcpTools.List() {
		keys := item.Section()
		id := cmp.Or(keys.Get("server_id").Word(), keys.Get("name").Word())
		listed, disabled := namesIn(keys.Get("functions")), keys.Get("disabled").Bool()
		skipKeys(keys)
		i := slices.IndexFunc(servers, func(server implementer) bool { return strings.EqualFold(server.Name, id) })
		switch {
		case disabled:
			a.avoidServer(id)
		case i < 0 || servers[i].Discover == nil:
			item.Warnf("there is no MCP server %.80q, so its tools are left out; add it to mcp.json", id)
		case a.info.Type == routerType:
			item.Warnf("mcpTools is ignored, since a router gets no MCP tools; move it to a task agent")
		default:
			a.useServer(servers[i], listed)
		}
	}
}

func (a *botAgent) avoidServer(name string) {
	for _, f := range a.folder.functions {
		f.servers = slices.DeleteFunc(f.servers, func(server implementer) bool { return strings.EqualFold(server.Name, name) })
	}
}

func (a *botAgent) useServer(server implementer, listed []*conf.Value) {
	server.promised = true
	var names []string
	for _, name := range listed {
		if i := slices.IndexFunc(a.functions, func(f *botFunction) bool { return strings.EqualFold(f.name, name.Word()) }); i < 0 {
			names = append(names, name.Word())
		} else if f := a.functions[i]; len(f.servers) > 0 {
			f.servers = slices.Insert(f.servers, 0, server)
		}
	}
	if len(names) == 0 {
		return
	}
	utility := *server.Utility
	changeTools(&utility, func(tools []*troupe.Tool, discovered bool) (chosen []*troupe.Tool, err error) {
		for _, name := range names {
			if found, ok := server.find(tools, name); ok {
				tool := *found.tool
				tool.Name, tool.Hidden = toolname.Make("", name), false
				chosen = append(chosen, &tool)
			} else if discovered {
				err = fmt.Errorf("it has no tool %.80q, which %s lists", name, a.info.File)
			}
		}
		return chosen, err
	})
	a.utilities = append(a.utilities, &utility)
}

// namesIn reads a list of names, each of which may also be {"name": NAME}.
func namesIn(list *conf.Value) []*conf.Value {
	var names []*conf.Value
	for _, item := range list.List() {
		if item.IsMapping() {
			item = item.Section().Get("name")
		}
		if item.Word() != "" {
			names = append(names, item)
		}
	}
	return names
}
