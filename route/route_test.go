package route_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

var (
	say, call = modeltest.Say, modeltest.Call
	giveBack  = call(route.FallbackTool, `{"reason":"not mine"}`)
	equal     = agenttest.Equal
)

func to(agent string, more ...string) modeltest.Reply {
	return call(route.RouteTool, fmt.Sprintf(`{"next_action_agent":%q%s}`, agent, strings.Join(more, "")))
}

// desk is a router whose agents all speak from one script.
func desk(t *testing.T, replies ...modeltest.Reply) (*route.Router, *modeltest.Model, *agenttest.Conversation) {
	model := modeltest.New(replies...)
	agent := func(name string) troupe.Agent {
		return &troupe.Assistant{Name: name, Description: "Handles " + name + ".", Model: model}
	}
	router := &route.Router{Agent: agent("desk"), Tasks: []route.Task{
		{Agent: agent("Order Inquiry")},
		{Agent: agent("Payment"), Requires: []route.Field{{Name: "order_number", Description: "such as P1", Redirect: "order inquiry"}}},
		{Agent: agent("Returns"), Requires: []route.Field{{Name: "item"}, {Name: "tier", Optional: true}, {Name: "user", Optional: true}}},
	}}
	return router, model, agenttest.New(t, router)
}

func note(model *modeltest.Model, i int) string {
	messages := model.Requests()[i].Messages
	if last := messages[len(messages)-1]; last.Ephemeral {
		return last.Text
	}
	return ""
}

func Example() {
	model := modeltest.New(modeltest.Call("route_to_agent", `{"next_action_agent":"billing"}`), modeltest.Say("It is paid."))
	router := &route.Router{
		Agent: &troupe.Assistant{Name: "desk", Model: model},
		Tasks: []route.Task{
			{Agent: &troupe.Assistant{Name: "billing", Description: "Invoices and payments.", Model: model}},
			{Agent: &troupe.Assistant{Name: "shipping", Description: "Parcels.", Model: model}},
		},
	}
	for event := range troupe.NewRunner(router).Send(context.Background(), "c", troupe.User("Is my invoice paid?")) {
		if event.IsAnswer() {
			fmt.Println(event.Path, event.Text)
		}
	}
	// Output: desk/billing It is paid.
}

func TestLazyFollowUpCostsOneCall(t *testing.T) {
	_, model, c := desk(t, to("order inquiry"), say("one"), say("two"), giveBack, to("Returns"), say("three"))
	equal(t, c.Say("a"), "Order Inquiry: one")
	equal(t, c.Say("b"), "Order Inquiry: two")
	equal(t, len(model.Requests()), 3)
	equal(t, c.Say("c"), "Returns: three")
	equal(t, c.Names(route.EventRoute), "Order Inquiry,,Returns")
	equal(t, note(model, 4), `The agent Order Inquiry gave this message back: "not mine"`)
	equal(t, note(model, 5), "You need: item. If the user has not given that, ask for it.")
	agenttest.Contains(t, model.Requests()[0].System(), "- Payment: Handles Payment.")
	agenttest.ExtendEachOther(t, model.Requests()[1:4])
}

func TestEagerRouterDecidesEveryMessage(t *testing.T) {
	router, _, c := desk(t, to("Returns"), say("one"), to("Returns"), say("two"), say("Bye."))
	router.Eager = true
	equal(t, c.Say("a")+"|"+c.Say("b")+"|"+c.Say("c"), "Returns: one|Returns: two|desk: Bye.")
	equal(t, c.Names(route.EventRoute), "Returns,Returns,")
}

func TestMissingFieldRedirects(t *testing.T) {
	_, model, c := desk(t, to("Payment"), say("Which?"), say("Still which?"), say("Paid."))
	equal(t, c.Say("pay"), "Order Inquiry: Which?")
	agenttest.Contains(t, note(model, 1), "Payment, which lacks: order_number (such as P1)")
	equal(t, c.Say("hm"), "Order Inquiry: Still which?")
	equal(t, c.Send(troupe.SetState(troupe.State{"order_number": "P1"}), troupe.User("now")), "Payment: Paid.")
}

func TestRedirectReturnsThroughTheRouterOrStraight(t *testing.T) {
	_, _, c := desk(t, to("Payment"), giveBack, to("Payment", `,"args":{"order_number":7}`), say("Paid."))
	equal(t, c.Say("pay 7"), "Payment: Paid.")
	equal(t, troupe.StateOf(c.Log()), troupe.State{"order_number": "7"})

	router, _, c := desk(t, to("Payment"), call("find", "{}"), giveBack, say("Paid."))
	router.Tasks[0].Agent.(*troupe.Assistant).Tools = []*troupe.Tool{agenttest.Tool("find", troupe.Result{State: troupe.State{"order_number": "P2"}})}
	equal(t, c.Say("pay"), "Payment: Paid.")
}

