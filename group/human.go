package group

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

// EventQuestion records that the group waits for a person's message.
const EventQuestion troupe.EventType = "question"

// Human returns the member that stands for the user. When it is to speak, the turn
// ends as waiting, and the group goes on with the user's next message as its reply.
func Human(name string) troupe.Agent { return human(name) }

type human string

const humanKind = "human"

func isHuman(member troupe.Agent) bool { return member.Describe().Kind == humanKind }

func (h human) Describe() troupe.Profile {
	return troupe.Profile{Name: string(h), Kind: humanKind, Description: "The person in this conversation."}
}

func (h human) Run(_ context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
	return func(yield func(troupe.Event, error) bool) {
		asked, _ := turn.Last(EventQuestion)
		if _, ok := justSaid(turn); ok && asked.Seq <= turn.Since() {
			return
		}
		if asked.Seq > turn.Since() || yield(troupe.Event{Type: EventQuestion}, nil) {
			yield(troupe.Event{}, troupe.ErrWaiting)
		}
	}
}

// justSaid returns the user's messages of this turn, if nobody has answered them yet.
func justSaid(turn *troupe.Turn) (string, bool) {
	history := turn.History()
	var texts []string
	for i := len(history) - 1; i >= 0 && history[i].Role == troupe.RoleUser && history[i].Agent == ""; i-- {
		texts = append(texts, history[i].Text)
	}
	slices.Reverse(texts)
	return strings.Join(texts, "\n"), len(texts) > 0
}
