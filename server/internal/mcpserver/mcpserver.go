// Package mcpserver offers each agent as a tool, by MCP's streamable HTTP at /mcp.
package mcpserver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/chat"
	"github.com/troupe/troupe/server/internal/node"
)

type handler struct {
	*node.Node
	schemas *mcp.SchemaCache
}

// Routes returns the one route.
func Routes(n *node.Node) []api.Route {
	h := handler{n, mcp.NewSchemaCache()}
	return []api.Route{
		api.NewRoute("POST /mcp", "Offer the agents as tools, by MCP's streamable HTTP", api.Callers,
			api.Raw[api.Object, api.Object](http.StatusOK, h.serveMCP, api.EventStream), api.ForwardHeader),
	}
}

// serveMCP keeps no session, so that any node can answer any request.
func (h handler) serveMCP(r *api.Request) error {
	offered := mcp.NewServer(&mcp.Implementation{Name: "troupe", Version: "1"}, &mcp.ServerOptions{
		Capabilities: &mcp.ServerCapabilities{Tools: &mcp.ToolCapabilities{}}, SchemaCache: h.schemas,
		// The list of tools depends on the caller.
		SetCacheable: func(_ context.Context, _ mcp.Request, c *mcp.Cacheable) { c.CacheScope = "private" },
	})
	agents := h.Agents.ListFor(r)
	names := make([]string, len(agents))
	for i, info := range agents {
		names[i] = info.Name
	}
	for i, name := range toolname.Unique("", names) {
		tool := &mcp.Tool{Name: name, Title: names[i], Description: cmp.Or(agents[i].Description, "Talk to the agent "+names[i]+".")}
		mcp.AddTool(offered, tool, func(ctx context.Context, call *mcp.CallToolRequest, in mcpInput) (*mcp.CallToolResult, mcpOutput, error) {
			own := *r // a batch makes several calls at once
			out, err := h.talk(&own, names[i], in, progressOf(ctx, call))
			if err != nil && own.Acted {
				failure := fmt.Sprintf("%v To read it, call this tool with an empty message. (conversation: %s)", own.Final(err), own.Conversation.ID)
				return nil, out, errors.New(chat.Explain(failure, out.Notices))
			} else if err != nil {
				return nil, out, own.ProblemOf(err)
			}
			return &mcp.CallToolResult{Content: out.content()}, out, nil
		})
	}
	mcp.NewStreamableHTTPHandler(func(*http.Request) *mcp.Server { return offered }, &mcp.StreamableHTTPOptions{
		Stateless: true, MaxRequestBodyBytes: int64(h.Settings.MaxBody),
		DisableLocalhostProtection: true, // the router has done that, and knows the workspace's hosts
	}).ServeHTTP(r.Out, r.Request)
	return nil
}

// progressOf returns nil if the client has asked for none.
func progressOf(ctx context.Context, call *mcp.CallToolRequest) func(text string) {
	token, steps := call.Params.GetProgressToken(), 0.0
	if token == nil {
		return nil
	}
	return func(text string) {
		steps++
		_ = call.Session.NotifyProgress(ctx, &mcp.ProgressNotificationParams{ProgressToken: token, Progress: steps, Message: text}) // the result matters, not this
	}
}
