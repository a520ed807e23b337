// Package conversations does what every protocol does with a conversation: it finds or
// creates one, checks and stores a caller's inputs, and waits for the turn that answers them.
package conversations

import (
	"cmp"
	"crypto/rand"
	"errors"
	"net/http"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/internal/zone"
	"github.com/troupe/troupe/server/internal/access"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/limits"
	"github.com/troupe/troupe/server/internal/logs"
	"github.com/troupe/troupe/server/internal/memory"
	"github.com/troupe/troupe/server/internal/roster"
	"github.com/troupe/troupe/server/internal/turns"
	"github.com/troupe/troupe/server/settings"
)

// A Service acts on conversations for callers.
type Service struct {
	Settings *settings.Server
	Store    troupe.Store
	Agents   *roster.Roster
	Memory   *memory.Budget
	Logs     *logs.Reader
	Limits   *limits.Limiter
	Turns    *turns.Worker
}

var errKeyReused = api.Refuse(http.StatusUnprocessableEntity, "this Idempotency-Key was used for something else; use a new key for each new request")

// Reach makes a conversation the request's own. Another user's conversation gets the same
// answer as one that does not exist.
func (s *Service) Reach(r *api.Request, id string) (err error) {
	r.Conversation, err = s.Store.Get(r.Context(), id)
	if errors.Is(err, troupe.ErrNotFound) || err == nil && !r.Caller.Admin && !r.Owns() {
		r.Conversation = troupe.Conversation{}
		return api.Refuse(http.StatusNotFound, "there is no conversation %.80q", id)
	}
	return err
}

// Create makes a conversation the request's own. With a key, it is the same one each time.
func (s *Service) Create(r *api.Request, agent troupe.Agent, key string, title *string) (err error) {
	c := troupe.Conversation{ID: strings.ToLower(rand.Text()), Agent: agent.Describe().Name, Owner: r.Caller.ID}
	if key != "" {
		c.ID = troupe.BlobHash([]byte(r.Caller.ID + "\x00" + key))[:len(c.ID)]
	}
	if err := s.Limits.CheckStorage(r, logpage.PerEvent); err != nil {
		return err
	}
	if title != nil {
		c.Title = strings.TrimSpace(*title)
	}
	if r.Conversation, err = s.Store.Create(r.Context(), c); err == nil && (r.Conversation.Owner != c.Owner || r.Conversation.Agent != c.Agent) {
		return errKeyReused
	}
	return err
}

// WithState returns an input that also sets state, if the caller may set it.
func (s *Service) WithState(r *api.Request, input troupe.Event, given map[string]api.Scalar) (troupe.Event, error) {
	input.State, input.Untrusted = make(troupe.State, len(given)), !r.Caller.Admin && len(given) > 0
	for key, value := range given {
		if key == zone.Key && value != "" {
			if _, err := zone.Load(string(value)); err != nil {
				return input, api.Invalid("state: %v", err)
			}
		}
		switch {
		case strings.TrimSpace(key) == "":
			return input, api.Invalid("state: a variable needs a name")
		case r.Caller.Admin:
		case key != zone.Key && !slices.Contains(s.Settings.UserState, key):
			return input, api.Forbidden("state: only an admin may set %.80q; users may set what server.userState lists, which is %s",
				key, cmp.Or(strings.Join(s.Settings.UserState, ", "), "nothing"))
		case access.IsIdentity(strings.ToLower(key)) || s.Agents.Binds(key):
			return input, api.Forbidden("state: only an admin may set %.80q, because tools trust it", key)
		}
		input.State[key] = string(value)
	}
	return input, nil
}
