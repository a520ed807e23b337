package middleware

import (
	"context"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/relay"
)

// EventHumanInput records, in Text, what [HumanInput] was told.
const EventHumanInput troupe.EventType = "human_input"

// HumanInput calls ask each time that the agent is to speak. What it returns is the
// agent's answer; if that is blank, the agent runs. The reply is stored, so nobody is
// asked again after a crash or an approval. ask should return soon after ctx ends.
//
// The turn runs while ask does. For a person who may take days, see group.Human.
func HumanInput(ask func(ctx context.Context, turn *troupe.Turn) (string, error)) troupe.Middleware {
	return func(next troupe.Agent) troupe.Agent {
		return &agent{next, func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
			text, asked := humanInputIn(turn)
			if !asked {
				err := context.Cause(ctx) // a reply could no longer be stored
				if err == nil {
					text, err = ask(ctx, turn)
				}
				if err != nil {
					yield(troupe.Event{}, err)
					return
				}
				text = strings.TrimSpace(text)
				if !yield(troupe.Event{Type: EventHumanInput, Message: troupe.Message{Text: text}}, nil) {
					return
				}
			}
			if text == "" {
				relay.All(next.Run(ctx, turn), yield)
			} else if _, said := turn.Answer(); !said {
				yield(troupe.Say(text), nil)
			}
		}}
	}
}

func humanInputIn(turn *troupe.Turn) (string, bool) {
	for event := range turn.Own() {
		if event.Type == EventHumanInput {
			return event.Text, true
		}
	}
	return "", false
}
