package troupe_test

import (
	"testing"

	"github.com/troupe/troupe"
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
