package troupe_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func TestResumeAfterACrash(t *testing.T) {
	calls := troupe.Event{Type: troupe.EventMessage, Message: troupe.Message{
		Role: troupe.RoleAssistant, Calls: []troupe.Call{{ID: "c1", Name: "f", Arguments: []byte("{}")}},
	}}
	event := func(kind troupe.EventType, readOnly, idempotent bool) troupe.Event {
		return troupe.Event{Type: kind, Message: troupe.Message{CallID: "c1", Name: "f"}, ReadOnly: readOnly, Idempotent: idempotent}
	}
	start := event(troupe.EventToolStart, false, false)
	for name, test := range map[string]struct {
		stored []troupe.Event
		then   string
	}{
		"before the reply":  {nil, "resume say end:done"},
		"before the start":  {[]troupe.Event{calls}, "resume run(f) f=ok say end:done"},
		"during the call":   {[]troupe.Event{calls, start}, "resume f=unknown say end:done"},
		"during a read":     {[]troupe.Event{calls, event(troupe.EventToolStart, true, false)}, "resume run(f) f=ok say end:done"},
		"idempotent":        {[]troupe.Event{calls, event(troupe.EventToolStart, false, true)}, "resume run(f) f=ok say end:done"},
		"after the result":  {[]troupe.Event{calls, start, event(troupe.EventToolResult, false, false)}, "resume say end:done"},
		"after the message": {[]troupe.Event{troupe.Say("ok")}, "resume end:done"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, say("ok"))
			r.tool("f").ReadOnly = true // what the start said counts, not what the tool says now
			r.crashed(test.stored...)
			events := slices.DeleteFunc(r.resume(), func(e troupe.Event) bool { return e.Seq == 0 })
			equal(t, outline(events), test.then)
			equal(t, len(r.ran), strings.Count(test.then, "run("))
		})
	}
}

// shutDownAt stops the run at the first event for which stop is true.
func (r *rig) shutDownAt(stop func(troupe.Event) bool) (stopped bool) {
	ctx, cancel := context.WithCancelCause(r.Context())
	defer cancel(nil)
	for event, err := range r.runner().Resume(ctx, id) {
		if err != nil {
			wantErr(r.T, err, troupe.ErrShutdown)
		} else if stop(event) {
			stopped = true
			cancel(troupe.ErrShutdown)
		}
	}
	return stopped
}

func TestRepeatedCallKeepsItsKeyAndItsTurnsTime(t *testing.T) {
	r := newRig(t, call("f", "{}"), say("ok"))
	var seen []string
	ctx, shutDown := context.WithCancelCause(t.Context())
	r.toolDoing("f", func(ctx context.Context) (troupe.Result, error) {
		call := troupe.InvocationFrom(ctx)
		seen = append(seen, call.Key+call.Turn.Started().String())
		shutDown(troupe.ErrShutdown)
		return troupe.Result{}, ctx.Err()
	}).Idempotent = true
	_, err := drain(r.runner().Send(ctx, id, troupe.User("go")))
	wantErr(t, err, troupe.ErrShutdown)
	r.wantStatus(troupe.StatusRunning)
	r.resume()
	r.wantLog("user start call(f) run(f) resume run(f) f=ok say end:done")
	equal(t, seen[0], seen[1])
}

func TestTurnThatNeverProgressesFails(t *testing.T) {
	r := newRig(t)
	r.script(func(*troupe.Request) modeltest.Reply { return say("never finished") })
	r.submit(troupe.User("go"))
	for range 5 {
		r.shutDownAt(func(e troupe.Event) bool { return e.Type == troupe.EventDelta })
	}
	_, err := drain(r.runner().Resume(t.Context(), id))
	contains(t, fmt.Sprint(err), "5 times without progress")
	r.ask("again")
	r.wantLog("user start resume resume resume resume resume end:failed user start say end:done")
}

