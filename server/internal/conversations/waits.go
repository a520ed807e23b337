package conversations

import (
	"fmt"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/access"
)

// Waits are what a conversation waits for: calls, or a person who has taken it over.
type Waits struct {
	Waiting     []WaitingCall `json:"waiting"`
	TakenOverBy string        `json:"taken_over_by,omitempty"`
}

// A WaitingCall is a call that needs a decision or a result.
type WaitingCall struct {
	troupe.Call
	Agent string      `json:"agent"`
	Needs troupe.Need `json:"needs"`
	Text  string      `json:"text,omitempty" jsonschema:"what the person who decides should know"`
}

// WaitsIn returns the waits of a log, as a caller may see them.
func WaitsIn(view access.View, log []troupe.Event) Waits {
	w := Waits{Waiting: []WaitingCall{}, TakenOverBy: troupe.TakenOverBy(log)}
	for _, wait := range troupe.Waiting(log) {
		w.Waiting = append(w.Waiting, WaitingCall{view.Of(&wait).Calls[0], wait.Agent, wait.Needs, wait.Text})
	}
	return w
}

// Explain says what a conversation waits for, to a client that has only text.
func (w Waits) Explain(id string) string {
	if w.TakenOverBy != "" {
		return "(A person has taken this conversation over, and will answer in it.)"
	}
	var lines []string
	for _, call := range w.Waiting {
		needs := "approval"
		switch call.Needs {
		case troupe.NeedStaff:
			needs = "staff to approve it"
		case troupe.NeedResult:
			needs = "its result"
		}
		lines = append(lines, fmt.Sprintf("(The call to %s waits for %s, on the web page or at /api/conversations/%s/calls/%s.%s)",
			call.Name, needs, id, call.ID, strings.TrimRight(" "+call.Text, " ")))
	}
	return strings.Join(lines, "\n")
}
