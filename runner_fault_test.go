package troupe_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// A hookedStore lets a test act at an exact point of a run.
type hookedStore struct {
	troupe.Store
	beforeSubmit, beforeClaim func()
	afterAppend               func(troupe.Event) error
}

func fireOnce(hook *func()) {
	if do := *hook; do != nil {
		*hook = nil
		do()
	}
}

func (s *hookedStore) Submit(ctx context.Context, id, key string, events ...troupe.Event) (int64, error) {
	fireOnce(&s.beforeSubmit)
	return s.Store.Submit(ctx, id, key, events...)
}

func (s *hookedStore) Claim(ctx context.Context, id string, ttl time.Duration) (troupe.Lease, error) {
	fireOnce(&s.beforeClaim)
	return s.Store.Claim(ctx, id, ttl)
}

func (s *hookedStore) Append(ctx context.Context, lease troupe.Lease, events ...troupe.Event) (int64, error) {
	seq, err := s.Store.Append(ctx, lease, events...)
	if err == nil && s.afterAppend != nil {
		err = s.afterAppend(events[0])
	}
	return seq, err
}

func (r *rig) hook() *hookedStore {
	store := &hookedStore{Store: r.store}
	r.store = store
	return store
}

func TestStoreFaultDuringACancelGivesNoSecondResult(t *testing.T) {
	r := newRig(t, call("pay", "{}"))
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	r.toolDoing("pay", func(context.Context) (troupe.Result, error) {
		cancel()
		return troupe.Result{Text: "paid"}, nil
	})
	r.hook().afterAppend = func(e troupe.Event) error {
		if e.Text == "paid" {
			return errStore
		}
		return nil
	}
	_, err := drain(r.runner().Send(ctx, id, troupe.User("go")))
	wantErr(t, err, errStore)
	r.wantLog("user start call(pay) run(pay) pay=ok")
}

func TestDecisionThatLosesARaceLeavesTheStatusRight(t *testing.T) {
	r := newRig(t, call("pay", "{}"), say("Paid."))
	r.tool("pay").Approval = troupe.NeedApproval
	r.ask("go")
	waiting := r.waiting(0)
	r.hook().beforeSubmit = func() { r.send(troupe.Approve(waiting)) }
	_, err := r.try(troupe.Deny(waiting, "no"))
	wantErr(t, err, troupe.ErrSettled)
	r.wantStatus(troupe.StatusIdle)
}

func TestSendThatFellBehindStopsAtItsOwnTurnsEnd(t *testing.T) {
	r := newRig(t, call("pay", "{}"), say("Paid."))
	r.tool("pay").Approval = troupe.NeedApproval
	r.hook().beforeClaim = func() {
		r.resume()
		ctx, stop := context.WithCancelCause(t.Context())
		defer stop(nil)
		for event := range r.runner().Send(ctx, id, troupe.Approve(r.waiting(0))) {
			if event.Type == troupe.EventToolResult {
				stop(troupe.ErrShutdown)
			}
		}
	}
	equal(t, outline(r.ask("go")), "user start call(pay) wait(pay) end:waiting")
}

func TestSendDoesNotRunAConversationThatReplacedItsOwn(t *testing.T) {
	r := newRig(t, say("Hi."))
	r.hook().beforeClaim = func() {
		equal(t, r.store.Delete(t.Context(), id), nil)
		r.submit(troupe.User("someone else's"))
	}
	events, err := r.try(troupe.User("mine"))
	wantErr(t, err, troupe.ErrNotFound)
	equal(t, outline(events), "")
	r.wantLog("user")
	r.wantStatus(troupe.StatusRunning)
}