func TestStopAfterEveryEventChangesNothing(t *testing.T) {
	play := func(stopAt int64) (string, bool) {
		r := newRig(t)
		byStep := func(replies ...modeltest.Reply) func(*troupe.Request) modeltest.Reply {
			return func(request *troupe.Request) modeltest.Reply {
				return replies[strings.Count(strings.Join(dialogue(request), "\n"), "assistant:")]
			}
		}
		r.tool("pay").Approval = troupe.NeedApproval
		r.tool("look").ReadOnly = true
		r.Tools[0].Idempotent = true
		clerk := &troupe.Assistant{Name: "clerk", Tools: r.Tools, Model: modeltest.Func(byStep(call("look", "{}").Call("pay", "{}"), say("paid")))}
		r.Tools = []*troupe.Tool{troupe.AgentTool(clerk)}
		r.script(byStep(call("clerk", `{"request":"pay"}`), say("all done")))
		r.agent = inOrder("desk", r.Assistant, &troupe.Assistant{Name: "closer", Model: modeltest.Func(byStep(say("bye")))})

		stopped := false
		r.submit(troupe.User("go"))
		for troupe.StatusOf(r.log()) != troupe.StatusIdle {
			if troupe.StatusOf(r.log()) == troupe.StatusWaiting {
				r.submit(troupe.Approve(r.waiting(0)))
			}
			stopped = r.shutDownAt(func(e troupe.Event) bool { return e.Seq == stopAt }) || stopped
		}
		kept := slices.Concat(ofType(r.log(), troupe.EventMessage), ofType(r.log(), troupe.EventToolResult))
		return outline(kept) + fmt.Sprint(r.ran, dialogue(r.lastRequest())), stopped
	}
	want, _ := play(-1)
	contains(t, want, "user call(clerk) call(look,pay) say say say look=ok pay=ok clerk=ok[look pay]")
	stops := 0
	for seq := range int64(25) {
		got, stopped := play(seq + 1)
		equal(t, got, want)
		if stopped {
			stops++
		}
	}
	equal(t, stops, 17)
}

func TestBreakCancelsTheTurn(t *testing.T) {
	for at, want := range map[troupe.EventType]string{
		troupe.EventMessage:    "user start end:cancelled",
		troupe.EventCallDelta:  "user start end:cancelled",
		troupe.EventToolStart:  "user start call(a,b) run(a) a=not_run b=not_run end:cancelled",
		troupe.EventToolResult: "user start call(a,b) run(a) a=ok b=not_run end:cancelled",
	} {
		r := newRig(t, call("a", "{}").Call("b", "{}"))
		r.tool("a")
		r.tool("b")
		for event := range r.runner().Send(t.Context(), id, troupe.User("go")) {
			if event.Type == at {
				break
			}
		}
		r.wantLog(want)
		r.wantStatus(troupe.StatusIdle)
		r.script(func(*troupe.Request) modeltest.Reply { return say("ok") })
		r.ask("still there?")
	}
}

func TestCancelDuringCalls(t *testing.T) {
	for name, test := range map[string]struct {
		tool func(context.Context) (troupe.Result, error)
		want string
	}{
		"that stops": {func(ctx context.Context) (troupe.Result, error) {
			<-ctx.Done()
			return troupe.Result{}, ctx.Err()
		}, "a=unknown"},
		"that finishes anyway": {func(context.Context) (troupe.Result, error) {
			time.Sleep(2 * time.Second)
			return troupe.Result{}, nil
		}, "a=ok"},
		"that ignores it": {func(context.Context) (troupe.Result, error) {
			time.Sleep(time.Minute)
			return troupe.Result{}, nil
		}, "a=unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, call("a", "{}").Call("b", "{}"))
				r.toolDoing("a", test.tool)
				r.tool("b")
				ctx, cancel := context.WithTimeout(t.Context(), time.Second)
				defer cancel()
				_, err := drain(r.runner().Send(ctx, id, troupe.User("go")))
				wantErr(t, err, context.DeadlineExceeded)
				r.wantLog("user start call(a,b) run(a) " + test.want + " b=not_run end:cancelled")
				time.Sleep(time.Minute)
			})
		})
	}
}

func TestCancelFromElsewhere(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, modeltest.Reply{Hang: true}, say("ok"))
		time.AfterFunc(time.Second, func() { r.submit(troupe.Cancel()) })
		r.ask("go")
		r.send(troupe.Cancel()) // with nothing to stop, it does not stop the next turn
		r.wantStatus(troupe.StatusIdle)
		r.ask("again")
		r.wantLog("user start cancel end:cancelled cancel user start say end:done")
	})
}
