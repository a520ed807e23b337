package rest

import (
	"cmp"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/conversations"
	"github.com/troupe/troupe/server/internal/logs"
	"github.com/troupe/troupe/server/internal/roster"
)

// A conversationStatus says where a conversation stands.
type conversationStatus struct {
	troupe.Conversation
	State       troupe.State  `json:"state"`
	ActiveAgent string        `json:"active_agent" jsonschema:"the agent that was last chosen, as by a router or a group"`
	Utilities   []switchState `json:"utilities" jsonschema:"those of the active agent; for an admin, also all that can be switched on"`
	conversations.Waits
}

type switchState struct {
	Name        string `json:"name"`
	Description string `json:"description,omitempty"`
	On          bool   `json:"on"`
}

func (h conversationAPI) getConversation(r *api.Request, _ api.None) (conversationStatus, error) {
	log, err := h.Logs.Recent(r)
	if err != nil {
		return conversationStatus{}, err
	}
	out := conversationStatus{Conversation: r.Conversation, State: r.View.State(troupe.StateOf(log)), Utilities: []switchState{}, Waits: conversations.WaitsIn(r.View, log)}
	// The log is ahead of the stored status, which changes only when a run lets go.
	out.Status, out.Seq = troupe.StatusOf(log), logs.LastSeq(log)
	out.ActiveAgent = cmp.Or(troupe.ActiveAgent(log), out.Agent)

	listed, switches := h.Agents.UtilitiesOf(out.ActiveAgent, out.Agent), troupe.SwitchesOf(log)
	for _, utility := range h.Agents.Utilities() {
		has := roster.Find(listed, utility.Name) != nil
		on, switched := switches[strings.ToLower(utility.Name)]
		if has || on || r.Caller.Admin {
			out.Utilities = append(out.Utilities, switchState{utility.Name, utility.Description, on || has && !switched})
		}
	}
	return out, nil
}
