package hooks_test

import (
	"context"
	"fmt"
	"iter"
	"log"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

var ctx = context.Background()

// Another agent takes this one's place, here by the state that the caller set.
func Example_swapAgent() {
	concierge := &troupe.Assistant{Name: "concierge", Model: modeltest.New(modeltest.Say("At your service."))}
	var swap troupe.Middleware = func(next troupe.Agent) troupe.Agent {
		return troupe.NewAgent(next.Describe(), func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
			if turn.State()["tier"] == "gold" {
				return turn.Delegate(ctx, concierge)
			}
			return next.Run(ctx, turn)
		})
	}
	runner := troupe.NewRunner(swap(&troupe.Assistant{Name: "clerk", Model: modeltest.New(modeltest.Say("Yes?"))}))

	talk(runner, troupe.User("Hello"))
	talk(runner, troupe.SetState(troupe.State{"tier": "gold"}), troupe.User("Hello"))
	// Output:
	// clerk: Yes?
	// concierge: At your service.
}

// Model middleware edits a copy of the request. A tool that it takes out cannot run,
// and one that it adds can.
func Example_changeInstructionAndTools() {
	closed := func(next troupe.Model) troupe.Model {
		return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
			if request.Summary {
				return next.Generate(ctx, request)
			}
			changed := *request
			changed.Instruction = append(slices.Clip(request.Instruction), troupe.Section{Source: "holiday hook", Text: "We are closed today."})
			changed.Tools = slices.DeleteFunc(slices.Clone(request.Tools), func(t *troupe.Tool) bool { return t.Name == "sell" })
			changed.Tools = append(changed.Tools, tool("take_message", "noted"))
			return next.Generate(ctx, &changed)
		})
	}
	runner := troupe.NewRunner(&troupe.Assistant{
		Model:           modeltest.New(modeltest.Call("sell", "{}").Call("take_message", "{}"), modeltest.Say("I left a message.")),
		Instruction:     troupe.Text("You sell bicycles."),
		Tools:           []*troupe.Tool{tool("sell", "sold")},
		ModelMiddleware: []troupe.ModelMiddleware{closed},
	})

	preview(runner)
	talk(runner, troupe.User("One tandem, please."))
	// Output:
	// instruction: You sell bicycles.
	// holiday hook: We are closed today.
	// tool: take_message
	// sell -> There is no tool named "sell". The tools are: take_message.
	// take_message -> noted
	// assistant: I left a message.
}

// Agent middleware lends a utility, and When takes one away. Both are looked at before
// each model call, so a tool's result can change them within a turn.
func Example_changeUtilities() {
	signedIn := func(state troupe.State) bool { return state["user"] != "" }
	account := &troupe.Utility{Name: "account", Prompt: troupe.Text("Round balances."), Tools: []*troupe.Tool{tool("balance", "12")}, When: signedIn}
	door := &troupe.Utility{Name: "door", Tools: []*troupe.Tool{tool("sign_in", "welcome")}, When: func(state troupe.State) bool { return !signedIn(state) }}
	var lend troupe.Middleware = func(next troupe.Agent) troupe.Agent {
		return troupe.NewAgent(next.Describe(), func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
			return next.Run(ctx, turn.Lend(account))
		})
	}
	runner := troupe.NewRunner(lend(&troupe.Assistant{Model: modeltest.New(), Utilities: []*troupe.Utility{door}}))

	preview(runner)
	fmt.Println("then")
	preview(runner, troupe.SetState(troupe.State{"user": "ada"}))
	// Output:
	// tool: sign_in
	// then
	// utility account: Round balances.
	// tool: balance
}

// Resolve gives the whole assistant anew for each model call.
func Example_changeEverything() {
	model := modeltest.New()
	runner := troupe.NewRunner(&troupe.Assistant{Resolve: func(_ context.Context, turn *troupe.Turn) (*troupe.Assistant, error) {
		return &troupe.Assistant{Model: model, Instruction: troupe.Text("Reply in " + turn.State()["language"] + ".")}, nil
	}})

	preview(runner, troupe.SetState(troupe.State{"language": "Welsh"}))
	// Output: instruction: Reply in Welsh.
}

// Tool middleware acts before and after a call, or in its place. A utility that
// brings it is switched on and off with it.
func Example_utilityWithItsOwnHook() {
	guard := func(next troupe.ToolFunc) troupe.ToolFunc {
		return func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
			if !call.Tool.ReadOnly {
				return troupe.Result{Text: "Guests can only read.", Error: true}, nil
			}
			result, err := next(ctx, call)
			result.Text = strings.ReplaceAll(result.Text, "4242", "****")
			return result, err
		}
	}
	card := tool("card", "ends in 4242")
	card.ReadOnly = true
	runner := troupe.NewRunner(&troupe.Assistant{
		Model: modeltest.New(
			modeltest.Call("card", "{}").Call("charge", "{}"), modeltest.Say("I cannot."),
			modeltest.Call("charge", "{}"), modeltest.Say("Done.")),
		Tools:     []*troupe.Tool{card, tool("charge", "charged")},
		Utilities: []*troupe.Utility{{Name: "guest", ToolMiddleware: []troupe.ToolMiddleware{guard}}},
	})

	talk(runner, troupe.User("Charge my card."))
	talk(runner, troupe.Disable("guest"), troupe.User("Try again."))
	// Output:
	// card -> ends in ****
	// charge -> Guests can only read.
	// assistant: I cannot.
	// charge -> charged
	// assistant: Done.
}

func tool(name, result string) *troupe.Tool {
	return troupe.Func(name, "", func(context.Context, struct{}) (string, error) { return result, nil })
}

func talk(runner *troupe.Runner, inputs ...troupe.Input) {
	for event, err := range runner.Send(ctx, "c", inputs...) {
		switch {
		case err != nil:
			log.Fatal(err)
		case event.Type == troupe.EventToolResult:
			fmt.Println(event.Name, "->", event.Text)
		case event.IsAnswer():
			fmt.Println(event.Agent+":", event.Text)
		}
	}
}

// preview prints what the model would get, with the source of each part.
func preview(runner *troupe.Runner, inputs ...troupe.Input) {
	request, err := runner.Preview(ctx, "c", append(inputs, troupe.User("Hello"))...)
	if err != nil {
		log.Fatal(err)
	}
	for _, section := range request.Instruction {
		fmt.Println(section.Source+":", section.Text)
	}
	for _, tool := range request.Tools {
		fmt.Println("tool:", tool.Name)
	}
}
