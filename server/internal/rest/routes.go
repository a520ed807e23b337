// Package rest is the server's own API, under /api. docs/server.md describes its routes.
package rest

import (
	"net/http"

	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/node"
)

// conversationAPI serves conversations, and agentAPI the agents and their utilities.
type (
	conversationAPI struct{ *node.Node }
	agentAPI        struct{ *node.Node }
)

// Routes returns the API's routes.
func Routes(n *node.Node) []api.Route {
	const one = "/api/conversations/{id}"
	c, a := conversationAPI{n}, agentAPI{n}
	return []api.Route{
		api.NewRoute("GET /api/me", "Describe the caller", api.Callers,
			api.Typed(http.StatusOK, a.getCaller)),

		api.NewRoute("GET /api/conversations", "List conversations, latest first", api.Callers,
			api.Typed(http.StatusOK, c.listConversations), "q", "agent", "status", "owner", "after", "limit"),
		api.NewRoute("POST /api/conversations", "Create a conversation", api.Callers,
			api.Typed(http.StatusCreated, c.createConversation), "Idempotency-Key"),
		api.NewRoute("GET "+one, "Say where a conversation stands", api.Callers,
			api.Typed(http.StatusOK, c.getConversation)),
		api.NewRoute("PATCH "+one, "Rename it, set state, or switch utilities", api.Callers,
			api.Typed(http.StatusOK, c.changeConversation)),
		api.NewRoute("DELETE "+one, "Remove it for good", api.Callers,
			api.Typed(http.StatusNoContent, c.deleteConversation)),
		api.NewRoute("POST "+one+"/messages", "Send a message, as JSON or as a form with text and files", api.Callers,
			takesMessage(c.postMessage), "Idempotency-Key", api.ForwardHeader),
		api.NewRoute("GET "+one+"/events", "Read or stream its events", api.Callers,
			api.Raw[api.None, eventPage](http.StatusOK, c.getEvents, api.EventStream), "after", "limit", "Last-Event-ID"),
		api.NewRoute("POST "+one+"/calls/{call}", "Decide on a waiting call, or give its result", api.Callers,
			api.Typed(http.StatusAccepted, c.answerCall), api.ForwardHeader),
		api.NewRoute("POST "+one+"/cancel", "Cancel the turn that runs or waits", api.Callers,
			api.Typed(http.StatusAccepted, c.cancelTurn)),
		api.NewRoute("GET "+one+"/files/{blob}", "Download an attachment", api.Callers,
			api.Raw[api.None, api.None](http.StatusOK, c.getFile, "*/*"), "name"),
		api.NewRoute("GET "+one+"/export", "Download it whole, with its files", api.Callers,
			api.Raw[api.None, export](http.StatusOK, c.exportConversation, markdownType), "format"),
		api.NewRoute("GET "+one+"/prompt", "Show what its model would be sent next", api.Callers,
			api.Typed(http.StatusOK, a.getConversationPrompt)),

		api.NewRoute("GET /api/waiting", "List the conversations that wait for a person or a client", api.Callers,
			api.Typed(http.StatusOK, c.listWaiting), "agent", "owner", "after", "limit"),
		api.NewRoute("PUT "+one+"/takeover", "Take it over, pausing the agent", api.Admins,
			api.Typed(http.StatusAccepted, c.takeOver)),
		api.NewRoute("POST "+one+"/replies", "Answer the user during a takeover", api.Admins,
			takesMessage(c.postReply), "Idempotency-Key"),
		api.NewRoute("DELETE "+one+"/takeover", "Hand it back to the agent", api.Admins,
			api.Typed(http.StatusAccepted, c.endTakeover)),
		api.NewRoute("DELETE /api/users/{owner}/conversations", "Remove all of a user's conversations", api.Callers,
			api.Typed(http.StatusOK, c.deleteUser)),

		api.NewRoute("GET /api/agents", "List the agents", api.Callers,
			api.Typed(http.StatusOK, a.listAgents)),
		api.NewRoute("POST /api/agents", "Create an agent's file", api.Admins,
			api.Typed(http.StatusCreated, a.createAgent)),
		api.NewRoute("GET /api/agents/{agent}", "Give an agent's definition", api.Admins,
			api.Typed(http.StatusOK, a.getAgent)),
		api.NewRoute("PATCH /api/agents/{agent}", "Change an agent's file", api.Admins,
			api.Typed(http.StatusOK, a.changeAgent)),
		api.NewRoute("GET /api/agents/{agent}/prompt", "Show what its model would be sent first", api.Callers,
			api.Typed(http.StatusOK, a.getAgentPrompt)),
		api.NewRoute("GET /api/agents/{agent}/artifacts", "List the forms that a guide has filled in", api.Callers,
			api.Raw[api.None, artifactList](http.StatusOK, a.getArtifacts, csvType), "format"),
		api.NewRoute("GET /api/utilities", "List the utilities", api.Admins,
			api.Typed(http.StatusOK, a.listUtilities)),
		api.NewRoute("GET /api/utilities/{utility}", "Describe a utility, asking its server for its tools", api.Admins,
			api.Typed(http.StatusOK, a.getUtility)),
		api.NewRoute("POST /api/utilities/{utility}/tools/{tool}", "Run a tool once, with no approval", api.Admins,
			api.Typed(http.StatusOK, a.tryTool), api.ForwardHeader),
		api.NewRoute("GET /api/problems", "List what is wrong in the workspace's files", api.Admins,
			api.Typed(http.StatusOK, a.listProblems)),
	}
}
