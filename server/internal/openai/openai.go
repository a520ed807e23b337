// Package openai offers agents as models, by OpenAI's API under /v1. Package chat has
// that API's wire format.
package openai

import (
	"net/http"

	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/chat"
	"github.com/troupe/troupe/server/internal/node"
)

const conversationHeader = "X-Troupe-Conversation"

type handler struct {
	*node.Node
	repeats *repeats
}

// Routes returns the API's routes.
func Routes(n *node.Node) []api.Route {
	h := handler{n, &repeats{store: n.Store}}
	return []api.Route{
		api.NewRoute("GET /v1/models", "List the agents as OpenAI's models", api.Callers,
			api.Typed(http.StatusOK, h.listModels)),
		api.NewRoute("GET /v1/models/{agent}", "Describe one", api.Callers,
			api.Typed(http.StatusOK, h.getModel)),
		api.NewRoute("POST /v1/chat/completions", "Answer as OpenAI's Chat Completions", api.Callers,
			api.Raw[api.Object, chat.Completion](http.StatusOK, h.complete, api.EventStream), conversationHeader, "Idempotency-Key", api.ForwardHeader),
	}
}
