package group_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
	"github.com/troupe/troupe/route"
)

var (
	say, call = modeltest.Say, modeltest.Call
	equal     = agenttest.Equal
)

// member gives its replies by its own history, so it does not mind being asked twice.
// The last reply repeats.
func member(name string, replies ...modeltest.Reply) *troupe.Assistant {
	replies = slices.Concat(replies, []modeltest.Reply{say(name)})[:max(len(replies), 1)]
	return &troupe.Assistant{Name: name, Description: "Is " + name + ".", Model: modeltest.Func(func(request *troupe.Request) modeltest.Reply {
		own := slices.DeleteFunc(slices.Clone(request.Messages), func(m troupe.Message) bool { return m.Role != troupe.RoleAssistant })
		return replies[min(len(own), len(replies)-1)]
	})}
}

func requestsOf(member *troupe.Assistant) []*troupe.Request {
	return member.Model.(*modeltest.Model).Requests()
}

func abc() []troupe.Agent { return []troupe.Agent{member("a"), member("b"), member("c")} }

func Example() {
	review := &group.Group{
		Name: "review",
		Members: []troupe.Agent{
			&troupe.Assistant{Name: "writer", Model: modeltest.New(modeltest.Say("Roses are red."), modeltest.Say("Roses are late."))},
			&troupe.Assistant{Name: "critic", Model: modeltest.New(modeltest.Say("Stale."), modeltest.Say("APPROVED"))},
		},
		Until: group.Contains("APPROVED"),
	}
	for event := range troupe.NewRunner(review).Send(context.Background(), "c", troupe.User("A line about roses.")) {
		if event.IsAnswer() {
			fmt.Println(event.Agent+":", event.Text)
		}
	}
	// Output:
	// writer: Roses are red.
	// critic: Stale.
	// writer: Roses are late.
	// critic: APPROVED
}

func TestSpeakers(t *testing.T) {
	edge := func(from, to, when string) group.Transition {
		return group.Transition{From: from, To: to, When: group.Contains(when)}
	}
	for name, test := range map[string]struct {
		group   group.Group
		choices []string
		want    string
	}{
		"round-robin wraps":      {group.Group{MaxRounds: 4}, nil, "a,b,c,a"},
		"ten rounds by default":  {group.Group{}, nil, "a,b,c,a,b,c,a,b,c,a"},
		"until":                  {group.Group{Until: group.Contains("b")}, nil, "a,b"},
		"graph with none":        {group.Group{Order: group.Graph, Transitions: []group.Transition{edge("a", "b", "never")}}, nil, "a"},
		"graph with one":         {group.Group{Order: group.Graph, Transitions: []group.Transition{edge("A", "c", "a"), edge("a", "b", "never"), {From: "c", To: "b"}}}, nil, "a,c,b"},
		"graph with several":     {group.Group{Order: group.Graph, Transitions: []group.Transition{edge("a", "b", ""), edge("a", "c", "")}}, []string{"a", "c"}, "a,c"},
		"model":                  {group.Group{Order: group.ByModel, MaxRounds: 3}, []string{"c", `Next: "B".`, "b"}, "c,b,b"},
		"model is repaired":      {group.Group{Order: group.ByModel, MaxRounds: 1}, []string{"b or c", "c"}, "c"},
		"model falls back":       {group.Group{Order: group.ByModel, MaxRounds: 2}, []string{"b", "nobody", ""}, "b,c"},
		"model with a candidate": {group.Group{Order: group.ByModel, MaxRounds: 2, Members: abc()[:1]}, nil, "a,a"},
	} {
		t.Run(name, func(t *testing.T) {
			var replies []modeltest.Reply
			for _, choice := range test.choices {
				replies = append(replies, say(choice))
			}
			chooser := modeltest.New(replies...)
			if test.group.Model = chooser; test.group.Members == nil {
				test.group.Members = abc()
			}
			c := agenttest.New(t, &test.group)
			c.Say("go")
			equal(t, c.Names(group.EventSpeaker), test.want)
			equal(t, len(chooser.Requests()), len(test.choices))
		})
	}
}

func TestChooserTellsANameFromALongerOne(t *testing.T) {
	chooser := modeltest.New(say("ghost writer"), say("我选客服。"))
	members := []troupe.Agent{member("writer"), member("ghost writer"), member("客服")}
	c := agenttest.New(t, &group.Group{Order: group.ByModel, MaxRounds: 2, Model: chooser, Members: members})
	c.Say("go")
	equal(t, c.Names(group.EventSpeaker), "ghost writer,客服")
	agenttest.Contains(t, chooser.Requests()[1].System(), "- writer: Is writer.")
	agenttest.Contains(t, chooser.Requests()[1].Messages[0].Text, "user: go\nghost writer: ghost writer\n")
}

