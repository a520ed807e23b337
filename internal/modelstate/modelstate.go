// Package modelstate turns a model's arguments into state.
package modelstate

import (
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// From returns the members of an object whose keys are allowed, as text. It leaves
// out blank ones, so that a model erases nothing, and keys that the caller has set.
func From(arguments jsonx.Value, log []troupe.Event, allowed func(key string) bool) troupe.State {
	state := troupe.State{}
	for key, value := range arguments.All() {
		text := value.Text
		if value.Kind == jsonx.Array || value.Kind == jsonx.Object {
			text = value.String()
		}
		if strings.TrimSpace(text) != "" && allowed(key) {
			state[key] = text
		}
	}
	for i := range log {
		if log[i].Type == troupe.EventState {
			for key := range log[i].State {
				delete(state, key)
			}
		}
	}
	return state
}
