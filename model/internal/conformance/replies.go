package conformance

import (
	"strings"
	"sync"
	"testing"

	"github.com/troupe/troupe"
)

func streams(t *testing.T, p Provider) {
	server, model := p.start(t, Reply{Reasoning: "Hm. " + awkward, Text: awkward})
	var texts, thoughts []string
	for chunk, err := range model.Generate(t.Context(), Ask(awkward)) {
		if err != nil {
			t.Fatal(err)
		}
		texts, thoughts = append(texts, chunk.Text), append(thoughts, chunk.Reasoning)
	}
	Equal(t, "the text", strings.Join(texts, ""), awkward)
	Equal(t, "the reasoning", strings.Join(thoughts, ""), "Hm. "+awkward)
	Equal(t, "what the service read", server.Last().Text(), awkward)
}

// halfway returns a long reply whose events stop in the middle of its text.
func (p Provider) halfway(then Ending, more ...string) Reply {
	events := p.Wire.Events(Reply{Text: strings.Repeat("and so on ", 20)})
	return Reply{Events: append(events[:len(events)/2], more...), Then: then}
}

func yieldsEarly(t *testing.T, p Provider) {
	_, model := p.start(t, p.halfway(Stall))
	for chunk, err := range model.Generate(t.Context(), Ask("Go on.")) {
		if err != nil {
			t.Fatal(err)
		}
		if chunk.Text != "" {
			return
		}
	}
	t.Error("no text came")
}

func sendsSettings(t *testing.T, p Provider) {
	server, model := p.start(t, Reply{Text: "A"}, Reply{Text: "B"})
	Generate(t, model, Ask("Hi"))
	if got := server.Last(); got.System != "" || got.Settings.Temperature != nil || got.Settings.TopP != nil || len(got.Tools) > 0 || got.Output != nil {
		t.Errorf("a bare request has more than was asked for: %s", got.Body)
	}

	request := Ask("Hi")
	request.Instruction = []troupe.Section{{Source: "hidden", Text: "Be brief."}, {Text: awkward}}
	request.MaxTokens = 77
	if !p.Wire.Traits().NoStop {
		request.Stop = []string{"END", "\nUser:"}
	}
	Generate(t, model, request)
	Equal(t, "the instruction", server.Last().System, request.System())
	Equal(t, "the settings", server.Last().Settings, request.Settings)
}

func countsUsage(t *testing.T, p Provider) {
	want := troupe.Usage{Input: 1500, Output: 90, CacheRead: 1024, Reasoning: 60}
	if p.Wire.Traits().CacheWrites {
		want.CacheWrite = 300
	}
	server, model := p.start(t, Reply{Text: "Hello.", Usage: want})
	reply := Generate(t, model, Ask("Hi"))
	want.Model = server.Last().Model
	Equal(t, "the usage", reply.Usage, &want)
}

func finishes(t *testing.T, p Provider) {
	for _, finish := range []troupe.Finish{troupe.FinishStop, troupe.FinishLength, troupe.FinishFiltered} {
		for _, text := range []string{"", "So far"} {
			_, model := p.start(t, Reply{Text: text, Finish: finish})
			reply := Generate(t, model, Ask("Hi"))
			Equal(t, "the reason", reply.Finish, finish)
			Equal(t, "the text", reply.Message().Text, text)
		}
	}
}

func asksAgain(t *testing.T, p Provider) {
	_, model := p.start(t, Reply{}, Reply{Reasoning: "Hm."}, Reply{Text: "Here."})
	Equal(t, "the answer", Send(t, troupe.NewRunner(&troupe.Assistant{Model: model}), troupe.User("Hi")), "Here.")
}

func concurrent(t *testing.T, p Provider) {
	server, model := p.start(t)
	request := Ask("Hi")
	request.Tools = []*troupe.Tool{Weather(t)}
	var group sync.WaitGroup
	for range 8 {
		server.Play(Reply{Text: awkward})
		group.Go(func() {
			if reply, err := troupe.Collect(model.Generate(t.Context(), request)); err != nil || reply.Message().Text != awkward {
				t.Errorf("got %v, %v", reply, err)
			}
		})
	}
	group.Wait()
}
