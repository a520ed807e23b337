package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"testing"

	"github.com/troupe/troupe"
)

func TestAPersonDecidesAfterAnUnknownOutcome(t *testing.T) {
	r := newRig(t, call("other", "{}").Call("pay", "{}"), say("denied"), call("pay", "{}"), call("pay", "{}"), say("ok"))
	r.tool("pay")
	r.tool("other")
	r.crashed(
		troupe.Event{Type: troupe.EventMessage, Message: troupe.Message{Role: troupe.RoleAssistant, Calls: []troupe.Call{{ID: "c1", Name: "pay", Arguments: []byte("{}")}}}},
		troupe.Event{Type: troupe.EventToolStart, Message: troupe.Message{CallID: "c1", Name: "pay"}},
	)
	r.resume()
	contains(t, outline(r.log()), "resume pay=unknown call(other,pay) run(other) other=ok wait(pay) end:waiting")
	contains(t, troupe.Waiting(r.log())[0].Text, "may or may not have taken effect")

	r.send(troupe.Deny(r.waiting(0), "it went through"))
	r.ask("pay")
	r.wantStatus(troupe.StatusWaiting)
	r.wantRan("other")

	r.send(troupe.Approve(r.waiting(0)))
	r.wantRan("other", "pay", "pay")
}

func TestAToolThatGotNoAnswerHasAnUnknownOutcome(t *testing.T) {
	broken := fmt.Errorf("connection reset: %w", troupe.ErrUnknownOutcome)
	const asked, repeated = "pay=unknown call(pay) wait(pay)", "pay=error call(pay) run(pay)"
	for name, test := range map[string]struct {
		errs []error
		tool troupe.Tool
		want string
	}{
		"declared":               {errs: []error{broken}, want: asked},
		"a timeout of its own":   {errs: []error{fmt.Errorf("POST: %w", os.ErrDeadlineExceeded)}, want: asked},
		"refused on the retry":   {errs: []error{broken, errors.New("refused")}, tool: troupe.Tool{Idempotent: true, Retries: 1}, want: asked},
		"a plain error":          {errs: []error{errors.New("no funds")}, want: repeated},
		"a tool that only reads": {errs: []error{broken}, tool: troupe.Tool{ReadOnly: true}, want: repeated},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, call("pay", "{}"), call("pay", "{}"), say("ok"))
			pay := r.toolDoing("pay", func(context.Context) (troupe.Result, error) {
				return troupe.Result{}, test.errs[(len(r.ran)-1)%len(test.errs)]
			})
			pay.Idempotent, pay.Retries, pay.ReadOnly = test.tool.Idempotent, test.tool.Retries, test.tool.ReadOnly
			r.ask("go")
			contains(t, outline(r.log()), test.want)
		})
	}
}

func TestEachInputRecordsItsSender(t *testing.T) {
	r := newRig(t, call("pay", "{}"), say("ok"))
	r.tool("pay").Approval = troupe.NeedStaff
	send := func(name string, inputs ...troupe.Input) {
		_, err := drain(r.runner().Send(troupe.WithSender(t.Context(), name), id, inputs...))
		wantErr(t, err, nil)
	}
	send("ann", troupe.SetState(troupe.State{"language": "fr"}), troupe.User("go"))
	send("bo", troupe.Approve(r.waiting(0)))
	var senders []string
	for _, e := range r.log() {
		if e.By != "" {
			senders = append(senders, string(e.Type)+" "+e.By)
		}
	}
	equal(t, senders, []string{"state ann", "message ann", "decision bo"})
}
