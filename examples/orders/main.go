// Orders is the first program: an assistant with a tool of its own and a utility.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/openai"
	"github.com/troupe/troupe/tool/calculator"
)

type order struct {
	Number string `json:"number" jsonschema:"the order number"`
}

func newAgent(model troupe.Model) troupe.Agent {
	status := troupe.Func("order_status", "Look up an order.",
		func(_ context.Context, in order) (string, error) { return in.Number + " ships today", nil })

	return &troupe.Assistant{
		Name:        "support",
		Model:       model,
		Instruction: troupe.Text("You help customers with their orders."),
		Tools:       []*troupe.Tool{status},
		Utilities:   []*troupe.Utility{calculator.New()},
	}
}

func main() {
	runner := troupe.NewRunner(newAgent(openai.New("gpt-6-luna")))
	for event, err := range runner.Send(context.Background(), "conversation-1", troupe.User("Where is P123?")) {
		if err != nil {
			log.Fatal(err)
		}
		if event.Type == troupe.EventDelta {
			fmt.Print(event.Text)
		}
	}
}
