package botsharp

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/control"
)

func (l *Library) mcpImplementers() []implementer {
	return l.implementers(l.loader.Utilities.ListsServers)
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
func (l *Library) linkMCPTools(a *botAgent) {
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
		case a.Info.Type == agents.RouterType:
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
	control.ChangeTools(&utility, func(tools []*troupe.Tool, discovered bool) (chosen []*troupe.Tool, err error) {
		for _, name := range names {
			if found, ok := server.find(tools, name); ok {
				tool := *found.tool
				tool.Name, tool.Hidden = toolname.Make("", name), false
				chosen = append(chosen, &tool)
			} else if discovered {
				err = fmt.Errorf("it has no tool %.80q, which %s lists", name, a.Info.File)
			}
		}
		return chosen, err
	})
	a.Utilities = append(a.Utilities, &utility)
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
