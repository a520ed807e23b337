package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
)

func utility(name string) *troupe.Utility {
	return &troupe.Utility{Name: name, Prompt: troupe.Text("Use " + name + "."), Tools: []*troupe.Tool{{Name: name}}}
}

func TestSwitches(t *testing.T) {
	for want, inputs := range map[string][]troupe.Input{
		"listed shared":                  nil,
		"shared":                         {troupe.Disable("LISTED")},
		"listed off shared optional":     {troupe.Enable("optional"), troupe.Enable("off"), troupe.Enable("unknown")},
		"listed inheritedOff":            {troupe.Enable("inheritedoff"), troupe.Enable("shared"), troupe.Disable("shared")},
		"listed members shared":          {troupe.SetState(troupe.State{"tier": "gold"})},
		"listed shared optionalOfParent": {troupe.Enable("optionalOfParent")},
	} {
		r := newRig(t, say("ok"))
		members := utility("members")
		members.When = func(state troupe.State) bool { return state["tier"] == "gold" }
		r.Utilities = []*troupe.Utility{utility("listed"), utility("off"), members}
		r.Optional = []*troupe.Utility{utility("optional"), utility("shared"), utility("optionalOfParent")}
		r.Disabled = []string{"Off", "inheritedOff"}
		r.MergeUtilities = true
		profile := troupe.Profile{Name: "desk", Utilities: []*troupe.Utility{utility("listed"), utility("shared"), utility("inheritedOff")}}
		r.agent = troupe.NewAgent(profile, inOrder("desk", r.Assistant).Run)
		r.send(append(inputs, troupe.User("go"))...)
		equal(t, toolNames(r.lastRequest()), want)
		equal(t, len(r.lastRequest().Instruction), len(r.lastRequest().Tools))
	}
}

func TestToolProblemsAreReportedOnce(t *testing.T) {
	r := newRig(t, call("f", "{}"), say("ok"))
	r.tool("f")
	r.tool("bad name")
	r.Utilities = []*troupe.Utility{utility("f"), {Name: "remote", Discover: func(context.Context) ([]*troupe.Tool, error) {
		return []*troupe.Tool{{Name: "cached"}}, errors.New("server down")
	}}}
	notices := ofType(r.ask("go"), troupe.EventNotice)
	equal(t, len(notices), 4)
	contains(t, notices[0].Text, `"bad name"`)
	contains(t, notices[1].Text, `two tools are named "f"`)
	contains(t, notices[2].Text, "utility remote: server down")
	equal(t, r.notices(), "the model did not get all tools of the utility remote")
	equal(t, toolNames(r.lastRequest()), "f cached")
	r.wantRan("f")
}

func TestSlowDiscoveriesOverlap(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, say("ok"))
		for _, name := range []string{"a", "b", "broken"} {
			r.Utilities = append(r.Utilities, &troupe.Utility{Name: name, Discover: func(context.Context) ([]*troupe.Tool, error) {
				if time.Sleep(time.Second); name == "broken" {
					panic("boom")
				}
				return []*troupe.Tool{{Name: name}}, nil
			}})
		}
		start := time.Now()
		contains(t, ofType(r.ask("go"), troupe.EventNotice)[0].Text, "boom")
		equal(t, time.Since(start), time.Second)
		equal(t, toolNames(r.lastRequest()), "a b")
	})
}

func TestOldRevealedToolsAreHiddenAgain(t *testing.T) {
	r := newRig(t)
	r.script(stubborn(func(step int) string { return fmt.Sprintf(`{"n":%d}`, step) }))
	r.MaxSteps = 66
	for i := range 65 {
		r.tool(fmt.Sprint("t", i+1)).Hidden = true
	}
	r.toolDoing("f", func(context.Context) (troupe.Result, error) {
		return troupe.Result{Reveal: []string{fmt.Sprint("t", len(r.ran))}}, nil
	})
	r.ask("go")
	equal(t, len(r.model.Requests()[64].Tools), 65)
	equal(t, []string{r.lastRequest().Tools[1].Name, r.lastRequest().Tools[32].Name}, []string{"t34", "t65"})
}

func TestLentToolImplementsADeclaredOne(t *testing.T) {
	r := newRig(t, call("pay", "{}").Call("secret", "{}"), say("ok"))
	r.tool("pay").Approval = troupe.NeedApproval
	r.tool("secret")
	lent := &troupe.Utility{Tools: r.Tools}
	for _, tool := range lent.Tools {
		tool.Hidden = true
	}
	r.Tools = []*troupe.Tool{{Name: "pay"}}
	r.agent = agentOf("group", func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
		turn.Lend(lent).Delegate(ctx, r.Assistant)(yield)
	})
	r.ask("go")
	r.send(troupe.Approve(r.waiting(0)))
	r.wantRan("pay")
}

func TestInvokeChecksArgumentsAndReturnsFiles(t *testing.T) {
	echo := troupe.Func("echo", "", func(ctx context.Context, _ none) (troupe.Result, error) {
		return troupe.Result{Parts: troupe.InvocationFrom(ctx).Turn.History()[0].Parts}, nil
	})
	echo.Approval = troupe.NeedStaff
	equal(t, string(echo.Invoke(t.Context(), "", nil, troupe.File("a.txt", []byte("hi"))).Parts[0].Data), "hi")
	equal(t, echo.Invoke(t.Context(), "[", nil).Error, true)
	equal(t, (&troupe.Tool{Name: "client"}).Invoke(t.Context(), "{}", nil).Error, true)
}
