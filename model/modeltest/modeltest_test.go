package modeltest_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func Example() {
	type order struct {
		Number string `json:"number"`
	}
	status := troupe.Func("order_status", "Look up an order.", func(_ context.Context, in order) (string, error) {
		return in.Number + " ships today", nil
	})
	model := modeltest.New(modeltest.Call("order_status", `{"number":"P123"}`), modeltest.Say("It ships today."))
	runner := troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{status}})

	fmt.Println(troupe.Ask[string](context.Background(), runner, "test", troupe.User("Where is P123?")))
	fmt.Println(model.Requests()[1].Messages[2].Text)
	// Output:
	// It ships today. <nil>
	// P123 ships today
}

func TestRefusesWhatProvidersRefuse(t *testing.T) {
	user := troupe.User("hi")
	calls := func(id, name, arguments string) troupe.Message {
		return troupe.Message{Role: troupe.RoleAssistant, Calls: []troupe.Call{{ID: id, Name: name, Arguments: []byte(arguments)}}}
	}
	result := troupe.Message{Role: troupe.RoleTool, CallID: "a"}
	for want, messages := range map[string][]troupe.Message{
		"does not start":    {result},
		"ends with":         {user, {Role: troupe.RoleAssistant, Text: "hello"}},
		"not the next call": {user, result},
		"has no result":     {user, calls("a", "f", "{}"), user},
		"bad name":          {user, calls("a", "f.g", "{}"), result},
		"repeated id":       {user, calls("a", "f", "{}"), result, calls("a", "f", "{}"), result},
		"no JSON object":    {user, calls("a", "f", "{"), result},
		"has no reply":      {user, calls("a", "f", "{}"), result},
	} {
		_, err := troupe.Collect(modeltest.New().Generate(t.Context(), &troupe.Request{Messages: messages}))
		if err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want an error with %q", err, want)
		}
	}
}
