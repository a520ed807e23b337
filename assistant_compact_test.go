package troupe_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// windowed is a model that holds so many bytes, and calls f once a turn.
func windowed(limit int, summary modeltest.Reply) func(*troupe.Request) modeltest.Reply {
	return func(request *troupe.Request) modeltest.Reply {
		switch {
		case len(strings.Join(dialogue(request), "")) > limit:
			return modeltest.Reply{Err: &troupe.ModelError{Message: "too long", Err: troupe.ErrContextExceeded}}
		case request.Summary:
			return summary
		case request.Messages[len(request.Messages)-1].Role == troupe.RoleUser:
			return call("f", "{}")
		}
		return say("ok")
	}
}

func TestOldTurnsLeaveInLargeBlocks(t *testing.T) {
	for name, test := range map[string]struct {
		window  int
		summary modeltest.Reply
		opening string
	}{
		"known window":   {2000, say("SUMMARY"), "SUMMARY"},
		"unknown window": {0, say("SUMMARY"), "SUMMARY"},
		"empty summary":  {2000, say(""), "left out"},
		"failed summary": {2000, modeltest.Reply{Err: errors.New("no")}, "left out"},
		"endless one":    {2000, say(strings.Repeat("SUMMARY", 5000)), "SUMMARY"},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.script(windowed(6000, test.summary))
			r.Settings.ContextWindow = test.window
			r.toolDoing("f", sleeping(0, troupe.Result{Text: strings.Repeat("r", 100)}))
			for i := range 60 {
				r.ask(fmt.Sprintf("question %d %s", i, strings.Repeat("q", 100)))
			}
			lines := dialogue(r.lastRequest())
			contains(t, lines[0], test.opening)
			contains(t, lines[len(lines)-3], "question 59")
			equal(t, len(ofType(r.log(), troupe.EventMessage)), 180)
			if summaries := len(ofType(r.log(), troupe.EventSummary)); summaries > 10 {
				t.Errorf("%d summaries in 60 turns", summaries)
			}
		})
	}
}

func TestSummaryCarriesTheOneBefore(t *testing.T) {
	r := newRig(t)
	r.script(windowed(6000, say("EARLIER")))
	r.Settings.ContextWindow = 2000
	r.tool("f")
	for len(ofType(r.log(), troupe.EventSummary)) < 2 {
		r.ask(strings.Repeat("q", 500))
	}
	requests := r.model.Requests()
	for i := len(requests) - 1; ; i-- {
		if requests[i].Summary {
			contains(t, lastText(requests[i]), "EARLIER")
			return
		}
	}
}

func TestOneLargeTextIsCutOnlyInTheRequest(t *testing.T) {
	large := strings.Repeat("é", 50_000)
	for _, window := range []int{2000, 0} {
		r := newRig(t)
		r.script(windowed(6000, say("SUMMARY")))
		r.Settings.ContextWindow = window
		r.toolDoing("f", sleeping(0, troupe.Result{Text: large}))
		contains(t, ofType(r.ask(large), troupe.EventNotice)[0].Text, "were cut")
		contains(t, lastText(r.lastRequest()), "bytes were cut")
		equal(t, r.log()[0].Text == large && ofType(r.log(), troupe.EventToolResult)[0].Text == large, true)
	}
}

func TestOldestResultsOfATurnGiveWay(t *testing.T) {
	r := newRig(t)
	r.script(stubborn(func(step int) string { return fmt.Sprintf(`{"n":%d}`, step) }))
	r.Settings.ContextWindow, r.MaxSteps = 2000, 10
	result := strings.Repeat("r", 1000)
	r.toolDoing("f", sleeping(0, troupe.Result{Text: result}))
	r.ask("go")
	lines := dialogue(r.lastRequest())
	equal(t, lines[0], "user: go")
	contains(t, lines[2], "removed to save space")
	equal(t, lines[len(lines)-2], "tool: "+result)
}

func TestWindowThatNothingFitsFails(t *testing.T) {
	r := newRig(t)
	r.script(windowed(0, say("")))
	_, err := r.try(troupe.User("go"))
	wantErr(t, err, troupe.ErrContextExceeded)
	equal(t, len(r.model.Requests()), 1)
}

func TestFailedSummaryLeavesANoticeAndIsTriedAgain(t *testing.T) {
	for name, failure := range map[string]modeltest.Reply{
		"error":    {Err: errors.New("no")},
		"blank":    say(" "),
		"filtered": ending(say("I cannot"), troupe.FinishFiltered),
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t)
			r.script(windowed(6000, failure))
			r.Settings.ContextWindow = 2000
			r.tool("f")
			r.ask("my order is P123")
			for i := 0; len(ofType(r.log(), troupe.EventNotice)) < 3; i++ {
				if r.ask(strings.Repeat("q", 500)); i > 30 {
					t.Fatal("no notice was stored")
				}
			}
			contains(t, ofType(r.log(), troupe.EventNotice)[0].Text, "left out")
			equal(t, len(ofType(r.log(), troupe.EventSummary)), 0)

			r.script(windowed(6000, say("SUMMARY")))
			r.ask("and now?")
			contains(t, lastText(r.model.Requests()[0]), "P123")
			contains(t, dialogue(r.lastRequest())[0], "SUMMARY")
		})
	}
}

func TestACutNamesTheSettingIfTheWindowWasAssumed(t *testing.T) {
	for _, window := range []int{2000, 0} {
		r := newRig(t, say("Read."))
		r.Model, r.Settings.ContextWindow = smallModel{r.model}, window
		notice := ofType(r.ask(strings.Repeat("word ", 10_000)), troupe.EventNotice)[0].Text
		equal(t, strings.Contains(notice, "set contextWindow"), window == 0)
	}
}

type smallModel struct{ troupe.Model }

func (smallModel) ContextWindow() int { return 2000 }
