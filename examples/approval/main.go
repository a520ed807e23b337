// Approval keeps a conversation in SQLite while a call waits for a person. The
// first run asks for a refund and exits. The second, however much later, approves it.
package main

import (
	"context"
	"fmt"
	"log"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/openai"
	"github.com/troupe/troupe/store/sqlite"
)

type order struct {
	Number string `json:"number" jsonschema:"the order number"`
}

func newAgent(model troupe.Model) troupe.Agent {
	refund := troupe.Func("refund", "Refund an order.", func(_ context.Context, in order) (string, error) {
		fmt.Println("refunding", in.Number)
		return "refunded", nil
	})
	refund.Approval = troupe.NeedApproval
	return &troupe.Assistant{Model: model, Tools: []*troupe.Tool{refund}}
}

func main() {
	if err := run(context.Background()); err != nil {
		log.Fatal(err)
	}
}

func run(ctx context.Context) error {
	store, err := sqlite.Open(ctx, "refunds.db")
	if err != nil {
		return err
	}
	defer store.Close()

	runner := troupe.NewRunner(newAgent(openai.New("gpt-6-luna")), troupe.WithStore(store))

	var input troupe.Input = troupe.User("Please refund P123.")
	if history, err := store.Read(ctx, "refund-1", 0, 0); err == nil {
		for _, wait := range troupe.Waiting(history) {
			input = troupe.Approve(wait.CallID)
		}
	}
	for event, err := range runner.Send(ctx, "refund-1", input) {
		switch {
		case err != nil:
			return err
		case event.IsAnswer():
			fmt.Println(event.Text)
		case event.Status == troupe.StatusWaiting:
			fmt.Printf("%s %s needs approval: run again to give it\n", event.Calls[0].Name, event.Calls[0].Arguments)
		}
	}
	return nil
}
