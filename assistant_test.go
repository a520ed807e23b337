package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"runtime"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func finishing(reply modeltest.Reply, finish troupe.Finish) modeltest.Reply {
	reply.Chunks = append(slices.Clip(reply.Chunks), troupe.Chunk{Finish: finish})
	return reply
}

func sleeping(d time.Duration, result troupe.Result) func(context.Context) (troupe.Result, error) {
	return func(ctx context.Context) (troupe.Result, error) {
		select {
		case <-time.After(d):
			return result, nil
		case <-ctx.Done():
			return troupe.Result{}, ctx.Err()
		}
	}
}

func TestReadsOverlapAndAreShownInCallOrder(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, call("slow", "{}").Call("fast", "{}").Call("write", "{}").Call("fast", "{}"), say("ok"))
		r.toolDoing("slow", sleeping(2*time.Second, troupe.Result{Text: "S", State: troupe.State{"a": "1"}})).ReadOnly = true
		r.toolDoing("fast", sleeping(time.Second, troupe.Result{Text: "F", State: troupe.State{"b": "2"}})).Parallel = true
		r.tool("write")
		r.ask("go")
		r.wantLog("user start call(slow,fast,write,fast) run(slow) run(fast) fast=ok slow=ok run(write) write=ok run(fast) fast=ok say end:done")
		equal(t, dialogue(r.lastRequest())[2:], []string{"tool: S", "tool: F", "tool: write done", "tool: F"})
		equal(t, troupe.StateOf(r.log()), troupe.State{"a": "1", "b": "2"})
	})
}

func TestParallelCallsHaveALimit(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var reply modeltest.Reply
		for range 7 {
			reply = reply.Call("f", "{}")
		}
		r := newRig(t, reply, say("ok"))
		r.MaxParallel = 3
		r.toolDoing("f", sleeping(time.Second, troupe.Result{})).ReadOnly = true
		start := time.Now()
		r.ask("go")
		equal(t, time.Since(start), 3*time.Second)
	})
}

func TestToolFaultsBecomeResults(t *testing.T) {
	failing := func(context.Context) (troupe.Result, error) { return troupe.Result{}, errors.New("no stock") }
	for name, test := range map[string]struct {
		do         func(context.Context) (troupe.Result, error)
		readOnly   bool
		runs       int
		text, word string
	}{
		"error":           {failing, false, 1, "no stock", "f=error"},
		"error of a read": {failing, true, 3, "no stock", "f=error"},
		"panic":           {func(context.Context) (troupe.Result, error) { panic("boom") }, false, 1, "panicked: boom", "f=error"},
		"exit":            {func(context.Context) (troupe.Result, error) { runtime.Goexit(); return troupe.Result{}, nil }, false, 1, "exited", "f=error"},
		"waiting":         {func(context.Context) (troupe.Result, error) { return troupe.Result{}, troupe.ErrWaiting }, false, 1, "waiting", "f=error"},
		"timeout":         {sleeping(time.Hour, troupe.Result{}), false, 1, "timed out after 5m0s, so its outcome is unknown", "f=unknown"},
		"timeout of read": {sleeping(time.Hour, troupe.Result{}), true, 3, "timed out after 5m0s", "f=error"},
		"huge result":     {sleeping(0, troupe.Result{Text: strings.Repeat("é", 1<<20)}), false, 1, "bytes were cut", "f=ok notice"},
		"huge state":      {sleeping(0, troupe.Result{State: troupe.State{"k": strings.Repeat("x", 2<<20)}}), false, 1, "too large", "f=error"},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				r := newRig(t, call("f", "{}"), say("ok"))
				tool := r.toolDoing("f", test.do)
				tool.ReadOnly, tool.Retries = test.readOnly, 2
				r.ask("go")
				r.wantLog("user start call(f) run(f) " + test.word + " say end:done")
				contains(t, lastText(r.lastRequest()), test.text)
				equal(t, len(r.ran), test.runs)
			})
		})
	}
}

func TestToolCanEndTheTurn(t *testing.T) {
	for ending, want := range map[troupe.Ending]string{troupe.EndWithResult: " say", troupe.EndQuietly: ""} {
		r := newRig(t, call("last", "{}").Call("other", "{}"))
		r.tool("last").End = ending
		r.tool("other")
		r.ask("go")
		r.wantLog("user start call(last,other) run(last) last=ok run(other) other=ok" + want + " end:done")
	}
}

