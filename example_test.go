package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func ExampleFunc() {
	type order struct {
		Number string `json:"number" jsonschema:"the order number"`
	}
	status := troupe.Func("order_status", "Look up an order.", func(_ context.Context, in order) (string, error) {
		return in.Number + " ships today", nil
	})
	status.ReadOnly = true

	model := modeltest.New(modeltest.Call("order_status", `{"number":"P123"}`), modeltest.Say("It ships today."))
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{status}})
	for event, err := range runner.Send(context.Background(), "chat", troupe.User("Where is P123?")) {
		switch {
		case err != nil:
			log.Fatal(err)
		case event.Type == troupe.EventToolResult:
			fmt.Printf("[%s]\n", event.Text)
		case event.Type == troupe.EventDelta:
			fmt.Print(event.Text)
		}
	}
	// Output:
	// [P123 ships today]
	// It ships today.
}

func ExampleAsk() {
	type review struct {
		Topic string `json:"topic"`
		Stars int    `json:"stars" jsonschema:"from 1 to 5"`
	}
	model := modeltest.New(modeltest.Say(`{"topic": "delivery", "stars": "4",}`)) // small slips are mended
	runner := troupe.NewRunner(&troupe.Assistant{Model: model})

	got, err := troupe.Ask[review](context.Background(), runner, "chat", troupe.User("Rate this: it came a day early."))
	fmt.Printf("%+v %v\n", got, err)
	// Output: {Topic:delivery Stars:4} <nil>
}

// A turn that waits holds nothing but its log, so the decision may come days
// later, from any process that shares the store.
func ExampleWithKey() {
	type Receipt struct {
		Number string `json:"number"`
	}
	refund := troupe.Func("refund", "Refund an order.", func(context.Context, struct{}) (string, error) {
		fmt.Println("refunding")
		return "R7", nil
	})
	refund.Approval = troupe.NeedApproval
	model := modeltest.New(modeltest.Call("refund", "{}"), modeltest.Say(`{"number":"R7"}`))
	ctx, id, store := context.Background(), "order-P123", troupe.NewMemoryStore()
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{refund}}, troupe.WithStore(store))

	for range 2 { // the second time, nothing runs
		receipt, err := troupe.Ask[Receipt](ctx, runner, id, troupe.User("Refund order P123."), troupe.WithKey("refund-P123"))
		if errors.Is(err, troupe.ErrWaiting) {
			events, _ := store.Read(ctx, id, 0, 0)
			receipt, err = troupe.Ask[Receipt](ctx, runner, id, troupe.Approve(troupe.Waiting(events)[0].CallID))
		}
		fmt.Println(receipt.Number, err)
	}
	// Output:
	// refunding
	// R7 <nil>
	// R7 <nil>
}

func ExampleApprove() {
	type payment struct {
		Euros int `json:"euros"`
	}
	refund := troupe.Func("refund", "Refund the customer.", func(_ context.Context, in payment) (string, error) {
		fmt.Println("refunding", in.Euros)
		return "done", nil
	})
	refund.Approval = troupe.NeedApproval

	ctx := context.Background()
	model := modeltest.New(modeltest.Call("refund", `{"euros":20}`), modeltest.Say("You have your refund."))
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{refund}})

	var decisions []troupe.Input
	for event, err := range runner.Send(ctx, "chat", troupe.User("I want my money back.")) {
		if err != nil {
			log.Fatal(err)
		}
		if event.Status == troupe.StatusWaiting {
			for _, call := range event.Calls {
				fmt.Printf("approving %s%s\n", call.Name, call.Arguments)
				decisions = append(decisions, troupe.Approve(call.ID))
			}
		}
	}
	for event, err := range runner.Send(ctx, "chat", decisions...) {
		if err != nil {
			log.Fatal(err)
		}
		if event.IsAnswer() {
			fmt.Println(event.Text)
		}
	}
	// Output:
	// approving refund{"euros":20}
	// refunding 20
	// You have your refund.
}

