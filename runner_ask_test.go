package troupe_test

import (
	"context"
	"log/slog"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

type verdict struct {
	Reason string `json:"reason"`
	Answer int    `json:"answer"`
}

func TestAskMendsAndKeepsTheOrderOfFields(t *testing.T) {
	r := newRig(t, say("```json\n{\"reason\":\"r\",\"answer\":\"42\",}\n```"), say("plain"))
	got, err := troupe.Ask[verdict](t.Context(), r.runner(), id, troupe.User("go"))
	wantErr(t, err, nil)
	equal(t, got, verdict{"r", 42})
	contains(t, string(r.lastRequest().Output.JSON()), `"properties":{"reason":{"type":"string"},"answer"`)

	text, _ := troupe.Ask[string](t.Context(), r.runner(), id, troupe.User("now in words"))
	equal(t, text, "plain")
	equal(t, r.lastRequest().Output == nil, true)
}

func TestAskUsesToolsAndThenRepairs(t *testing.T) {
	r := newRig(t, call("f", "{}"), say("They are 1 and 2."), say(`{"value":[1,2]}`))
	r.tool("f")
	got, err := troupe.Ask[[]int](t.Context(), r.runner(), id, troupe.User("go"))
	wantErr(t, err, nil)
	equal(t, got, []int{1, 2})
	equal(t, r.model.Requests()[0].Output == nil, true)
	equal(t, r.lastRequest().Output != nil && r.lastRequest().ToolChoice.None, true)
	contains(t, lastText(r.lastRequest()), "They are 1 and 2.")
	r.wantLog("user start call(f) run(f) f=ok say end:done")
}

func TestAskPassesOnWhatWasLeftOut(t *testing.T) {
	lossy := modeltest.Reply{Chunks: []troupe.Chunk{{Notice: "trying again"}, {Notice: "a.csv was cut", Lasting: true}, {Text: "Done."}}}
	var logged strings.Builder
	runner := troupe.NewRunner(&troupe.Assistant{Model: modeltest.New(lossy, lossy)}, troupe.WithLogger(slog.New(slog.NewTextHandler(&logged, nil))))
	var heard []string
	_, err := troupe.Ask[string](t.Context(), runner, id, troupe.User("go"), troupe.WithNotices(func(text string) { heard = append(heard, text) }))
	wantErr(t, err, nil)
	equal(t, heard, []string{"a.csv was cut"})
	equal(t, logged.String(), "")

	_, err = troupe.Ask[string](t.Context(), runner, id, troupe.User("again"))
	wantErr(t, err, nil)
	contains(t, logged.String(), `level=WARN msg="a.csv was cut"`)
}

func TestAskFails(t *testing.T) {
	r := newRig(t, say("no"), say("no"), say("no"), call("pay", "{}"), say("no"), say(`{"reason":"","answer":1}`))
	r.tool("pay").Approval = troupe.NeedApproval
	_, err := troupe.Ask[verdict](t.Context(), r.runner(), id, troupe.User("one"))
	wantErr(t, err, troupe.ErrNoAnswer)
	_, err = troupe.Ask[verdict](t.Context(), r.runner(), id, troupe.User("two"))
	wantErr(t, err, troupe.ErrWaiting)
	r.send(troupe.Approve(r.waiting(0))) // the schema still holds
	equal(t, r.log()[len(r.log())-2].Text, `{"reason":"","answer":1}`)
}

func TestAnInterruptedAskWithAKeyPaysOnce(t *testing.T) {
	r := newRig(t, call("pay", "{}"), modeltest.Reply{Hang: true}, say(`{"reason":"paid","answer":1}`), say("other"))
	r.tool("pay")
	ctx, interrupt := context.WithCancel(t.Context())
	r.Model = troupe.Wrap[troupe.Model](r.model, editing(func(*troupe.Request) {
		if len(r.model.Requests()) == 1 {
			interrupt()
		}
	}))
	ask := func(ctx context.Context) (verdict, error) {
		return troupe.Ask[verdict](ctx, r.runner(), id, troupe.User("pay"), troupe.WithKey("k"))
	}
	_, err := ask(ctx)
	wantErr(t, err, context.Canceled)

	for range 2 {
		got, err := ask(t.Context())
		wantErr(t, err, nil)
		equal(t, got, verdict{"paid", 1})
	}
	r.ask("something else")
	got, _ := ask(t.Context())
	equal(t, got, verdict{"paid", 1})
	r.wantRan("pay")

	_, err = troupe.Ask[verdict](t.Context(), r.runner(), id, troupe.User("pay more"), troupe.WithKey("k"))
	wantErr(t, err, troupe.ErrInvalid)
}

func TestAskReturnsTheValueAfterAnApproval(t *testing.T) {
	for _, how := range []string{"the decision", "the key"} {
		t.Run(how, func(t *testing.T) {
			r := newRig(t, call("pay", "{}"), say(`{"value":[1,2]}`))
			r.tool("pay").Approval = troupe.NeedApproval
			ask := func() ([]int, error) {
				return troupe.Ask[[]int](t.Context(), r.runner(), id, troupe.User("pay"), troupe.WithKey("k"))
			}
			for range 2 { // the repeat must not decline the call
				_, err := ask()
				wantErr(t, err, troupe.ErrWaiting)
			}
			if approve := troupe.Approve(r.waiting(0)); how == "the key" {
				r.submit(approve)
			} else {
				ask = func() ([]int, error) { return troupe.Ask[[]int](t.Context(), r.runner(), id, approve) }
			}
			for range 2 {
				got, err := ask()
				wantErr(t, err, nil)
				equal(t, got, []int{1, 2})
			}
			r.wantRan("pay")
		})
	}
}
