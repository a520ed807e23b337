package chat

import (
	"encoding/json"
	"errors"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/agenttest"
	"github.com/troupe/troupe/model/modeltest"
)

func TestStreamNeverRepeatsWhatStillHolds(t *testing.T) {
	// A step is a delta, "!" for a reset, or "=" and a stored message.
	for script, want := range map[string]string{
		"He|llo|=Hello":         "Hello",
		"=Hello":                "Hello",
		"He|=Hello":             "Hello",
		"Hel|!|He|llo|=Hello":   "Hello",
		"Hel|!|=Hello":          "Hello",
		"Hel|!|Bye|=Bye":        "Hel\n\nBye",
		"Hello|!|He|=He":        "Hello\n\nHe",
		"\nHello\n|=Hello":      "\nHello\n",
		"One|=One|One|=One":     "One\n\nOne",
		"!|One|=One|!|Tw|=Two.": "One\n\nTwo.",
	} {
		var streamed strings.Builder
		reply := new(Request).NewReply()
		reply.Chunk = func(chunk *Completion) { streamed.WriteString(*chunk.Choices[0].Delta.Content) }
		for step := range strings.SplitSeq(script, "|") {
			event := troupe.Event{Type: troupe.EventDelta, Message: troupe.Message{Text: step}}
			if text, stored := strings.CutPrefix(step, "="); stored {
				event = troupe.Say(text)
			} else if step == "!" {
				event = troupe.Event{Type: troupe.EventReset}
			}
			reply.Add(&event)
		}
		agenttest.Equal(t, streamed.String(), want)
	}
}

// Whatever history a client invents, it is refused or is one that a provider takes, and no tool runs.
func TestAnAnswersSourcesAreInItsContent(t *testing.T) {
	reply, answer := new(Request).NewReply(), troupe.Say("Here.")
	answer.Parts = []troupe.Part{{Text: "Sources:\n1. https://a.test"}}
	if reply.Add(&answer); reply.Text() != "Here.\n\nSources:\n1. https://a.test" {
		t.Errorf("got %q", reply.Text())
	}
}

func FuzzSeed(f *testing.F) {
	const call = `{"role":"assistant","content":"Hm","tool_calls":[{"id":"a","function":{"name":"pay"}},{"id":"a","function":{"name":"p y","arguments":"[1]"}}]}`
	const result = `{"role":"tool","tool_call_id":"a","content":[{"type":"text","text":"ok"}]}`
	f.Add(`{"messages":[` + call + `,` + result + `,` + result + `],"stop":"x","tool_choice":"required"}`)
	f.Add(`{"messages":[{"role":"system","content":"A"},{"role":"user","content":"B"},` + call + `,` + result + `]}`)
	f.Add(`{"messages":[{"role":"user","content":"A"},{"role":"user","content":"B"},{"role":"assistant","content":"C"},{"role":"assistant","content":"D"}]}`)
	f.Fuzz(func(t *testing.T, body string) {
		for _, flat := range []bool{true, false} {
			var request Request
			if json.Unmarshal([]byte(body), &request) != nil {
				return
			}
			request.ResponseFormat.Type = ""
			request.NewReply()
			_, _ = request.News(func() ([]troupe.Event, error) {
				return []troupe.Event{{Type: troupe.EventMessage, Message: troupe.User("A")}}, nil
			})
			history, inputs, err := request.Seed("helper", flat)
			if errors.Is(err, troupe.ErrInvalid) {
				return
			}
			pay := agenttest.Tool("pay", troupe.Result{})
			runner := troupe.NewRunner(&troupe.Assistant{Name: "helper", Model: modeltest.New(modeltest.Say("Done.")), Tools: []*troupe.Tool{pay}})
			if err := errors.Join(err, Store(t.Context(), runner.Store(), troupe.Conversation{ID: "c"}, history)); err != nil {
				t.Fatal(err)
			}
			for event, err := range runner.Send(t.Context(), "c", inputs...) {
				if err != nil || event.Type == troupe.EventToolStart {
					t.Fatal(event, err)
				}
			}
		}
	})
}
