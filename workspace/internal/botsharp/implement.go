package botsharp

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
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
	for _, name := range convention.ToolNames(function) {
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
func (l *Library) implementers(isSource func(path string) bool) []implementer {
	var all []implementer
	for _, utility := range l.loader.Utilities.All {
		if path := l.loader.Utilities.Files[utility.Name]; isSource(path) {
			u := implementer{Utility: utility}
			if path != "" {
				u.prefix = utility.Name
			}
			all = append(all, u)
		}
	}
	return all
}

// findImplementation looks in Go code, the built-ins and the manifests, in that order.
func (l *Library) findImplementation(function string, warn func(format string, args ...any)) (implementation, bool) {
	var own, builtIn []implementer
	for _, u := range l.implementers(func(path string) bool { return path == "" }) {
		if slices.ContainsFunc(l.given, func(given *troupe.Utility) bool { return given.Name == u.Name }) {
			own = append(own, u)
		} else {
			builtIn = append(builtIn, u)
		}
	}
	for _, u := range append([]implementer{{Utility: &troupe.Utility{Tools: l.tools}}}, own...) {
		if found, ok := u.find(u.Tools, function); ok {
			return found, true
		}
	}
	if tool := l.builtInFunction(convention.Bare(function)); tool != nil {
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
func (l *Library) implement(f *botFunction) {
	if f.name == route.RouteTool {
		return
	}
	warn := func(format string, args ...any) { f.file.Warnf(f.line, format, args...) }
	var found bool
	if f.implementation, found = l.findImplementation(f.name, warn); !found {
		f.servers = l.mcpImplementers()
		f.implementation = implementation{tool: &troupe.Tool{}, anyArguments: true}
		switch {
		case f.output != nil:
			f.implementation.tool = &troupe.Tool{Idempotent: true, Contained: true, Run: l.renderOutput(f.output)}
		case len(f.servers) == 0:
			warn(`nothing implements %s, so a call waits for the client's result; add a manifest's function of that name, or an "output"`, f.name)
		}
	}
	f.tool = f.toolWith(f.implementation, f.hidden(nil))
	l.functions[f.tool] = f
}

// fitArguments runs a tool with arguments that were checked against a file's schema,
// which may have more of them, or other types.
func fitArguments(tool *troupe.Tool) troupe.ToolFunc {
	if tool.Run == nil {
		return nil
	}
	schema, _ := jsonx.Parse(tool.Parameters.JSON()) // it has compiled
	return func(ctx context.Context, call *troupe.Invocation) (result troupe.Result, err error) {
		arguments, _ := convention.Arguments(call.Call)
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
