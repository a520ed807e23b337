package group_test

import (
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

func payer(pay *troupe.Tool) *troupe.Assistant {
	agent := member("b", call("pay", "{}"), say("paid"))
	agent.Tools = []*troupe.Tool{pay}
	return agent
}

func TestGroupThatWaitedStartsAnewWhenItIsNextCalled(t *testing.T) {
	stopEverywhere(t, "a: a|b: paid; a: a; b: paid paid 1", func(pay *troupe.Tool) troupe.Agent {
		inner := &group.Group{Name: "inner", Members: []troupe.Agent{member("a"), payer(pay)}, MaxRounds: 2}
		return &group.Group{Members: []troupe.Agent{inner}, MaxRounds: 2}
	})
}

func TestRouterInAGroupSurvivesAStopAfterEveryEvent(t *testing.T) {
	stopEverywhere(t, "|b: paid; c: c; b: paid paid 1", func(pay *troupe.Tool) troupe.Agent {
		desk := &route.Router{Agent: member("desk", call(route.RouteTool, `{"next_action_agent":"b"}`)), Tasks: []route.Task{{Agent: payer(pay)}}, Eager: true}
		return &group.Group{Members: []troupe.Agent{desk, member("c")}, MaxRounds: 3}
	})
}

func TestGroupAsAToolSurvivesAStopAfterEveryEvent(t *testing.T) {
	stopEverywhere(t, "|boss: ok paid 1", func(pay *troupe.Tool) troupe.Agent {
		boss := member("boss", call("team", `{"request":"go"}`), say("ok"))
		boss.Tools = []*troupe.Tool{troupe.AgentTool(&group.Group{Name: "team", Members: []troupe.Agent{member("a"), payer(pay)}, MaxRounds: 3})}
		return boss
	})
}

// A branch has no fallback_to_router, so a fan-out could otherwise never be left.
func TestFanOutGivesTheConversationBackToItsRouter(t *testing.T) {
	for stop := range int64(16) {
		panel := &group.Group{Name: "panel", Order: group.Parallel, Members: abc()[:2]}
		desk := member("desk", call(route.RouteTool, `{"next_action_agent":"panel"}`), say("Bye."))
		c := agenttest.New(t, &route.Router{Agent: desk, Tasks: []route.Task{{Agent: panel}}})
		c.StopAt = stop
		equal(t, c.Say("one")+"|"+c.Say("two"), "a: a; b: b|desk: Bye.")
	}
}

func TestPersonIsNotChosenToAnswerThemselves(t *testing.T) {
	chooser := modeltest.Func(func(*troupe.Request) modeltest.Reply { return say("me") })
	c := agenttest.New(t, &group.Group{Order: group.ByModel, Model: chooser, Members: []troupe.Agent{group.Human("me"), member("a")}})
	equal(t, c.Say("one")+"|"+c.Say("two"), "a: a|a: a")
	equal(t, len(chooser.Requests()), 2)
}

func TestPersonsMessagesAreOneReplyInOrder(t *testing.T) {
	c := agenttest.New(t, &group.Group{Members: []troupe.Agent{member("a"), group.Human("me")}, Until: group.Contains("that is\nall")})
	c.Say("go")
	equal(t, c.Send(troupe.User("that is"), troupe.User("all")), "")
}

func TestAgentRemovedWhileItWaitsLeavesNoCallOpen(t *testing.T) {
	pay := agenttest.Tool("pay", troupe.Result{Text: "paid"})
	pay.Approval = troupe.NeedApproval
	team := &group.Group{Members: []troupe.Agent{payer(pay), member("a")}, MaxRounds: 2}
	desk := &route.Router{
		Agent: member("desk", call(route.RouteTool, `{"next_action_agent":"b"}`), say("Gone.")),
		Tasks: []route.Task{{Agent: payer(pay)}, {Agent: member("a")}},
	}
	for want, test := range map[string]struct {
		agent  troupe.Agent
		remove func()
	}{
		"a: a":        {team, func() { team.Members = team.Members[1:] }},
		"desk: Gone.": {desk, func() { desk.Tasks = desk.Tasks[1:] }},
	} {
		c := agenttest.New(t, test.agent)
		c.Say("go")
		test.remove()
		id := troupe.Waiting(c.Log())[0].CallID
		equal(t, c.Send(troupe.Approve(id)), want)
		equal(t, troupe.StatusOf(c.Log()), troupe.StatusIdle)
		var outcomes []troupe.Outcome
		for _, e := range c.Log() {
			if e.Type == troupe.EventToolResult && e.CallID == id {
				outcomes = append(outcomes, e.Outcome)
			}
		}
		equal(t, outcomes, []troupe.Outcome{troupe.OutcomeNotRun})
	}
}
