package rest

import (
	"net/http"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/logs"
)

// A prompt leaves out the history, which the events give as each caller may see it.
type prompt struct {
	System   string          `json:"system"`
	Sections []promptSection `json:"sections"`
	Tools    []toolInfo      `json:"tools"`
}

type promptSection struct {
	Source string `json:"source"`
	Text   string `json:"text"`
}

func (h agentAPI) getAgentPrompt(r *api.Request, _ api.None) (prompt, error) {
	return h.preview(r, r.PathValue("agent"), troupe.NewMemoryStore())
}

func (h agentAPI) getConversationPrompt(r *api.Request, _ api.None) (prompt, error) {
	hold, err := h.Memory.TakeForLog(r, logs.MostInMemory(r.Conversation))
	if err != nil {
		return prompt{}, err
	}
	defer hold.Release()
	return h.preview(r, r.Conversation.Agent, h.Store)
}

func (h agentAPI) preview(r *api.Request, name string, store troupe.Store) (prompt, error) {
	if !r.View.Prompts {
		return prompt{}, api.Forbidden("only an admin may see prompts")
	}
	agent, err := h.Agents.AgentFor(r, name, http.StatusNotFound)
	if err != nil {
		return prompt{}, err
	}
	request, err := h.Turns.Runner(agent, store).Preview(r.Context(), r.Conversation.ID, troupe.User("(the next message)"))
	if err != nil && r.Caller.Admin {
		return prompt{}, api.Refuse(http.StatusConflict, "there is no prompt to show: %v", err)
	} else if err != nil {
		return prompt{}, api.Refuse(http.StatusConflict, "there is no prompt to show")
	}
	out := prompt{request.System(), []promptSection{}, describeTools(request.Tools)}
	for _, section := range request.Instruction {
		out.Sections = append(out.Sections, promptSection(section))
	}
	return out, nil
}
