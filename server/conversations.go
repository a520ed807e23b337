package server

import (
	"crypto/rand"
	"errors"
	"net/http"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
)

const maxTitle = 200

type newConversation struct {
	Agent string `json:"agent,omitempty" jsonschema:"a name or an id; the default agent if absent"`
	changes
	Begin bool `json:"begin,omitempty" jsonschema:"have the agent speak first, as a guide does"`
}

type changes struct {
	Title    *string           `json:"title,omitempty"`
	State    map[string]scalar `json:"state,omitempty" jsonschema:"variables to set; an empty value removes one"`
	Switches map[string]bool   `json:"switches,omitempty" jsonschema:"utilities to switch on or off"`
}

func (s *Server) createConversation(r *request, in newConversation) (standing, error) {
	key, err := r.idempotencyKey()
	if err != nil {
		return standing{}, err
	}
	agent, err := s.agentFor(r, in.Agent, http.StatusBadRequest)
	if err != nil {
		return standing{}, err
	}
	inputs, err := s.settingsIn(r, in.changes)
	if err != nil {
		return standing{}, err
	}
	if in.Begin {
		done, err := s.admit(r)
		if err != nil {
			return standing{}, err
		}
		defer done()
		inputs = append(inputs, troupe.Begin())
	}
	if err := s.create(r, agent, key, in.Title); err != nil {
		return standing{}, err
	}
	if _, err := s.accept(r, "\x00create", in.Begin, inputs...); err != nil && !errors.Is(err, troupe.ErrDuplicate) {
		if r.conversation.Seq == 0 && key == "" { // nobody will learn its id
			_ = s.store.Delete(r.Context(), r.conversation.ID)
		}
		return standing{}, err
	}
	r.out.Header().Set("Location", "/api/conversations/"+r.conversation.ID)
	return s.getConversation(r, none{})
}

// create makes a conversation the request's own. With a key, it is the same one each time.
func (s *Server) create(r *request, agent troupe.Agent, key string, title *string) (err error) {
	c := troupe.Conversation{ID: strings.ToLower(rand.Text()), Agent: agent.Describe().Name, Owner: r.caller.ID}
	if key != "" {
		c.ID = troupe.BlobHash([]byte(r.caller.ID + "\x00" + key))[:len(c.ID)]
	}
	if err := s.checkStorage(r, logpage.PerEvent); err != nil {
		return err
	}
	if title != nil {
		c.Title = strings.TrimSpace(*title)
	}
	if r.conversation, err = s.store.Create(r.Context(), c); err == nil && (r.conversation.Owner != c.Owner || r.conversation.Agent != c.Agent) {
		return errKeyReused
	}
	return err
}

func (s *Server) changeConversation(r *request, in changes) (standing, error) {
	inputs, err := s.settingsIn(r, in)
	if err == nil {
		_, err = s.accept(r, "", false, inputs...)
	}
	if err == nil && in.Title != nil {
		r.conversation.Title = strings.TrimSpace(*in.Title)
		err = s.store.Rename(r.Context(), r.conversation.ID, r.conversation.Title)
	}
	if err != nil {
		return standing{}, err
	}
	return s.getConversation(r, none{})
}

// settingsIn checks changes, and returns those that are inputs.
func (s *Server) settingsIn(r *request, in changes) ([]troupe.Input, error) {
	if in.Title != nil && utf8.RuneCountInString(*in.Title) > maxTitle {
		return nil, invalid("the title is over the limit of %d characters", maxTitle)
	}
	var inputs []troupe.Input
	if set, err := s.withState(r, troupe.SetState(nil), in.State); err != nil {
		return nil, err
	} else if len(set.State) > 0 {
		inputs = append(inputs, set)
	}
	switches := map[string]bool{}
	for name, on := range in.Switches {
		if on && !r.caller.Admin {
			return nil, forbidden("only an admin may switch a utility on")
		}
		utility, err := s.catalog.utility(name)
		if err != nil {
			return nil, invalid("switches: %v", err)
		}
		if !r.caller.Admin && isRule(utility) {
			return nil, forbidden("%s holds rules for the agent, so only an admin may switch it off", utility.Name)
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

func (s *Server) deleteConversation(r *request, _ none) (none, error) {
	return none{}, s.erase(r.Context(), r.conversation.ID)
}

type deleted struct {
	Deleted int `json:"deleted"`
}

func (s *Server) deleteUser(r *request, _ none) (out deleted, err error) {
	owner := r.PathValue("owner")
	if !r.caller.Admin && owner != r.caller.ID {
		return out, forbidden("only an admin may delete another user's conversations")
	}
	// One that is written to meanwhile moves to the front, so look until none is left.
	for found := true; found; {
		found = false
		for c, err := range s.scan(r.Context(), troupe.Query{Owner: owner}) {
			if err == nil {
				found, err = true, s.erase(r.Context(), c.ID)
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