func TestMembersSeeEachOtherAsNamedText(t *testing.T) {
	a, b := member("a", call("f", "{}"), say("done")), member("b")
	a.Tools = []*troupe.Tool{agenttest.Tool("f", troupe.Result{Text: "secret"})}
	c := agenttest.New(t, &group.Group{Members: []troupe.Agent{a, b}, MaxRounds: 3, Introductions: map[string]string{"A": "I am a."}})
	equal(t, c.Say("one"), "a: I am a.; a: done; b: b; a: done")
	equal(t, c.Say("two"), "a: done; b: b; a: done")
	equal(t, requestsOf(b)[0].Messages[2], troupe.Message{Role: troupe.RoleUser, Agent: "a", Text: "a: done"})
	agenttest.ExtendEachOther(t, requestsOf(a))
	agenttest.ExtendEachOther(t, requestsOf(b))
}

func TestHumanMember(t *testing.T) {
	inner := &group.Group{Name: "inner", Members: []troupe.Agent{member("a"), group.Human("me"), member("b")}, Until: group.Contains("STOP")}
	c := agenttest.New(t, &group.Group{Members: []troupe.Agent{member("first"), inner, member("last")}, Until: group.Contains("last")})
	equal(t, c.Say("go"), "first: first; a: a")
	equal(t, troupe.StatusOf(c.Log()), troupe.StatusWaiting)
	equal(t, c.Say("more"), "b: b; a: a")
	equal(t, c.Say("STOP"), "last: last")
	equal(t, c.Say("anew"), "first: first; a: a")
	c.Send(troupe.Cancel())
	equal(t, c.Say("anew"), "first: first; a: a")

	c = agenttest.New(t, &group.Group{Members: []troupe.Agent{group.Human("me"), member("a")}})
	equal(t, c.Say("one")+"|"+c.Say("two"), "a: a|a: a")
}

func TestOneMemberProposesACallAndAnotherRunsIt(t *testing.T) {
	proposer, runner := member("a", call("pay", "{}").Call("client", "{}"), say("ok")), member("b")
	proposer.Tools = []*troupe.Tool{{Name: "pay"}, {Name: "client"}}
	pay := agenttest.Tool("pay", troupe.Result{Text: "paid"})
	pay.Approval = troupe.NeedStaff
	runner.Utilities = []*troupe.Utility{{Name: "bank", Tools: []*troupe.Tool{pay, agenttest.Tool("other", troupe.Result{})}}}
	third := member("c")
	c := agenttest.New(t, &group.Group{Members: []troupe.Agent{proposer, runner, third}, MaxRounds: 3})
	c.Say("go")
	waits := troupe.Waiting(c.Log())
	equal(t, []troupe.Need{waits[0].Needs, waits[1].Needs}, []troupe.Need{troupe.NeedStaff, troupe.NeedResult})
	equal(t, c.Send(troupe.Approve(waits[0].CallID), troupe.Complete(waits[1].CallID, troupe.Result{})), "a: ok; b: b; c: c")
	equal(t, requestsOf(proposer)[1].Messages[2].Text, "paid")
	equal(t, []int{len(requestsOf(proposer)[0].Tools), len(requestsOf(third)[0].Tools)}, []int{2, 0})
}

func TestMemberGivesTheWholeGroupBack(t *testing.T) {
	team := &group.Group{Name: "team", Members: []troupe.Agent{member("a", call(route.FallbackTool, `{"reason":"no"}`)), member("b")}}
	desk := member("desk", call(route.RouteTool, `{"next_action_agent":"team"}`), say("Sorry."))
	equal(t, agenttest.New(t, &route.Router{Agent: desk, Tasks: []route.Task{{Agent: team}}}).Say("go"), "desk: Sorry.")
}

func TestFanOutGivesEachMemberOnlyTheInput(t *testing.T) {
	a, b := member("a"), member("b")
	c := agenttest.New(t, &group.Group{Order: group.Parallel, Members: []troupe.Agent{a, b, a}})
	equal(t, c.Say("one"), "a: a; b: b; a: a")
	equal(t, c.Say("two"), "a: a; b: b; a: a")
	equal(t, []int{len(requestsOf(b)[0].Messages), len(requestsOf(b)[1].Messages), len(requestsOf(a))}, []int{1, 5, 4})
}