func TestModelSetsOnlyDeclaredStateThatIsNotTheCallers(t *testing.T) {
	router, _, c := desk(t, to("Returns", `,"args":{"item":"hat","tier":"gold","user":"bob","admin":"yes","order_number":" "}`), say("ok"))
	router.Protected = []string{"tier"}
	c.Send(troupe.SetState(troupe.State{"user": "ann"}), troupe.User("bob's gold hat, yes"))
	equal(t, troupe.StateOf(c.Log()), troupe.State{"item": "hat", "user": "ann"})
}

func TestUnknownAgentGoesBackToTheModel(t *testing.T) {
	_, model, c := desk(t, to("Retruns"), to("Returns"), say("ok"))
	equal(t, c.Say("go"), "Returns: ok")
	agenttest.Contains(t, model.Requests()[1].Messages[2].Text, `did you mean "Returns"`)
}

func TestFirstOfTwoRoutesWins(t *testing.T) {
	router, _, c := desk(t, to("Returns").Call(route.RouteTool, `{"next_action_agent":"Order Inquiry"}`).Call("log", "{}"), say("ok"))
	router.Agent.(*troupe.Assistant).Tools = []*troupe.Tool{agenttest.Tool("log", troupe.Result{Text: "logged"})}
	equal(t, c.Say("go"), "Returns: ok")
	var order []string
	for _, e := range c.Log() {
		if e.Type == troupe.EventToolResult || e.Type == route.EventRoute {
			order = append(order, fmt.Sprint(e.Name, " ", e.Error))
		}
	}
	equal(t, order, []string{"route_to_agent false", "route_to_agent true", "log false", "Returns false"})
}

func TestAgentsCannotPassTheUserRoundForEver(t *testing.T) {
	router, _, c := desk(t)
	model := modeltest.Func(func(request *troupe.Request) modeltest.Reply {
		switch {
		case request.ToolChoice.None:
			return say("Sorry.")
		case request.Tools[0].Name == route.RouteTool:
			return to("Returns")
		}
		return giveBack
	})
	router.Always = true
	router.Agent.(*troupe.Assistant).Model, router.Tasks[2].Agent.(*troupe.Assistant).Model = model, model
	equal(t, c.Say("go"), "desk: Sorry.")
	equal(t, len(model.Requests()), 7)
	equal(t, []bool{model.Requests()[0].ToolChoice.Required, model.Requests()[2].ToolChoice.Required}, []bool{true, false})
	equal(t, c.Say("again"), "desk: Sorry.")
}

func TestNestedRoutersEachTakeTheirOwnReturns(t *testing.T) {
	inner, model, _ := desk(t, to("desk"), to("Returns"), say("one"), giveBack, say("two"), giveBack, say("three"))
	c := agenttest.New(t, &route.Router{Agent: &troupe.Assistant{Name: "front", Model: model}, Tasks: []route.Task{{Agent: inner}}})
	equal(t, c.Say("a")+"|"+c.Say("b")+"|"+c.Say("c"), "Returns: one|desk: two|front: three")
}

func TestTaskAgentMergesTheRoutersUtilities(t *testing.T) {
	for _, merge := range []bool{false, true} {
		router, model, c := desk(t, to("Order Inquiry"), say("ok"))
		router.Agent.(*troupe.Assistant).Utilities = []*troupe.Utility{{Name: "http", Prompt: troupe.Text("Use HTTP.")}}
		router.Tasks[0].Agent.(*troupe.Assistant).MergeUtilities = merge
		c.Say("go")
		equal(t, model.Requests()[1].System() == "Use HTTP.", merge)
	}
}

func TestRemovedTaskGivesTheConversationBack(t *testing.T) {
	router, _, c := desk(t, to("Returns"), say("one"), say("two"))
	c.Say("a")
	router.Tasks = router.Tasks[:2]
	equal(t, c.Say("b"), "desk: two")
}

func TestValidate(t *testing.T) {
	router, _, _ := desk(t)
	router.Tasks[1].Requires[0].Redirect = "Order Enquiry"
	agenttest.Contains(t, fmt.Sprint(router.Validate()), `(did you mean "Order Inquiry"?)`)
	router.Tasks = []route.Task{router.Tasks[0], router.Tasks[0]}
	agenttest.Contains(t, fmt.Sprint(router.Validate()), "two agents named")
}