func TestArgumentsAreMendedOrSentBack(t *testing.T) {
	type input struct {
		Count int  `json:"count"`
		Limit *int `json:"limit"`
	}
	for _, test := range []struct {
		reply        modeltest.Reply
		sent, result string
	}{
		{finishing(call("f", `{"count":3}`), troupe.FinishStop), `f{"count":3}`, "got 3"},
		{call("f", `{"count":"3",}`), `f{"count":3}`, "got 3"},
		{call("f", `{"count":3,"limit":null}`), `f{"count":3}`, "got 3"},
		{call("f", `"{\"count\":3}"`), `f{"count":3}`, "got 3"},
		{call("f", `{"count":"many"}`), `f{"count":"many"}`, "count"},
		{call("f", ""), "f{}", "count"},
		{call("f", "null"), "f{}", "count"},
		{call("f", "{"), "f{}", "Invalid arguments"},
		{call("f", "[3]"), "f{}", "must be a JSON object"},
		{finishing(call("f", `{"path":"a`), troupe.FinishLength), "f{}", "cut off by the output limit"},
		{finishing(call("f", ""), troupe.FinishLength), "f{}", "cut off by the output limit"},
		{call("F", `{"count":3}`), `F{"count":3}`, `no tool named "F" (did you mean "f"?)`},
		{call("functions.f", "{}"), "functions_f{}", "The tools are: f."},
		{call("", "{}"), "invalid_call{}", "no tool named"},
	} {
		r := newRig(t, test.reply, say("ok"))
		r.Tools = []*troupe.Tool{troupe.Func("f", "", func(_ context.Context, in input) (string, error) { return fmt.Sprint("got ", in.Count), nil })}
		r.ask("go")
		equal(t, dialogue(r.lastRequest())[1], "assistant: "+test.sent)
		contains(t, lastText(r.lastRequest()), test.result)
		equal(t, len(ofType(r.log(), troupe.EventToolStart)) == 1, test.result == "got 3")
	}
}

// stubborn makes a call for as long as it may.
func stubborn(arguments func(step int) string) func(*troupe.Request) modeltest.Reply {
	return func(request *troupe.Request) modeltest.Reply {
		if request.ToolChoice.None {
			return say("I give up")
		}
		return call("f", arguments(len(request.Messages)))
	}
}

func TestLoopsEndInAnAnswer(t *testing.T) {
	for name, test := range map[string]struct {
		arguments func(int) string
		requests  int
		note      string
	}{
		"step limit": {func(step int) string { return fmt.Sprintf(`{"n":%d}`, step) }, 8, "all of your steps"},
		"invalid":    {func(step int) string { return fmt.Sprint(step) }, 4, "all invalid"},
		"repeats":    {func(int) string { return "{}" }, 5, "keep making the same call"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.script(stubborn(test.arguments))
			r.MaxSteps = 8
			r.tool("f")
			r.ask("go")
			equal(t, len(r.model.Requests()), test.requests)
			equal(t, toolNames(r.lastRequest()), "f")
			contains(t, lastText(r.lastRequest()), test.note)
			if name == "repeats" {
				contains(t, lastText(r.model.Requests()[3]), "three times")
			}
		})
	}
}

func TestUnusableRepliesAreAskedAgain(t *testing.T) {
	thinking := modeltest.Reply{Chunks: []troupe.Chunk{{Reasoning: "Hm"}}}
	for name, reply := range map[string]modeltest.Reply{
		"empty": {}, "blank": say(" \n"), "only reasoning": thinking, "malformed": finishing(say("x"), troupe.FinishMalformed),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, reply, say("ok"), reply, reply, reply)
			equal(t, len(ofType(r.ask("one"), troupe.EventReset)), 1)
			_, err := r.try(troupe.User("two"))
			wantErr(t, err, troupe.ErrNoAnswer)
			r.wantLog("user start say end:done user start end:failed")
		})
	}

	r := newRig(t, finishing(thinking, troupe.FinishLength), finishing(say("half an"), troupe.FinishLength))
	r.Settings.MaxTokens = 50
	_, err := r.try(troupe.User("one"))
	contains(t, fmt.Sprint(err), "limit of 50 tokens")
	contains(t, ofType(r.ask("two"), troupe.EventNotice)[0].Text, "cut off")
}