// stopEverywhere plays a conversation once for each of its events, stopped there and
// resumed by a new runner. Only just after the start of pay may the outcome differ.
func stopEverywhere(t *testing.T, want string, build func(pay *troupe.Tool) troupe.Agent) {
	for stop, length := int64(0), 1; stop <= int64(length); stop++ {
		var paid atomic.Int32
		pay := troupe.Func("pay", "", func(context.Context, struct{}) (string, error) { paid.Add(1); return "paid", nil })
		pay.Approval = troupe.NeedApproval
		c := agenttest.New(t, build(pay))
		c.StopAt = stop
		answers := []string{c.Say("go")}
		for waits := troupe.Waiting(c.Log()); len(waits) > 0; waits = troupe.Waiting(c.Log()) {
			answers = append(answers, c.Send(troupe.Approve(waits[0].CallID)))
		}
		log := c.Log()
		outcome := fmt.Sprint(strings.Join(answers, "|"), " paid ", paid.Load())
		if stop == 0 {
			length = len(log)
		} else if at := log[stop-1]; at.Type == troupe.EventToolStart && at.Name == "pay" {
			outcome = fmt.Sprint(strings.Join(answers, "|"), " paid ", paid.Load()+1)
		}
		if outcome != want {
			t.Errorf("stopped at %d: got %q, want %q", stop, outcome, want)
		}
	}
}

func TestGroupInARouterSurvivesAStopAfterEveryEvent(t *testing.T) {
	stopEverywhere(t, "a: Hello.; a: a|b: paid; c: c; a: a paid 1", func(pay *troupe.Tool) troupe.Agent {
		b := member("b", call("pay", "{}"), say("paid"))
		b.Tools = []*troupe.Tool{pay}
		team := &group.Group{Name: "team", Members: []troupe.Agent{member("a"), b, member("c")}, MaxRounds: 4, Introductions: map[string]string{"a": "Hello."}}
		desk := member("desk", call(route.RouteTool, `{"next_action_agent":"wrong"}`), call(route.RouteTool, `{"next_action_agent":"team"}`))
		return &route.Router{Agent: desk, Tasks: []route.Task{{Agent: member("wrong", call(route.FallbackTool, `{"reason":"no"}`))}, {Agent: team}}}
	})
}

func TestSameAgentTwiceInAFanOutSurvivesAStopAfterEveryEvent(t *testing.T) {
	stopEverywhere(t, "||b: paid; a: a; b: paid paid 2", func(pay *troupe.Tool) troupe.Agent {
		b := member("b", call("pay", "{}"), say("paid"))
		b.Tools = []*troupe.Tool{pay}
		return &group.Group{Order: group.Parallel, Members: []troupe.Agent{b, member("a"), b}}
	})
}

func TestValidate(t *testing.T) {
	loop := &group.Group{Name: "loop"}
	loop.Members = []troupe.Agent{&group.Group{Members: []troupe.Agent{loop}}}
	for want, g := range map[string]*group.Group{
		"needs members":         {},
		"contains itself":       loop,
		`two members are named`: {Members: []troupe.Agent{member("a"), member("A")}},
		`"x" is no member`:      {Members: abc(), Transitions: []group.Transition{{From: "a", To: "x"}}},
		"needs a Model":         {Members: abc(), Order: group.ByModel},
		"unknown order":         {Members: abc(), Order: "random"},
		"a person cannot":       {Members: []troupe.Agent{group.Human("me")}, Order: group.Parallel},
	} {
		_, err := agenttest.New(t, g).Try(troupe.User("go"))
		agenttest.Contains(t, fmt.Sprint(err), want)
	}
}

func TestARefusedMessageDoesNotEndAGroupsConversation(t *testing.T) {
	model := modeltest.Func(func(request *troupe.Request) modeltest.Reply {
		if strings.Contains(fmt.Sprint(request.Messages), "zork") {
			return modeltest.Reply{Err: &troupe.ModelError{Message: "no", Status: 400}}
		}
		return say("b")
	})
	members := []troupe.Agent{&troupe.Assistant{Name: "a", Model: model}, &troupe.Assistant{Name: "b", Model: model}}
	for _, order := range []group.Order{group.ByModel, group.Parallel} {
		runner := troupe.NewRunner(&group.Group{Name: "g", Members: members, Order: order, Model: model, MaxRounds: 1})
		for range runner.Send(t.Context(), "c", troupe.User("zork")) { //nolint:revive // it may fail
		}
		if answer, err := troupe.Ask[string](t.Context(), runner, "c", troupe.User("Hello")); err != nil || !strings.Contains(answer, "b") {
			t.Errorf("%v: got %q, %v", order, answer, err)
		}
	}
}
