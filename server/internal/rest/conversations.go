package rest

import (
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
)

const maxTitle = 200

type newConversation struct {
	Agent string `json:"agent,omitempty" jsonschema:"a name or an id; the default agent if absent"`
	changes
	Begin bool `json:"begin,omitempty" jsonschema:"have the agent speak first, as a guide does"`
}

type changes struct {
	Title    *string               `json:"title,omitempty"`
	State    map[string]api.Scalar `json:"state,omitempty" jsonschema:"variables to set; an empty value removes one"`
	Switches map[string]bool       `json:"switches,omitempty" jsonschema:"utilities to switch on or off"`
}

func (h conversationAPI) createConversation(r *api.Request, in newConversation) (conversationStatus, error) {
	key, err := r.IdempotencyKey()
	if err != nil {
		return conversationStatus{}, err
	}
	agent, err := h.Agents.AgentFor(r, in.Agent, http.StatusBadRequest)
	if err != nil {
		return conversationStatus{}, err
	}
	inputs, err := h.settingsIn(r, in.changes)
	if err != nil {
		return conversationStatus{}, err
	}
	if in.Begin {
		done, err := h.Limits.Admit(r)
		if err != nil {
			return conversationStatus{}, err
		}
		defer done()
		inputs = append(inputs, troupe.Begin())
	}
	if err := h.Conversations.Create(r, agent, key, in.Title); err != nil {
		return conversationStatus{}, err
	}
	if _, err := h.Conversations.Accept(r, "\x00create", in.Begin, inputs...); err != nil && !errors.Is(err, troupe.ErrDuplicate) {
		if r.Conversation.Seq == 0 && key == "" { // nobody will learn its id
			_ = h.Store.Delete(r.Context(), r.Conversation.ID)
		}
		return conversationStatus{}, err
	}
	r.Out.Header().Set("Location", "/api/conversations/"+r.Conversation.ID)
	return h.getConversation(r, api.None{})
}

func (h conversationAPI) changeConversation(r *api.Request, in changes) (conversationStatus, error) {
	inputs, err := h.settingsIn(r, in)
	if err == nil {
		_, err = h.Conversations.Accept(r, "", false, inputs...)
	}
	if err == nil && in.Title != nil {
		r.Conversation.Title = strings.TrimSpace(*in.Title)
		err = h.Store.Rename(r.Context(), r.Conversation.ID, r.Conversation.Title)
	}
	if err != nil {
		return conversationStatus{}, err
	}
	return h.getConversation(r, api.None{})
}

// settingsIn checks changes, and returns those that are inputs.
func (h conversationAPI) settingsIn(r *api.Request, in changes) ([]troupe.Input, error) {
	if in.Title != nil && utf8.RuneCountInString(*in.Title) > maxTitle {
		return nil, api.Invalid("the title is over the limit of %d characters", maxTitle)
	}
	var inputs []troupe.Input
	if set, err := h.Conversations.WithState(r, troupe.SetState(nil), in.State); err != nil {
		return nil, err
	} else if len(set.State) > 0 {
		inputs = append(inputs, set)
	}
	switches := map[string]bool{}
	for name, on := range in.Switches {
		if on && !r.Caller.Admin {
			return nil, api.Forbidden("only an admin may switch a utility on")
		}
		utility, err := h.Agents.Utility(name)
		if err != nil {
			return nil, api.Invalid("switches: %v", err)
		}
		if !r.Caller.Admin && isRule(utility) {
			return nil, api.Forbidden("%s holds rules for the agent, so only an admin may switch it off", utility.Name)
		}
		switches[utility.Name] = on
	}
	if len(switches) > 0 {
		inputs = append(inputs, troupe.Event{Type: troupe.EventSwitch, Switches: switches})
	}
	return inputs, nil
}

// isRule reports whether to switch a utility off might let an agent do more, not less.
func isRule(u *troupe.Utility) bool {
	return len(u.Tools) == 0 && u.Discover == nil || len(u.ToolMiddleware) > 0
}

func (h conversationAPI) deleteConversation(r *api.Request, _ api.None) (api.None, error) {
	return api.None{}, h.Retention.Erase(r.Context(), r.Conversation.ID)
}

type deleted struct {
	Deleted int `json:"deleted"`
}

func (h conversationAPI) deleteUser(r *api.Request, _ api.None) (out deleted, err error) {
	owner := r.PathValue("owner")
	if !r.Caller.Admin && owner != r.Caller.ID {
		return out, api.Forbidden("only an admin may delete another user's conversations")
	}
	// One that is written to meanwhile moves to the front, so look until none is left.
	for found := true; found; {
		found = false
		for c, err := range troupe.ListAll(r.Context(), h.Store, troupe.Query{Owner: owner}) {
			if err == nil {
				found, err = true, h.Retention.Erase(r.Context(), c.ID)
			}
			if err == nil {
				out.Deleted++
			} else if !errors.Is(err, troupe.ErrNotFound) {
				return out, err
			}
		}
	}
	return out, nil
}
