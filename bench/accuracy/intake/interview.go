package main

import (
	"context"
	"fmt"
	"iter"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
)

const (
	// turns replaces the example's ten minutes, which would measure the CPU.
	turns     = 4
	maxTokens = 200
)

// An outcome is a conversation's last progress, and what it took to get there.
type outcome struct {
	guide.Progress
	calls, failedTurns int
	transcript         string
}

// interview has the user say their lines in order, whatever is asked. After a turn
// that fails they go on, and at the end of their lines they have nothing to add.
func interview(ctx context.Context, g guide.Guide, model troupe.Model, u user) (got outcome) {
	counted := troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		got.calls++
		return model.Generate(ctx, request)
	})
	g.Budget = guide.Budget{Turns: turns}
	g.Assistant = &troupe.Assistant{
		Name: g.Assistant.Name, Instruction: g.Assistant.Instruction, Model: counted,
		Settings: troupe.Settings{Temperature: new(0.0), MaxTokens: maxTokens, Reasoning: "none"},
	}
	runner := troupe.NewRunner(&g)
	for sent := 0; !got.Ended && sent < turns+2; sent++ {
		input := troupe.Input(troupe.Begin())
		if sent > len(u.Says) {
			input = troupe.User("That is all.")
		} else if sent > 0 {
			input = troupe.User(u.Says[sent-1])
		}
		for event, err := range runner.Send(ctx, "intake", input) {
			got.note(event, err)
		}
	}
	return got
}

func (o *outcome) note(event troupe.Event, err error) {
	switch progress, isProgress := guide.ProgressOf(event); {
	case err != nil:
		o.failedTurns++
		o.transcript += fmt.Sprintf("failed: %v\n", err)
	case isProgress:
		o.Progress = progress
	case event.Type == troupe.EventToolResult && event.Error:
		o.transcript += fmt.Sprintf("  sent back: %q\n", event.Text)
	case event.Type == troupe.EventMessage && len(event.Calls) == 0:
		o.transcript += fmt.Sprintf("%s: %q\n", event.Role, event.Text)
	case event.Type == troupe.EventMessage:
		for _, call := range event.Calls {
			o.transcript += fmt.Sprintf("  %s%s\n", call.Arguments, call.Problem)
		}
	}
}
