package server

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/access"
)

// withState returns an input that also sets state, if the caller may set it.
func (s *Server) withState(r *request, input troupe.Event, given map[string]scalar) (troupe.Event, error) {
	input.State, input.Untrusted = make(troupe.State, len(given)), !r.caller.Admin && len(given) > 0
	for key, value := range given {
		switch {
		case strings.TrimSpace(key) == "":
			return input, invalid("state: a variable needs a name")
		case r.caller.Admin:
		case !slices.Contains(s.settings.UserState, key):
			return input, forbidden("state: only an admin may set %.80q; users may set what server.userState lists, which is %s",
				key, cmp.Or(strings.Join(s.settings.UserState, ", "), "nothing"))
		case access.IsIdentity(strings.ToLower(key)) || s.catalog.binds(key):
			return input, forbidden("state: only an admin may set %.80q, because tools trust it", key)
		}
		input.State[key] = string(value)
	}
	return input, nil
}