func TestCallsAfterTheLastStepNeverRun(t *testing.T) {
	r := newRig(t)
	r.script(func(*troupe.Request) modeltest.Reply { return call("f", "{}") })
	r.MaxSteps = 2
	r.tool("f")
	_, err := r.try(troupe.User("go"))
	wantErr(t, err, troupe.ErrNoAnswer)
	r.wantRan("f")
}

func TestModelFailures(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		busy := say("half")
		busy.Err = &troupe.ModelError{Message: "busy", Temporary: true, RetryAfter: 7 * time.Second}
		wrongKey := &troupe.ModelError{Message: "wrong key", Status: 401}
		r := newRig(t, busy, say("whole"), modeltest.Reply{Err: wrongKey}, busy, busy, busy, say("back"))

		start := time.Now()
		equal(t, outline(r.ask("one")), "user start delta reset notice delta say end:done")
		equal(t, time.Since(start), 7*time.Second)
		equal(t, r.log()[2].Text, "whole")

		events, err := r.try(troupe.User("two"))
		wantErr(t, err, wrongKey)
		equal(t, events[len(events)-1].Text, "wrong key")
		events, err = r.try(troupe.User("three"))
		wantErr(t, err, busy.Err)
		contains(t, outline(events), "delta reset end:failed")
		r.ask("four")
		equal(t, dialogue(r.lastRequest())[2:], []string{"user: two", "user: three", "user: four"})
	})
}

func TestEachRequestExtendsTheLast(t *testing.T) {
	r := newRig(t, say("hello"), call("search", "{}"), call("found", "{").Call("a", "{}"), call("found", "{}"), say("one"), say("two"))
	r.Samples = []troupe.Message{troupe.User("sample"), troupe.Say("answer").Message}
	r.tool("found").Hidden = true
	r.tool("a")
	r.toolDoing("search", sleeping(0, troupe.Result{Reveal: []string{"found", "found", "nothing"}}))
	r.send(troupe.Begin())
	r.ask("first")
	r.ask("second")
	requests := r.model.Requests()
	equal(t, toolNames(requests[1]), "a search")
	equal(t, toolNames(requests[5]), "a search found")
	for i, request := range requests[1:] {
		before := requests[i].Messages
		equal(t, request.Messages[:len(before)], before)
	}
}

func TestMiddlewareDecidesWhatIsOffered(t *testing.T) {
	r := newRig(t, call("removed", "{}").Call("added", "{}"), say("ok"))
	r.tool("removed")
	added := r.tool("added")
	added.Approval = troupe.NeedApproval
	r.Tools = r.Tools[:1]
	var order []string
	around := func(name string) troupe.ToolMiddleware {
		return func(next troupe.ToolFunc) troupe.ToolFunc {
			return func(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
				order = append(order, name)
				return next(ctx, call)
			}
		}
	}
	r.ToolMiddleware = []troupe.ToolMiddleware{around("first"), around("last")}
	r.Utilities = []*troupe.Utility{{
		Name:            "hook",
		ModelMiddleware: []troupe.ModelMiddleware{editing(func(request *troupe.Request) { request.Tools = []*troupe.Tool{added} })},
		ToolMiddleware:  []troupe.ToolMiddleware{around("utility")},
	}}
	r.ask("go")
	r.send(troupe.Approve(r.waiting(0)))
	r.wantRan("added")
	equal(t, order, []string{"last", "first", "utility"})
}

func TestResolveRunsBeforeEachModelCall(t *testing.T) {
	r := newRig(t, call("f", "{}"), say("ok"))
	r.tool("f")
	version := 0
	r.agent = &troupe.Assistant{Resolve: func(context.Context, *troupe.Turn) (*troupe.Assistant, error) {
		version++
		resolved := *r.Assistant
		resolved.Instruction = troupe.Text(fmt.Sprint(version))
		return &resolved, nil
	}}
	r.ask("go")
	equal(t, r.model.Requests()[0].System()+r.lastRequest().System(), "12")
}

func TestUsageCoversRepairs(t *testing.T) {
	cost := troupe.Chunk{Usage: &troupe.Usage{Input: 10, Output: 1}}
	r := newRig(t, modeltest.Reply{Chunks: []troupe.Chunk{cost}}, modeltest.Reply{Chunks: []troupe.Chunk{{Text: "ok"}, cost}})
	r.ask("go")
	equal(t, r.log()[2].Usage, &troupe.Usage{Input: 20, Output: 2})
}
