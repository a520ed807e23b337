package server

import (
	"net/http"

	"github.com/troupe/troupe/server/internal/chat"
)

func (s *Server) routeTable() []route {
	const (
		ok, created, accepted, empty = http.StatusOK, http.StatusCreated, http.StatusAccepted, http.StatusNoContent

		one = "/api/conversations/{id}"
	)
	with := func(names ...string) []string { return names }
	return []route{
		{"GET /healthz", "Say that the server is up or, with ?ready, that it can take work", anyone, with("ready"), typed(ok, s.health)},
		{"GET /metrics", "Give Prometheus metrics", admins, nil, raw[none, none](ok, s.getMetrics, "text/plain")},
		{"GET /openapi.json", "Give this document", callers, nil, typed(ok, s.getOpenAPI)},
		{"GET /api/me", "Describe the caller", callers, nil, typed(ok, s.getCaller)},
		{"DELETE /api/session", "Remove the web page's cookie", callers, nil, typed(empty, s.signOut)},

		{"GET /api/conversations", "List conversations, latest first", callers, with("q", "agent", "status", "owner", "after", "limit"), typed(ok, s.listConversations)},
		{"POST /api/conversations", "Create a conversation", callers, with("Idempotency-Key"), typed(created, s.createConversation)},
		{"GET " + one, "Say where a conversation stands", callers, nil, typed(ok, s.getConversation)},
		{"PATCH " + one, "Rename it, set state, or switch utilities", callers, nil, typed(ok, s.changeConversation)},
		{"DELETE " + one, "Remove it for good", callers, nil, typed(empty, s.deleteConversation)},
		{"POST " + one + "/messages", "Send a message, as JSON or as a form with text and files", callers, with("Idempotency-Key", forwardHeader), raw[newMessage, receipt](accepted, s.postMessage)},
		{"GET " + one + "/events", "Read or stream its events", callers, with("after", "limit", "Last-Event-ID"), raw[none, eventPage](ok, s.getEvents, streamType)},
		{"POST " + one + "/calls/{call}", "Decide on a waiting call, or give its result", callers, with(forwardHeader), typed(accepted, s.answerCall)},
		{"POST " + one + "/cancel", "Cancel the turn that runs or waits", callers, nil, typed(accepted, s.cancelTurn)},
		{"GET " + one + "/files/{blob}", "Download an attachment", callers, with("name"), raw[none, none](ok, s.getFile, "*/*")},
		{"GET " + one + "/export", "Download it whole, with its files", callers, with("format"), raw[none, export](ok, s.exportConversation, markdownType)},
		{"GET " + one + "/prompt", "Show what its model would be sent next", callers, nil, typed(ok, s.getConversationPrompt)},

		{"GET /api/waiting", "List the conversations that wait for a person or a client", callers, with("agent", "owner", "after", "limit"), typed(ok, s.listWaiting)},
		{"PUT " + one + "/takeover", "Take it over, pausing the agent", admins, nil, typed(accepted, s.takeOver)},
		{"POST " + one + "/replies", "Answer the user during a takeover", admins, with("Idempotency-Key"), raw[newMessage, receipt](accepted, s.postReply)},
		{"DELETE " + one + "/takeover", "Hand it back to the agent", admins, nil, typed(accepted, s.endTakeover)},
		{"DELETE /api/users/{owner}/conversations", "Remove all of a user's conversations", callers, nil, typed(ok, s.deleteUser)},

		{"GET /api/agents", "List the agents", callers, nil, typed(ok, s.listAgents)},
		{"POST /api/agents", "Create an agent's file", admins, nil, typed(created, s.createAgent)},
		{"GET /api/agents/{agent}", "Give an agent's definition", admins, nil, typed(ok, s.getAgent)},
		{"PATCH /api/agents/{agent}", "Change an agent's file", admins, nil, typed(ok, s.changeAgent)},
		{"GET /api/agents/{agent}/prompt", "Show what its model would be sent first", callers, nil, typed(ok, s.getAgentPrompt)},
		{"GET /api/agents/{agent}/artifacts", "List the forms that a guide has filled in", callers, with("format"), raw[none, artifactList](ok, s.getArtifacts, csvType)},
		{"GET /api/utilities", "List the utilities", admins, nil, typed(ok, s.listUtilities)},
		{"GET /api/utilities/{utility}", "Describe a utility, asking its server for its tools", admins, nil, typed(ok, s.getUtility)},
		{"POST /api/utilities/{utility}/tools/{tool}", "Run a tool once, with no approval", admins, with(forwardHeader), typed(ok, s.tryTool)},
		{"GET /api/problems", "List what is wrong in the workspace's files", admins, nil, typed(ok, s.listProblems)},

		{"GET /v1/models", "List the agents as OpenAI's models", callers, nil, typed(ok, s.listModels)},
		{"GET /v1/models/{agent}", "Describe one", callers, nil, typed(ok, s.getModel)},
		{"POST /v1/chat/completions", "Answer as OpenAI's Chat Completions", callers, with(conversationHeader, "Idempotency-Key", forwardHeader), raw[anyObject, chat.Completion](ok, s.complete, streamType)},
		{"POST /mcp", "Offer the agents as tools, by MCP's streamable HTTP", callers, with(forwardHeader), raw[anyObject, anyObject](ok, s.serveMCP, streamType)},
	}
}

func (s *Server) getMetrics(r *request) error {
	s.metrics.handler.ServeHTTP(r.out, r.Request)
	return nil
}
