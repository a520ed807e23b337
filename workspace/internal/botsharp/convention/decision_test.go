package convention_test

import (
	"encoding/json"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
)

func decider() convention.Decider {
	return convention.Decider{
		Offered: []string{"Order", "Order Inquiry", "Payment"}, Others: []string{"Payment Admin"},
		Tools: []*troupe.Tool{{Name: "route_to_agent"}, {Name: "response_to_user"}, {Name: "find_order"}},
	}
}

func shown(m troupe.Message) string {
	for _, call := range m.Calls {
		m.Text += call.Name + string(call.Arguments)
	}
	return m.Text
}

func TestDecisionsInText(t *testing.T) {
	const toPayment = `route_to_agent{"next_action_agent":"Payment"}`
	for text, want := range map[string]string{
		`So: {"next_action_agent": "payment",} {"x": 1}`:                   toPayment,
		`{"function": "Payment"}`:                                          toPayment,
		`{"function": "response_to_user", "next_action_agent": "Payment"}`: toPayment,
		`{"next_action_agent": "Payment Agent", "args": []}`:               toPayment,
		`{"next_action_agent": "order_inquiry", "args": "{\"a\": \"}\"}"}`: `route_to_agent{"next_action_agent":"Order Inquiry","args":{"a":"}"}}`,
		`{"next_action_agent": "Payment Admin"}`:                           `route_to_agent{"next_action_agent":"Payment Admin"}`,
		`{"next_action_agent": "Order or Payment"}`:                        `route_to_agent{"next_action_agent":"Order or Payment"}`,
		`{"function": "find_order", "args": {"n": 1}}`:                     `find_order{"n":1}`,
		`{"next_action_agent": "response_to_user", "content": "Hello"}`:    "Hello",
		`Write {"size": 2} for that.`:                                      `Write {"size": 2} for that.`,
		`Hello {`:                                                          `Hello {`,
	} {
		m := troupe.Message{Text: text}
		decider().Mend(&m)
		agenttest.Equal(t, shown(m), want)
	}
}

func TestAnExpectedGoalReplacesTheModels(t *testing.T) {
	d := decider()
	d.Goal = "Order"
	m := troupe.Message{Calls: []troupe.Call{{Name: "Payment", Arguments: []byte(`{"user_goal_agent": "Payment"}`)}, {Name: "find_order"}}}
	d.Mend(&m)
	agenttest.Equal(t, shown(m), `route_to_agent{"user_goal_agent":"Order","next_action_agent":"Payment"}find_order`)
}

func FuzzMend(f *testing.F) {
	f.Add(`a {"function": "Payment", "args": {"x": "\"}"}}`)
	f.Fuzz(func(t *testing.T, text string) {
		convention.Samples(text)
		m := troupe.Message{Text: text}
		decider().Mend(&m)
		for _, call := range m.Calls {
			if !json.Valid(call.Arguments) {
				t.Errorf("%q gives the arguments %s", text, call.Arguments)
			}
		}
	})
}
