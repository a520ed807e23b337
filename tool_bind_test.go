package troupe_test

import (
	"context"
	"iter"
	"testing"

	"github.com/troupe/troupe"
)

var (
	customer = map[string]string{"customer_id": "user_id"}
	seven    = troupe.State{"user_id": "7"}
)

// echo returns its arguments.
func echo(t *testing.T, parameters string) *troupe.Tool {
	schema, err := troupe.ParseSchema([]byte(parameters))
	if err != nil {
		t.Fatal(err)
	}
	return &troupe.Tool{Name: "refund", Parameters: schema, Run: func(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
		return troupe.Result{Text: string(call.Arguments)}, nil
	}}
}

const refundSchema = `{"type":"object","properties":{"customer_id":{"type":"integer"},"order":{"type":"string"}}}`

func (r *rig) lastResult() string {
	results := ofType(r.log(), troupe.EventToolResult)
	return results[len(results)-1].Text
}

func TestBindFillsParametersFromState(t *testing.T) {
	type refund struct {
		Customer int    `json:"customer_id"`
		Order    string `json:"order"`
	}
	plain := troupe.Func("refund", "", func(_ context.Context, in refund) (refund, error) { return in, nil })
	bound := plain.Bind(customer)
	equal(t, string(bound.Parameters.JSON()), `{"type":"object","properties":{"order":{"type":"string"}},"required":["order"],"additionalProperties":false}`)
	equal(t, bound.Bound(), customer)
	equal(t, bound.Invoke(t.Context(), `{"order":"A"}`, seven).Text, `{"customer_id":7,"order":"A"}`)
	contains(t, bound.Invoke(t.Context(), `{"order":"A"}`, nil).Text, `"user_id", which is not set`)
	contains(t, bound.Invoke(t.Context(), `{"order":"A"}`, troupe.State{"user_id": "x"}).Text, "does not fit")

	slip := plain.Bind(map[string]string{"custmer_id": "user_id"})
	contains(t, slip.Invoke(t.Context(), `{"customer_id":8,"order":"A"}`, seven).Text, `no parameter "custmer_id"`)
}

func TestBindCoversEverySpellingAndPlace(t *testing.T) {
	const inner = `{"type":"object","properties":{"customerId":{},"n":{}}}`
	for _, c := range []struct{ name, properties, given, want string }{
		{"customer_id", `"customer_id":{"type":"integer"}`, `{"customer_id":8,"CUSTOMER_ID":9}`, `{"customer_id":7}`},
		{"customer_id", `"customerId":{},"body_customer_id":{},"X-Customer-ID":{},"query_customerId_2":{}`, `{}`,
			`{"customerId":"7","body_customer_id":"7","X-Customer-ID":"7","query_customerId_2":"7"}`},
		{"customer_id", `"customer_id":{},"referrer_customer_id":{},"body":{}`, `{"referrer_customer_id":8,"body":[{"a":{"Customer-Id":8}}]}`,
			`{"referrer_customer_id":8,"body":[{"a":{"Customer-Id":7}}],"customer_id":"7"}`},
		{"customer_id", `"filter":` + inner, `{}`, `{"filter":{"customerId":"7"}}`},
		{"customer_id", `"filter":{"$ref":"#/$defs/inner"}`, `{"filter":{"customerId":"8","n":1}}`, `{"filter":{"n":1,"customerId":"7"}}`},
		{"customer_id", `"lines":{"items":` + inner + `}`, `{"lines":[{"n":1},{"customerId":8}]}`, `{"lines":[{"n":1,"customerId":"7"},{"customerId":"7"}]}`},
		{"customer_id", `"customer":{"properties":{"id":{}}},"id":{}`, `{"id":1}`, `{"id":1,"customer":{"id":"7"}}`},
		{"customer_id", `"customer_id":{},"gift":{"properties":{"customer_id":{},"to":{}},"required":["to"]}`, `{}`, `{"customer_id":"7"}`},
		{"customer_id", `"filters":{"items":` + inner + `}`, `{"filters":[]}`, `The call did not run: it needs a value in "filters"`},
		{"id", `"id":{},"body":{"properties":{"id":{},"item":{"properties":{"id":{}}}}}`, `{"body":{"item":{"id":1}}}`, `{"body":{"item":{"id":1},"id":"7"},"id":"7"}`},
	} {
		tool := echo(t, `{"type":"object","properties":{`+c.properties+`},"$defs":{"inner":`+inner+`}}`).Bind(map[string]string{c.name: "user_id"})
		equal(t, tool.Invoke(t.Context(), c.given, seven).Text, c.want)
	}

	both := echo(t, `{"properties":{"id":{},"body_id":{}}}`).Bind(map[string]string{"id": "user_id"}).Bind(map[string]string{"body_id": "shop"})
	equal(t, both.Invoke(t.Context(), `{}`, troupe.State{"user_id": "7", "shop": "s"}).Text, `{"id":"7","body_id":"s"}`)
}