func TestStepLimitHoldsWhateverIsOffered(t *testing.T) {
	for name, edit := range map[string]func(*troupe.Request, *troupe.Tool){
		"no tools":   func(*troupe.Request, *troupe.Tool) {},
		"added tool": func(request *troupe.Request, tool *troupe.Tool) { request.Tools = []*troupe.Tool{tool} },
		"forced call": func(request *troupe.Request, tool *troupe.Tool) {
			request.Tools, request.ToolChoice = []*troupe.Tool{tool}, troupe.ToolChoice{Required: true}
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, slices.Repeat([]modeltest.Reply{call("look", "{}")}, 50)...)
			tool := r.tool("look")
			r.Tools, r.MaxSteps = nil, 3
			r.ModelMiddleware = []troupe.ModelMiddleware{editing(func(request *troupe.Request) { edit(request, tool) })}
			_, err := r.try(troupe.User("go"))
			wantErr(t, err, troupe.ErrNoAnswer)
			equal(t, len(ofType(r.log(), troupe.EventToolResult)), 2)
			equal(t, r.lastRequest().ToolChoice, troupe.ToolChoice{None: name != "no tools"})
		})
	}
}

func TestLogKeepsItsOwnCopyOfState(t *testing.T) {
	r := newRig(t, call("set", "{}"), say("Done."))
	state := troupe.State{"a": "1\xff"}
	r.toolDoing("set", func(context.Context) (troupe.Result, error) { return troupe.Result{State: state}, nil })
	r.ask("go")
	state["a"] = "2"
	equal(t, troupe.StateOf(r.log())["a"], "1\uFFFD")
}

func TestDenyingACallThatHadStartedLeavesItsOutcomeUnknown(t *testing.T) {
	r := newRig(t, say("Sorry."))
	r.tool("put").Idempotent = true
	about := troupe.Message{CallID: "c1", Name: "put"}
	r.crashed(
		troupe.Event{Type: troupe.EventMessage, Message: troupe.Message{Role: troupe.RoleAssistant, Calls: []troupe.Call{{ID: "c1", Name: "put", Arguments: []byte("{}")}}}},
		troupe.Event{Type: troupe.EventToolStart, Message: about, Idempotent: true},
		troupe.Event{Type: troupe.EventToolWait, Message: about, Needs: troupe.NeedCredential},
	)
	contains(t, outline(r.send(troupe.Deny("c1", "too late"))), "put=unknown")
	contains(t, lastText(r.lastRequest()), "too late")
}

func TestResultsOfALongTurnGiveWayInBlocks(t *testing.T) {
	r := newRig(t)
	r.script(func(request *troupe.Request) modeltest.Reply {
		if len(request.Messages) > 120 {
			return say("Done.")
		}
		return call("fetch", fmt.Sprintf(`{"page":%d}`, len(request.Messages)))
	})
	r.Settings.ContextWindow, r.MaxSteps = 8000, 100
	r.toolDoing("fetch", func(context.Context) (troupe.Result, error) {
		return troupe.Result{Text: strings.Repeat("word ", 120)}, nil
	})
	r.ask("go")
	var before []string
	breaks := 0
	for _, request := range r.model.Requests() {
		lines := dialogue(request)
		if !slices.Equal(lines[:len(before)], before) {
			breaks++
		}
		before = lines
	}
	if breaks == 0 || breaks > 6 {
		t.Errorf("the prefix changed %d times", breaks)
	}
}

func TestEachCallThatWaitsForACredentialNeedsItsOwnApproval(t *testing.T) {
	r := newRig(t, call("pay", "{}").Call("pay", "{}"), say("Paid once."))
	r.tool("pay").NeedsCredential = true
	ctx := troupe.WithCredential(t.Context(), "Bearer x")
	_, err := r.runner().Submit(ctx, id, "", troupe.User("go"))
	equal(t, err, nil)
	r.resume()
	_, err = drain(r.runner().Send(ctx, id, troupe.Approve(r.waiting(0))))
	equal(t, err, nil)
	r.wantRan("pay")
	contains(t, outline(r.send(troupe.Deny(r.waiting(0), "once is enough"))), "pay=denied")
}

func TestClientsResultSurvivesABreak(t *testing.T) {
	r := newRig(t, call("ask", "{}"))
	r.tool("ask").Run = nil
	for event := range r.runner().Send(t.Context(), id, troupe.User("go")) {
		if event.Type == troupe.EventToolWait {
			r.submit(troupe.Complete(event.CallID, troupe.Result{Text: "done"}))
			break
		}
	}
	r.wantLog("user start call(ask) wait(ask) client_result ask=ok end:cancelled")
}
