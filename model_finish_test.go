package troupe_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func ending(reply modeltest.Reply, finish troupe.Finish) modeltest.Reply {
	reply.Chunks = append(reply.Chunks, troupe.Chunk{Finish: finish})
	return reply
}

func TestTheLogAndAskSayThatAnAnswerIsNotWhole(t *testing.T) {
	for _, finish := range []troupe.Finish{troupe.FinishLength, troupe.FinishFiltered} {
		t.Run(string(finish), func(t *testing.T) {
			r := newRig(t, ending(say("Do not"), finish), ending(say(`{"reason":"r","answer":1`), finish), say("Whole."))
			text, err := troupe.Ask[string](t.Context(), r.runner(), id, troupe.User("go"))
			incomplete, ok := errors.AsType[*troupe.IncompleteError](err)
			if !ok || incomplete.Finish != finish || text != "Do not" {
				t.Fatalf("got %q, %v", text, err)
			}
			equal(t, []troupe.Finish{r.log()[2].Finish, r.log()[3].Finish}, []troupe.Finish{finish, finish})

			_, err = troupe.Ask[verdict](t.Context(), r.runner(), id, troupe.User("again"))
			wantErr(t, err, troupe.ErrNoAnswer)
			equal(t, r.log()[len(r.log())-1].Finish, finish)

			_, err = troupe.Ask[string](t.Context(), r.runner(), id, troupe.User("once more"))
			wantErr(t, err, nil)
			equal(t, r.log()[len(r.log())-1].Finish, "")
		})
	}
}

func TestACallerOfAnAgentLearnsThatItsAnswerWasCut(t *testing.T) {
	r := newRig(t, call("inner", `{"request":"go"}`), say("ok"))
	inner := &troupe.Assistant{Name: "inner", Model: modeltest.New(ending(say("Do not"), troupe.FinishLength))}
	r.Tools = []*troupe.Tool{troupe.AgentTool(inner)}
	r.ask("go")
	contains(t, lastText(r.lastRequest()), "not complete")
	equal(t, r.log()[len(r.log())-1].Finish, "")
}

func TestStopKeepsTheReplySoFarAndTellsTheModel(t *testing.T) {
	story := say("Once upon")
	story.Hang = true
	r := newRig(t, story, say("4"))
	runner, heard := r.runner(), ""
	for event, err := range runner.Send(t.Context(), id, troupe.User("tell a story")) {
		wantErr(t, err, nil)
		if heard += event.Text; event.Type == troupe.EventDelta && strings.HasSuffix(heard, "upon") {
			_, err := runner.Submit(t.Context(), id, "", troupe.Cancel())
			wantErr(t, err, nil)
		}
	}
	r.wantLog("user start cancel say end:cancelled")
	equal(t, r.log()[3].Text, "Once upon")
	equal(t, r.log()[3].Finish, troupe.FinishStopped)

	r.ask("2+2?")
	lines := dialogue(r.lastRequest())
	equal(t, lines[:2], []string{"user: tell a story", "assistant: Once upon"})
	contains(t, strings.Join(lines[2:], "\n"), "stopped the request above")
}
