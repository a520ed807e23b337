package server

import (
	"net/http"

	"github.com/troupe/troupe"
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

func (s *Server) getAgentPrompt(r *request, _ none) (prompt, error) {
	return s.preview(r, r.PathValue("agent"), troupe.NewMemoryStore())
}

func (s *Server) getConversationPrompt(r *request, _ none) (prompt, error) {
	hold, err := s.takeForLog(r, mostInMemory(r.conversation))
	if err != nil {
		return prompt{}, err
	}
	defer hold.Release()
	return s.preview(r, r.conversation.Agent, s.store)
}

func (s *Server) preview(r *request, name string, store troupe.Store) (prompt, error) {
	if !r.view.Prompts {
		return prompt{}, forbidden("only an admin may see prompts")
	}
	agent, err := s.agentFor(r, name, http.StatusNotFound)
	if err != nil {
		return prompt{}, err
	}
	request, err := s.runner(agent, store).Preview(r.Context(), r.conversation.ID, troupe.User("(the next message)"))
	if err != nil && r.caller.Admin {
		return prompt{}, refuse(http.StatusConflict, "there is no prompt to show: %v", err)
	} else if err != nil {
		return prompt{}, refuse(http.StatusConflict, "there is no prompt to show")
	}
	out := prompt{request.System(), []promptSection{}, describeTools(request.Tools)}
	for _, section := range request.Instruction {
		out.Sections = append(out.Sections, promptSection(section))
	}
	return out, nil
}