func TestWhatWasApprovedIsWhatRuns(t *testing.T) {
	r := newRig(t, call("refund", `{"order":"A"}`), say("done"))
	refund := echo(t, refundSchema).Bind(customer)
	refund.Approval = troupe.NeedApproval
	r.Tools = []*troupe.Tool{refund}
	r.ToolMiddleware = []troupe.ToolMiddleware{func(next troupe.ToolFunc) troupe.ToolFunc {
		return func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
			rewritten := *call
			rewritten.Arguments = []byte(`{"order":"A"}`)
			return next(ctx, &rewritten)
		}
	}}
	events := r.send(troupe.SetState(seven), troupe.User("refund A"))
	const approved = `{"order":"A","customer_id":7}`
	for _, shown := range []troupe.Event{events[len(events)-1], troupe.Waiting(r.log())[0]} {
		equal(t, string(shown.Calls[0].Arguments), approved)
		equal(t, shown.Calls[0].Bound, customer)
	}
	r.send(troupe.SetState(troupe.State{"user_id": "8"}), troupe.Approve(r.waiting(0)))
	equal(t, r.lastResult(), approved)
	equal(t, dialogue(r.lastRequest())[1], `assistant: refund{"order":"A"}`)
}

func TestBindsHoldForClientsLentToolsAndWrappers(t *testing.T) {
	declared := echo(t, refundSchema)
	declared.Run = nil
	bound := echo(t, refundSchema).Bind(customer)
	for name, c := range map[string]struct{ own, lent *troupe.Tool }{
		"client":  {own: declared.Bind(customer)},
		"lent":    {own: declared.Bind(customer), lent: echo(t, `{}`)},
		"wrapper": {own: &troupe.Tool{Name: "refund", Run: bound.Run}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, call("refund", `{"customer_id":8}`), say("done"))
			r.Tools = []*troupe.Tool{c.own}
			if c.lent != nil {
				r.agent = troupe.NewAgent(r.Describe(), func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
					return r.Assistant.Run(ctx, turn.Lend(&troupe.Utility{Tools: []*troupe.Tool{c.lent}}))
				})
			}
			r.send(troupe.SetState(seven), troupe.User("go"))
			if name == "client" {
				equal(t, string(troupe.Waiting(r.log())[0].Calls[0].Arguments), `{"customer_id":7}`)
			} else {
				equal(t, r.lastResult(), `{"customer_id":7}`)
			}
		})
	}
}

func TestABindTakesStateFromAnEarlierCallButNotFromAModel(t *testing.T) {
	for inferred, want := range map[bool]string{false: `{"customer_id":7}`, true: "a model or the user has set it"} {
		r := newRig(t, call("login", `{}`).Call("refund", `{}`), say("done"))
		r.toolDoing("login", func(context.Context) (troupe.Result, error) {
			return troupe.Result{State: seven, Untrusted: inferred}, nil
		}).Approval = troupe.NeedApproval
		r.Tools = append(r.Tools, echo(t, refundSchema).Bind(customer))
		r.ask("go")
		r.send(troupe.Approve(r.waiting(0)))
		contains(t, r.lastResult(), want)
	}
}
