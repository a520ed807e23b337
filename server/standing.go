package server

import (
	"cmp"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	routing "github.com/troupe/troupe/route"
)

// A standing is a conversation with the folds over its log.
type standing struct {
	troupe.Conversation
	State       troupe.State  `json:"state"`
	ActiveAgent string        `json:"active_agent" jsonschema:"the agent that a router or a group has last chosen"`
	Utilities   []switchState `json:"utilities" jsonschema:"those of the active agent; for an admin, also all that can be switched on"`
	waits
}

type switchState struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	On          bool   `json:"on"`
}

type waits struct {
	Waiting     []waitingCall `json:"waiting"`
	TakenOverBy string        `json:"taken_over_by,omitempty"`
}

type waitingCall struct {
	troupe.Call
	Agent string      `json:"agent"`
	Needs troupe.Need `json:"needs"`
	Text  string      `json:"text,omitempty" jsonschema:"what the person who decides should know"`
}

func (r *request) waitsIn(log []troupe.Event) waits {
	w := waits{Waiting: []waitingCall{}, TakenOverBy: troupe.TakenOverBy(log)}
	for _, wait := range troupe.Waiting(log) {
		w.Waiting = append(w.Waiting, waitingCall{r.view.Of(&wait).Calls[0], wait.Agent, wait.Needs, wait.Text})
	}
	return w
}

func (s *Server) getConversation(r *request, _ none) (standing, error) {
	log, err := s.log(r)
	if err != nil {
		return standing{}, err
	}
	out := standing{Conversation: r.conversation, State: r.view.State(troupe.StateOf(log)), Utilities: []switchState{}, waits: r.waitsIn(log)}
	// The log is ahead of the stored status, which changes only when a run lets go.
	out.Status, out.Seq = troupe.StatusOf(log), int64(len(log))
	out.ActiveAgent = cmp.Or(activeAgent(log), out.Agent)

	listed, switches := s.catalog.listed(out.ActiveAgent, out.Agent), troupe.SwitchesOf(log)
	for _, utility := range s.catalog.utilities() {
		has := findUtility(listed, utility.Name) != nil
		on, switched := switches[strings.ToLower(utility.Name)]
		if has || on || r.caller.Admin {
			out.Utilities = append(out.Utilities, switchState{utility.Name, utility.Description, on || has && !switched})
		}
	}
	return out, nil
}

func activeAgent(log []troupe.Event) string {
	for i := len(log) - 1; i >= 0; i-- {
		if e := &log[i]; (e.Type == routing.EventRoute || e.Type == group.EventSpeaker) && !strings.Contains(e.Path, "#") {
			return cmp.Or(e.Name, e.Agent)
		}
	}
	return ""
}
