package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func TestAgentSeesOthersAnswersAsNamedText(t *testing.T) {
	r := newRig(t, call("f", "{}"), say("draft"), say("redraft"))
	r.tool("f")
	critic := modeltest.New(say("too long"), say("fine"))
	r.agent = inOrder("desk", r.Assistant, inOrder("review", &troupe.Assistant{Name: "critic", Model: critic}))
	r.ask("write")
	r.ask("again")
	equal(t, r.log()[2].Path+" "+r.log()[6].Path, "desk/helper desk/review/critic")
	equal(t, dialogue(critic.Requests()[1]), []string{"user: write", "user: helper: draft", "assistant: too long", "user: again", "user: helper: redraft"})
	equal(t, dialogue(r.lastRequest())[3:], []string{"assistant: draft", "user: critic: too long", "user: again"})
}

func TestHistoryNeverEndsWithTheAssistant(t *testing.T) {
	r := newRig(t, say("one"), say("two"))
	r.agent = agentOf("twice", func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
		for range 2 {
			turn.After(int64(len(turn.Log()))).Delegate(ctx, r.Assistant)(yield)
		}
	})
	r.ask("go")
	equal(t, dialogue(r.lastRequest()), []string{"user: go", "assistant: one", "user: (Continue.)"})
}

func TestAgentAsAToolSeesOnlyItsInput(t *testing.T) {
	r := newRig(t, call("Order_Inquiry", `{"request":"find P1"}`), say("ok"))
	inner := modeltest.New(say("found"))
	r.Tools = []*troupe.Tool{troupe.AgentTool(&troupe.Assistant{Name: "Order Inquiry", Model: inner})}
	r.ask("secret")
	equal(t, dialogue(inner.Requests()[0]), []string{"user: find P1"})
	equal(t, r.log()[4].Path, "helper/#"+r.log()[3].CallID+"/Order Inquiry")
	equal(t, dialogue(r.lastRequest())[2:], []string{"tool: found"})
}

func TestAgentAsAToolFailsAsATool(t *testing.T) {
	r := newRig(t, call("inner", `{"request":"x"}`), say("sorry"))
	r.Tools = []*troupe.Tool{troupe.AgentTool(&troupe.Assistant{Name: "inner", Model: modeltest.New()})}
	r.ask("go")
	r.wantLog("user start call(inner) run(inner) inner=error say end:done")
}

func TestMessageDeclinesANestedCall(t *testing.T) {
	r := newRig(t, call("inner", `{"request":"x"}`), say("ok"))
	r.tool("pay").Approval = troupe.NeedApproval
	r.Tools = []*troupe.Tool{troupe.AgentTool(&troupe.Assistant{Name: "inner", Tools: r.Tools, Model: modeltest.New(call("pay", "{}"))})}
	r.ask("go")
	r.ask("stop")
	r.wantLog("user start call(inner) run(inner) call(pay) wait(pay) end:waiting user inner=unknown pay=denied start say end:done")
}

func fanOut(children ...troupe.Agent) troupe.Agent {
	return agentOf("fan", func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
		var work []func(context.Context) iter.Seq2[troupe.Event, error]
		for i, child := range children {
			branch := turn.Branch(fmt.Sprint(i), troupe.User("input"))
			work = append(work, func(ctx context.Context) iter.Seq2[troupe.Event, error] { return branch.Delegate(ctx, child) })
		}
		turn.Parallel(ctx, work...)(yield)
	})
}

func TestParallelBranchesFinishBeforeOneWaits(t *testing.T) {
	r := newRig(t, call("pay", "{}"), say("paid"))
	r.tool("pay").Approval = troupe.NeedApproval
	other := modeltest.New(say("one"), say("two"))
	twice := &troupe.Assistant{Model: other}
	r.agent = fanOut(r.Assistant, twice, twice)
	r.ask("go")
	equal(t, len(other.Requests()), 2)
	r.send(troupe.Approve(r.waiting(0)))
	equal(t, len(other.Requests()), 2)
	equal(t, dialogue(other.Requests()[1]), []string{"user: input"})
	r.wantStatus(troupe.StatusIdle)
}

func TestFailingBranchStopsTheOthers(t *testing.T) {
	broken := errors.New("broken")
	r := newRig(t, modeltest.Reply{Hang: true})
	r.agent = fanOut(r.Assistant, &troupe.Assistant{Model: modeltest.New(modeltest.Reply{Err: broken})})
	_, err := r.try(troupe.User("go"))
	wantErr(t, err, broken)
}

func TestAgentThatContainsItselfFails(t *testing.T) {
	r := newRig(t)
	r.agent = agentOf("loop", func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
		turn.Delegate(ctx, r.agent)(yield)
	})
	_, err := r.try(troupe.User("go"))
	contains(t, fmt.Sprint(err), "nested more than 16 deep")
}

func TestAViewChangesOnlyTheHistory(t *testing.T) {
	r := newRig(t, say("one"), say("two"))
	r.Utilities = []*troupe.Utility{utility("refunds")}
	r.Instruction = func(_ context.Context, turn *troupe.Turn) (string, error) { return turn.State()["tier"], nil }
	r.agent = agentOf("trimmed", func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
		r.Assistant.Run(ctx, turn.View(func(log []troupe.Event) []troupe.Event { return log[len(log)-2:] }))(yield)
	})
	r.send(troupe.Disable("refunds"), troupe.SetState(troupe.State{"tier": "basic"}), troupe.User("first"))
	r.ask("second")
	equal(t, dialogue(r.lastRequest()), []string{"user: second"})
	equal(t, toolNames(r.lastRequest()), "")
	equal(t, r.lastRequest().Instruction[0].Text, "basic")
}

func TestMiddlewareChangesTheViewAndTheText(t *testing.T) {
	r := newRig(t, say("hello"))
	censor := troupe.Middleware(func(next troupe.Agent) troupe.Agent {
		return agentOf(next.Describe().Name, func(ctx context.Context, turn *troupe.Turn, yield func(troupe.Event, error) bool) {
			for event, err := range next.Run(ctx, turn.View(func(log []troupe.Event) []troupe.Event {
				log = slices.Clone(log)
				log[0].Text = "***"
				return log
			})) {
				if event.IsAnswer() {
					event.Text += "!"
				}
				if !yield(event, err) {
					return
				}
			}
		})
	})
	r.agent = troupe.Wrap(r.agent, censor)
	r.ask("my password")
	equal(t, dialogue(r.lastRequest()), []string{"user: ***"})
	equal(t, r.log()[0].Text+"|"+r.log()[2].Text, "my password|hello!")
}
