package route

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// EventRoute records who holds the conversation: the agent Name, or the router if
// that is empty. Text is the reason, and the field "stack" lists the agents that
// are owed a turn, with Name last. Where the router has chosen, the field "chosen_by"
// is "examples" or "model".
const EventRoute troupe.EventType = "route"

// A move is the router's whole state, so the last one is all that a run must read.
type move struct {
	Stack []string `json:"stack"`
	// Missing holds the fields for which the top agent stands in for the one below.
	Missing []string `json:"missing,omitempty"`
	// From names the agent that gave the conversation back without an answer.
	From string `json:"from,omitempty"`
	// Answered says that the user has an answer, so the move counts from the next message.
	Answered bool   `json:"answered,omitempty"`
	ChosenBy string `json:"chosen_by,omitempty"`

	reason string
	seq    int64
}

func moveOf(e *troupe.Event) move {
	m := move{reason: e.Text, seq: e.Seq}
	_ = json.Unmarshal(e.Data, &m) // with none, the router holds the conversation
	return m
}

func lastMove(turn *troupe.Turn) move {
	event, _ := turn.Last(EventRoute)
	return moveOf(&event)
}

func (m move) event() troupe.Event {
	m.Stack = append([]string{}, m.Stack...)
	data, _ := json.Marshal(m) // only strings
	return troupe.Event{Type: EventRoute, Message: troupe.Message{Name: m.top(), Text: m.reason}, Meta: troupe.Meta{Activates: true}, Data: data}
}

func (m move) top() string {
	if len(m.Stack) == 0 {
		return ""
	}
	return m.Stack[len(m.Stack)-1]
}

func (m move) redirected() bool { return len(m.Missing) > 0 }

func (m move) same(other move) bool {
	return slices.Equal(m.Stack, other.Stack) && slices.Equal(m.Missing, other.Missing)
}

// settle puts on top of the stack the agent that can work with this state: the one
// that was wanted, or its redirect. A redirect's own fields are not checked.
func (r *Router) settle(stack []string, redirected bool, state troupe.State) move {
	if redirected {
		stack = stack[:len(stack)-1]
	}
	next := move{Stack: stack}
	task := r.find(next.top())
	if task == nil { // it was removed since
		return move{}
	}
	missing := task.missing(state)
	if len(missing) == 0 || missing[0].Redirect == "" || r.find(missing[0].Redirect) == task {
		return next
	}
	next.Stack = append(slices.Clip(stack), r.find(missing[0].Redirect).name())
	for _, field := range missing {
		next.Missing = append(next.Missing, field.Name)
	}
	return next
}

func (t *Task) missing(state troupe.State) []Field {
	return slices.DeleteFunc(slices.Clone(t.Requires), func(f Field) bool {
		return f.Optional || state[f.Name] != "" && (!f.Number || jsonx.IsNumber(strings.TrimSpace(state[f.Name])))
	})
}

// afterReturn returns the move after the top agent has finished, or has given up.
func (r *Router) afterReturn(at move, back *troupe.Event, turn *troupe.Turn) move {
	below := r.settle(at.Stack[:len(at.Stack)-1], false, turn.State())
	if below.top() == at.top() { // it did not get what was missing
		below = move{}
	}
	if back.Type != troupe.EventToolResult {
		below.Answered = true
		return below
	}
	switch fallback := r.find(r.find(at.top()).Fallback); {
	case len(returnsIn(turn)) >= maxReturns:
		below = move{}
	case at.redirected():
	case fallback != nil:
		below = r.settle([]string{fallback.name()}, false, turn.State())
	default:
		below = move{}
	}
	below.From, below.reason = at.top(), strings.TrimPrefix(back.Text, handedBack)
	return below
}

// returnsIn lists the times that the conversation has come back in this turn.
func returnsIn(turn *troupe.Turn) []move {
	var returns []move
	for event := range turn.Own() {
		if event.Type == EventRoute {
			if m := moveOf(event); m.From != "" {
				returns = append(returns, m)
			}
		}
	}
	return returns
}
