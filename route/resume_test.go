package route_test

import (
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/route"
)

func TestRedirectsSurviveAStopAfterEveryEvent(t *testing.T) {
	for _, eager := range []bool{false, true} {
		for stop, length := int64(0), 1; stop <= int64(length); stop++ {
			router, _, c := desk(t, to("Payment"), say("Which?"), giveBack, to("Payment", `,"args":{"order_number":"P1"}`), say("Paid."))
			if eager {
				router, _, c = desk(t, to("Payment"), say("Which?"), to("Payment", `,"args":{"order_number":"P1"}`), say("Paid."))
			}
			router.Eager, c.StopAt = eager, stop
			equal(t, c.Say("pay")+"|"+c.Say("P1"), "Order Inquiry: Which?|Payment: Paid.")
			length = len(c.Log())
		}
	}
}

func TestAlwaysLeavesNoChoiceButToRouteOrGiveUp(t *testing.T) {
	inner, model, _ := desk(t, to("desk"), to("Returns"), say("ok"))
	inner.Always = true
	outer := &route.Router{Agent: &troupe.Assistant{Name: "front", Model: model}, Tasks: []route.Task{{Agent: inner}}, Always: true}
	agenttest.New(t, outer).Say("go")
	equal(t, model.Requests()[0].ToolChoice, troupe.ToolChoice{Required: true, Name: route.RouteTool})
	equal(t, model.Requests()[1].ToolChoice, troupe.ToolChoice{Required: true})
}
