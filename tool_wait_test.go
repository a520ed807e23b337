package troupe_test

import (
	"context"
	"errors"
	"sync"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

const asked = "user start call(pay) wait(pay) end:waiting"

func waitingRig(t *testing.T, need troupe.Need, replies ...modeltest.Reply) *rig {
	r := newRig(t, append([]modeltest.Reply{call("pay", "{}")}, replies...)...)
	if pay := r.tool("pay"); need == troupe.NeedResult {
		pay.Run = nil
	} else {
		pay.Approval = need
	}
	events := r.ask("go")
	equal(t, events[len(events)-1].Calls[0].ID, r.waiting(0))
	r.wantLog(asked)
	r.wantStatus(troupe.StatusWaiting)
	return r
}

func TestApprovalRunsTheCallOnce(t *testing.T) {
	r := waitingRig(t, troupe.NeedApproval, say("ok"))
	call := r.waiting(0)
	equal(t, outline(r.resume()), "end:waiting")
	r.send(troupe.Approve(call))
	r.send(troupe.Approve(call))
	_, err := r.try(troupe.Deny(call, "too late"))
	wantErr(t, err, troupe.ErrSettled)
	_, err = r.try(troupe.Approve("other"))
	wantErr(t, err, troupe.ErrNotFound)
	r.wantLog(asked + " decision start run(pay) pay=ok say end:done")
	r.wantRan("pay")
}

func TestListenerMayApproveInsideItsLoop(t *testing.T) {
	r := newRig(t, call("pay", "{}"), say("ok"))
	r.tool("pay").Approval = troupe.NeedApproval
	for event := range r.runner().Send(t.Context(), id, troupe.User("go")) {
		if event.Status == troupe.StatusWaiting {
			r.send(troupe.Approve(event.Calls[0].ID))
		}
	}
	r.wantRan("pay")
}

func TestDecisionBeforeTheTurnsEndCounts(t *testing.T) {
	r := newRig(t, call("pay", "{}"), say("ok"))
	r.tool("pay").Approval = troupe.NeedApproval
	r.submit(troupe.User("go"))
	for event := range r.runner().Resume(t.Context(), id) {
		if event.Type == troupe.EventToolWait {
			r.submit(troupe.Approve(event.CallID))
		}
	}
	r.wantRan("pay")
	r.wantStatus(troupe.StatusIdle)
}

func TestModelSeesWhyACallWasDenied(t *testing.T) {
	r := waitingRig(t, troupe.NeedApproval, say("ok"))
	r.send(troupe.Deny(r.waiting(0), "too much"))
	contains(t, lastText(r.lastRequest()), "too much")
	r.wantLog(asked + " decision start pay=denied say end:done")
}

func TestFirstOfRacingDecisionsWins(t *testing.T) {
	for range 100 {
		r := waitingRig(t, troupe.NeedApproval, say("ok"))
		var approval, denial error
		var deciders sync.WaitGroup
		call := r.waiting(0)
		deciders.Go(func() { _, approval = r.try(troupe.Approve(call)) })
		deciders.Go(func() { _, denial = r.try(troupe.Deny(call, "no")) })
		deciders.Wait()
		wantErr(t, errors.Join(approval, denial), troupe.ErrSettled)
		equal(t, approval == nil, denial != nil)
		equal(t, approval == nil, len(r.ran) == 1)
	}
}

func TestClientRunsAToolWithoutImplementation(t *testing.T) {
	r := waitingRig(t, troupe.NeedResult, say("ok"))
	call := r.waiting(0)
	_, err := r.try(troupe.Approve(call))
	wantErr(t, err, troupe.ErrInvalid)
	r.send(troupe.Complete(call, troupe.Result{Text: "paid", State: troupe.State{"receipt": "7"}}))
	_, err = r.try(troupe.Complete(call, troupe.Result{Text: "other"}))
	wantErr(t, err, troupe.ErrSettled)
	equal(t, lastText(r.lastRequest()), "paid")
	equal(t, troupe.StateOf(r.log()), troupe.State{"receipt": "7"})
}

func TestClientsToolCanNeedApprovalFirst(t *testing.T) {
	r := newRig(t, call("pay", "{}"), say("ok"))
	r.Tools = []*troupe.Tool{{Name: "pay", Approval: troupe.NeedApproval}}
	r.ask("go")
	_, err := r.try(troupe.Complete(r.waiting(0), troupe.Result{}))
	wantErr(t, err, troupe.ErrInvalid)
	r.send(troupe.Approve(r.waiting(0)))
	r.send(troupe.Complete(r.waiting(0), troupe.Result{}))
	r.wantLog(asked + " decision start wait(pay) end:waiting client_result start pay=ok say end:done")
}

func TestMessageDeclinesAWaitingCall(t *testing.T) {
	r := waitingRig(t, troupe.NeedApproval, say("ok"))
	call := r.waiting(0)
	r.ask("never mind")
	r.wantLog(asked + " user pay=denied start say end:done")
	_, err := r.try(troupe.Approve(call))
	wantErr(t, err, troupe.ErrSettled)
}

func TestApprovalAfterADecliningMessageIsTooLate(t *testing.T) {
	r := waitingRig(t, troupe.NeedApproval, say("ok"))
	call := r.waiting(0)
	r.submit(troupe.User("never mind"))
	_, err := r.try(troupe.Approve(call))
	wantErr(t, err, troupe.ErrSettled)
	r.resume()
	r.wantRan()
}

func TestMessageDoesNotDeclineForStaff(t *testing.T) {
	r := waitingRig(t, troupe.NeedStaff, say("refunded"), say("hello"))
	equal(t, outline(r.ask("hello?")), "user end:waiting")
	r.wantStatus(troupe.StatusWaiting)
	r.send(troupe.Approve(r.waiting(0)))
	r.wantLog(asked + " user decision start run(pay) pay=ok say end:done start say end:done")
}

func TestMessageSentBeforeTheWaitDoesNotDecline(t *testing.T) {
	r := newRig(t, call("look", "{}").Call("pay", "{}"))
	r.toolDoing("look", func(context.Context) (troupe.Result, error) {
		r.submit(troupe.User("thanks"))
		return troupe.Result{}, nil
	})
	r.tool("pay").Approval = troupe.NeedApproval
	r.ask("go")
	r.resume()
	r.wantStatus(troupe.StatusWaiting)
}

func TestCancelEndsAWaitingTurn(t *testing.T) {
	r := waitingRig(t, troupe.NeedStaff)
	r.send(troupe.Cancel())
	r.wantLog(asked + " cancel start pay=not_run end:cancelled")
	r.wantStatus(troupe.StatusIdle)
}

func TestCallsKeepTheirOrderAroundAWait(t *testing.T) {
	r := newRig(t, call("note", "{}").Call("create", "{}").Call("look", "{}").Call("pay", "{}").Call("mail", "{}"), say("ok"))
	r.tool("note")
	r.tool("create").Approval = troupe.NeedApproval
	r.tool("look").ReadOnly = true
	r.tool("pay").Approval = troupe.NeedApproval
	r.tool("mail")
	r.ask("go")
	r.wantRan("note", "look")
	r.send(troupe.Approve(r.waiting(1)))
	r.wantRan("note", "look")
	r.wantStatus(troupe.StatusWaiting)
	r.send(troupe.Approve(r.waiting(0)))
	r.wantRan("note", "look", "create", "pay", "mail")
}

func TestOneApprovalSettlesOneOfTwoCallsWithOneID(t *testing.T) {
	twice := modeltest.Reply{Chunks: []troupe.Chunk{
		{Call: &troupe.CallChunk{ID: "call_0", Name: "pay"}}, {Call: &troupe.CallChunk{Index: 1, ID: "call_0", Name: "pay"}},
	}}
	r := newRig(t, twice)
	r.tool("pay").Approval = troupe.NeedApproval
	r.ask("go")
	r.send(troupe.Approve("call_0"))
	r.wantRan("pay")
	r.wantStatus(troupe.StatusWaiting)
}

func TestCallWaitsForALostCredential(t *testing.T) {
	r := newRig(t, call("pay", "{}"), say("ok"))
	r.toolDoing("pay", func(ctx context.Context) (troupe.Result, error) {
		equal(t, troupe.Credential(ctx), "Bearer new")
		return troupe.Result{}, nil
	}).NeedsCredential = true
	if _, err := r.runner().Submit(troupe.WithCredential(t.Context(), "Bearer old"), id, "", troupe.User("go")); err != nil {
		t.Fatal(err)
	}
	r.resume()
	r.send(troupe.Approve(r.waiting(0)))
	equal(t, troupe.Waiting(r.log())[0].Needs, troupe.NeedCredential)
	if _, err := drain(r.runner().Send(troupe.WithCredential(t.Context(), "Bearer new"), id, troupe.Approve(r.waiting(0)))); err != nil {
		t.Fatal(err)
	}
	r.wantRan("pay")
}

func TestApprovedCallOfAToolThatIsNowOffDoesNotRun(t *testing.T) {
	r := waitingRig(t, troupe.NeedApproval, say("ok"))
	r.Tools = nil
	r.send(troupe.Approve(r.waiting(0)))
	r.wantLog(asked + " decision start pay=invalid say end:done")
}

func TestAgentMayWaitForAPerson(t *testing.T) {
	r := newRig(t)
	r.agent = agentOf("host", func(_ context.Context, _ *troupe.Turn, yield func(troupe.Event, error) bool) {
		yield(troupe.Event{}, troupe.ErrWaiting)
	})
	r.ask("one")
	r.ask("two")
	r.wantLog("user start end:waiting user start end:waiting")
}
