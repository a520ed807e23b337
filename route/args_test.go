package route_test

import (
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
)

const withOrder = `,"args":{"order_number":"B1001"}`

func TestAnInventedOrderNumberStaysMissing(t *testing.T) {
	_, model, c := desk(t, to("Payment", withOrder, `,"quotes":{"order_number":"my order"}`), say("Which?"))
	equal(t, c.Say("Pay my order."), "Order Inquiry: Which?")
	equal(t, []int{len(troupe.StateOf(c.Log())), len(model.Requests())}, []int{0, 2})
}

func TestArgsMayBeAReadingOfAQuote(t *testing.T) {
	_, _, c := desk(t, to("Returns", `,"args":{"item":"3"},"quotes":{"item":"me and 2 friends"}`), say("ok"))
	c.Say("For me and 2 friends.")
	equal(t, troupe.StateOf(c.Log()), troupe.State{"item": "3"})
}

func TestOnlyARealResultSupportsWhatARedirectFound(t *testing.T) {
	helper := troupe.AgentTool(&troupe.Assistant{Name: "find", Model: modeltest.New(say("It is B1001."))})
	for name, test := range map[string]struct {
		tool            *troupe.Tool
		arguments, want string
	}{
		"a result":          {agenttest.Tool("find", troupe.Result{Text: `{"orders":["B1001"]}`}), `{}`, "B1001"},
		"only the reason":   {agenttest.Tool("find", troupe.Result{Text: "Nothing."}), `{}`, ""},
		"an error":          {agenttest.Tool("find", troupe.Result{Text: "B1001?", Error: true}), `{}`, ""},
		"an echo":           {agenttest.Tool("find", troupe.Result{Text: "There is no order B1001."}), `{"id":"b-1001"}`, ""},
		"an agent's answer": {helper, `{"request":"Which order?"}`, ""},
	} {
		t.Run(name, func(t *testing.T) {
			router, _, c := desk(t, to("Payment"), call("find", test.arguments), call("fallback_to_router", `{"reason":"B1001"}`), to("Payment", withOrder), say("ok"))
			router.Tasks[0].Agent.(*troupe.Assistant).Tools = []*troupe.Tool{test.tool}
			c.Say("Pay my last order.")
			equal(t, troupe.StateOf(c.Log())["order_number"], test.want)
		})
	}
}
