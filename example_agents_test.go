package troupe_test

import (
	"context"
	"fmt"
	"iter"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func answering(name, text string) troupe.Agent {
	return &troupe.Assistant{Name: name, Model: modeltest.New(modeltest.Say(text))}
}

// printAnswers prints what the user sees.
func printAnswers(agent troupe.Agent, message string) {
	answer, err := troupe.Ask[string](context.Background(), troupe.NewRunner(agent), "chat", troupe.User(message))
	fmt.Println(answer, err)
}

func ExampleTurn_Delegate() {
	writer, editor := answering("writer", "Cat lost."), answering("editor", "Lost: a grey cat.")

	pipeline := troupe.NewAgent(troupe.Profile{Name: "pipeline"}, func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			for _, child := range []troupe.Agent{writer, editor} {
				for event, err := range turn.Delegate(ctx, child) {
					if !yield(event, err) || err != nil {
						return
					}
				}
			}
		}
	})

	printAnswers(pipeline, "Write a notice for a lost cat.")
	// Output: Lost: a grey cat. <nil>
}

func ExampleTurn_Branch() {
	expert := answering("expert", "Thirty days.")

	clerk := troupe.NewAgent(troupe.Profile{Name: "clerk"}, func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			if _, answered := turn.Answer(); answered {
				return
			}
			aside := turn.Branch("policy", troupe.User("How long is the return period?"))
			for event, err := range aside.Delegate(ctx, expert) {
				if !yield(event, err) || err != nil {
					return
				}
			}
			advice, _ := aside.Answer()
			yield(troupe.Say("Our policy says: "+advice.Text), nil)
		}
	})

	printAnswers(clerk, "Can I return this?")
	// Output: Our policy says: Thirty days. <nil>
}

func ExampleTurn_Parallel() {
	flights, hotels := answering("flights", "Flight at 9."), answering("hotels", "Room free.")

	planner := troupe.NewAgent(troupe.Profile{Name: "planner"}, func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			if _, answered := turn.Answer(); answered {
				return
			}
			travel, stay := turn.Branch("travel", turn.History()...), turn.Branch("stay", turn.History()...)
			for event, err := range turn.Parallel(ctx,
				func(ctx context.Context) iter.Seq2[troupe.Event, error] { return travel.Delegate(ctx, flights) },
				func(ctx context.Context) iter.Seq2[troupe.Event, error] { return stay.Delegate(ctx, hotels) },
			) {
				if !yield(event, err) || err != nil {
					return
				}
			}
			flight, _ := travel.Answer()
			room, _ := stay.Answer()
			yield(troupe.Say(flight.Text+" "+room.Text), nil)
		}
	})

	printAnswers(planner, "Oslo on Monday?")
	// Output: Flight at 9. Room free. <nil>
}