func ExampleModelMiddleware() {
	brief := func(next troupe.Model) troupe.Model {
		return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
			return next.Generate(ctx, request.WithNote("Answer in one line."))
		})
	}
	runner := troupe.NewRunner(&troupe.Assistant{Model: modeltest.New(), ModelMiddleware: []troupe.ModelMiddleware{brief}})

	request, err := runner.Preview(context.Background(), "chat", troupe.User("What is Go?"))
	if err != nil {
		log.Fatal(err)
	}
	for _, message := range request.Messages {
		fmt.Println(message.Text)
	}
	// Output:
	// What is Go?
	// Answer in one line.
}

func ExampleToolMiddleware() {
	audit := func(next troupe.ToolFunc) troupe.ToolFunc {
		return func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
			result, err := next(ctx, call)
			fmt.Printf("audit: %s: %v\n", call.Name, err)
			return result, err
		}
	}
	ping := troupe.Func("ping", "Check the server.", func(context.Context, struct{}) (string, error) {
		return "", errors.New("no reply")
	})
	runner := troupe.NewRunner(&troupe.Assistant{
		Model:          modeltest.New(modeltest.Call("ping", "{}"), modeltest.Say("It is down.")),
		Tools:          []*troupe.Tool{ping},
		ToolMiddleware: []troupe.ToolMiddleware{audit},
	})

	fmt.Println(troupe.Ask[string](context.Background(), runner, "chat", troupe.User("Is it up?")))
	// Output:
	// audit: ping: no reply
	// It is down. <nil>
}

func ExampleMiddleware() {
	var signed troupe.Middleware = func(next troupe.Agent) troupe.Agent {
		return troupe.NewAgent(next.Describe(), func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
			return func(yield func(troupe.Event, error) bool) {
				for event, err := range next.Run(ctx, turn) {
					if event.IsAnswer() {
						event.Text += " (Written by a model.)"
					}
					if !yield(event, err) {
						return
					}
				}
			}
		})
	}
	agent := troupe.Wrap[troupe.Agent](&troupe.Assistant{Model: modeltest.New(modeltest.Say("Hello."))}, signed)

	fmt.Println(troupe.Ask[string](context.Background(), troupe.NewRunner(agent), "chat", troupe.User("Hi")))
	// Output: Hello. (Written by a model.) <nil>
}

// An agent is run again after a crash, so it looks at the log before it acts.
func ExampleNewAgent() {
	echo := troupe.NewAgent(troupe.Profile{Name: "echo"}, func(_ context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			if _, answered := turn.Answer(); answered {
				return
			}
			history := turn.History()
			yield(troupe.Say(strings.ToUpper(history[len(history)-1].Text)), nil)
		}
	})

	fmt.Println(troupe.Ask[string](context.Background(), troupe.NewRunner(echo), "chat", troupe.User("hello")))
	// Output: HELLO <nil>
}

func ExampleMenu() {
	sizes := troupe.Menu{Buttons: []troupe.Button{{Label: "Small"}, {Label: "Large", Reply: "The large one"}}}
	offer := troupe.Func("offer_sizes", "Let the user choose a size.", func(context.Context, struct{}) (troupe.Result, error) {
		return troupe.Result{Text: "The user will see these buttons.", Parts: []troupe.Part{sizes.Part()}}, nil
	})
	model := modeltest.New(modeltest.Call("offer_sizes", "{}"), modeltest.Say("Which size?"))
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{offer}})
	for event, err := range runner.Send(context.Background(), "c1", troupe.User("A pizza, please.")) {
		if err != nil {
			log.Fatal(err)
		}
		if event.IsAnswer() {
			fmt.Println(event.Text + "\n" + event.Parts[0].Text)
		}
	}
	// Output:
	// Which size?
	// - Small
	// - Large (reply "The large one")
}
