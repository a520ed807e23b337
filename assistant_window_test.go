package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// holding refuses a request of over limit bytes, its parts included.
func holding(limit int, reply func(*troupe.Request) modeltest.Reply) func(*troupe.Request) modeltest.Reply {
	return func(request *troupe.Request) modeltest.Reply {
		size := len(request.System())
		for _, m := range request.Messages {
			size += len(m.Text)
			for _, part := range m.Parts {
				size += len(part.Text) + len(part.Data)
			}
		}
		if size > limit {
			return modeltest.Reply{Err: &troupe.ModelError{Message: "too long", Err: troupe.ErrContextExceeded}}
		}
		return reply(request)
	}
}

func TestResultsOfEveryKindAreCutToFit(t *testing.T) {
	long := strings.Repeat("word ", 450) // one fits, and eight do not
	returning := func(result troupe.Result, err error) *troupe.Tool {
		return &troupe.Tool{Name: "f", Run: func(context.Context, *troupe.Invocation) (troupe.Result, error) { return result, err }}
	}
	for name, tool := range map[string]*troupe.Tool{
		"text":   returning(troupe.Result{Text: long}, nil),
		"error":  returning(troupe.Result{}, errors.New(long)),
		"part":   returning(troupe.Result{Parts: []troupe.Part{{Text: long}}}, nil),
		"slips":  returning(troupe.Result{Parts: slices.Repeat([]troupe.Part{{Text: long[:100]}}, 80)}, nil),
		"client": {Name: "f"},
		"agent":  troupe.AgentTool(&troupe.Assistant{Name: "f", Model: modeltest.Func(func(*troupe.Request) modeltest.Reply { return say(long) })}),
	} {
		for _, window := range []int{2000, 0} {
			t.Run(fmt.Sprint(name, " ", window), func(t *testing.T) {
				var calls modeltest.Reply
				for i := range 8 {
					calls = calls.Call("f", fmt.Sprintf(`{"request":"%d"}`, i))
				}
				r := newRig(t)
				r.script(holding(6000, func(request *troupe.Request) modeltest.Reply {
					if len(request.Messages) == 1 {
						return calls
					}
					return say("Done.")
				}))
				r.Tools, r.Settings.ContextWindow = []*troupe.Tool{tool}, window
				events := r.ask("go")
				var results []troupe.Input
				for _, wait := range troupe.Waiting(r.log()) {
					results = append(results, troupe.Complete(wait.CallID, troupe.Result{Text: long}))
				}
				if results != nil {
					events = r.send(results...)
				}
				contains(t, fmt.Sprint(ofType(events, troupe.EventNotice)), "were cut")
				contains(t, fmt.Sprint(r.lastRequest().Messages), "to save space")
				equal(t, strings.Contains(fmt.Sprint(r.log()), "to save space"), false)
			})
		}
	}
}

func TestAMessagesTextsAreCutAsOne(t *testing.T) {
	for _, window := range []int{2000, 0} {
		r := newRig(t)
		r.script(holding(6000, func(*troupe.Request) modeltest.Reply { return say("Done.") }))
		r.Settings.ContextWindow = window
		long := troupe.Part{Text: "FIRST " + strings.Repeat("wörd ", 20_000) + "LAST"}
		r.send(troupe.User("Sum it up.", long, troupe.Part{MediaType: "image/png", Data: []byte("png")}))
		contains(t, fmt.Sprint(ofType(r.log(), troupe.EventNotice)), "were cut")
		sent := r.lastRequest().Messages[0]
		for _, want := range []string{"Sum it up.", "FIRST", "LAST", "\n[11"} {
			contains(t, sent.Text, want)
		}
		equal(t, len(sent.Parts), 1)
		equal(t, len(r.log()[0].Parts), 2)
	}
}

func TestSummaryRequestFitsAWindowThatShrank(t *testing.T) {
	r := newRig(t)
	r.script(func(*troupe.Request) modeltest.Reply { return say("ok") })
	for range 30 {
		r.ask(strings.Repeat("q", 2000))
	}
	r.script(windowed(6000, say("SUMMARY")))
	r.Settings.ContextWindow = 2000
	r.tool("f")
	r.ask("last")
	contains(t, dialogue(r.lastRequest())[0], "SUMMARY")
}
