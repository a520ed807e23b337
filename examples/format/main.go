// Format teaches a model a way of its own to write calls: <<order_status number=P123>>.
package main

import (
	"context"
	"encoding/json"
	"fmt"
	"log"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/openai"
	"github.com/troupe/troupe/toolcall"
)

// For JSON between two tags, toolcall.Format{Open: "<call>", Close: "</call>"} is enough.
var words = toolcall.Format{
	Open: "<<", Close: ">>",
	Read: func(text string) ([]troupe.Call, error) {
		name, pairs, _ := strings.Cut(text, " ")
		values := map[string]string{} // the tool's schema turns "3" into 3 where it wants a number
		for pair := range strings.FieldsSeq(pairs) {
			key, value, ok := strings.Cut(pair, "=")
			if !ok {
				return nil, fmt.Errorf("%q is not key=value", pair)
			}
			values[key] = value
		}
		arguments, err := json.Marshal(values)
		return []troupe.Call{{Name: name, Arguments: arguments}}, err
	},
	Write: func(call troupe.Call) string {
		var values map[string]json.RawMessage
		_ = json.Unmarshal(call.Arguments, &values) // they are always an object
		text := call.Name
		for _, key := range slices.Sorted(maps.Keys(values)) {
			text += " " + key + "=" + strings.Trim(string(values[key]), `"`)
		}
		return text
	},
	Show: announce,
}

// announce shows a call as its tool's name.
func announce(piece toolcall.Piece) string {
	if piece.Tool != "" {
		return "[" + piece.Tool + "]\n"
	}
	return piece.Text
}

type order struct {
	Number string `json:"number" jsonschema:"the order number"`
}

func newAgent(model troupe.Model) troupe.Agent {
	status := troupe.Func("order_status", "Look up an order.",
		func(_ context.Context, in order) (string, error) { return in.Number + " ships today", nil })

	return &troupe.Assistant{Name: "support", Model: toolcall.Wrap(model, words), Tools: []*troupe.Tool{status}}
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
