package toolcall

import (
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

// withoutTools refuses tools, and otherwise says text.
func withoutTools(text string) *modeltest.Model {
	return modeltest.Func(func(r *troupe.Request) modeltest.Reply {
		if len(r.Tools) > 0 {
			return modeltest.Reply{Err: &troupe.ModelError{Err: troupe.ErrToolsUnsupported}}
		}
		return modeltest.Say(text)
	})
}

func TestAutoFallsBackAndSaysSoOnce(t *testing.T) {
	inner := withoutTools(hermesCall)
	model := Auto(inner, "gemma3:4b")
	var notices, calls atomic.Int32
	generate := func() {
		for chunk, err := range model.Generate(t.Context(), ask(troupe.ToolChoice{})) {
			if err != nil {
				t.Error(err)
			}
			if strings.Contains(chunk.Notice, "gemma3:4b") {
				notices.Add(1)
			}
			if chunk.Call != nil && chunk.Call.Name == "echo" {
				calls.Add(1)
			}
		}
	}
	var group sync.WaitGroup
	for range 8 {
		group.Go(generate)
	}
	group.Wait()
	before := len(inner.Requests())
	if generate(); notices.Load() != 1 || calls.Load() != 9 || len(inner.Requests()) != before+1 {
		t.Errorf("%d notices, %d calls, %d requests for the last reply", notices.Load(), calls.Load(), len(inner.Requests())-before)
	}
}

func TestAutoTeachesAFormatThatSurvivesTheServer(t *testing.T) {
	for _, c := range [][3]string{
		{"llama3.2", `"parameters": {"argument"`, `{"name":"echo","parameters":{"text":"hi"}}`},
		{"mistral", "<tool_call>", hermesCall},
		{"mistral", "<tool_call>", `[TOOL_CALLS]echo[ARGS]{"text":"hi"}`},
	} {
		inner := withoutTools(c[2])
		got := collect(t, Auto(inner, c[0]).Generate(t.Context(), ask(troupe.ToolChoice{})))
		if system := inner.Requests()[1].System(); brief(got.Calls) != `echo{"text":"hi"}` || !strings.Contains(system, c[1]) {
			t.Errorf("%s: %s after %q", c[0], brief(got.Calls), system)
		}
	}
}

func TestAutoPassesOtherErrorsOn(t *testing.T) {
	inner := modeltest.New(modeltest.Reply{Err: io.EOF})
	if _, err := troupe.Collect(Auto(inner, "qwen3").Generate(t.Context(), ask(troupe.ToolChoice{}))); !errors.Is(err, io.EOF) {
		t.Errorf("got %v", err)
	}
}

func TestAutoRecoversCallsLeftInTheText(t *testing.T) {
	const quoted = `{"name":"echo"} is a call`
	for _, c := range []struct {
		name  string
		reply modeltest.Reply
		ran   []string
		text  string
	}{
		{"qwen2.5", modeltest.Say(hermesCall), []string{"hi"}, "Done."},
		{"qwen2.5", modeltest.Say(hermesCall).Call("echo", `{"text": "hi"}`), []string{"hi"}, "Done."},
		{"qwen2.5", modeltest.Say(hermesCall).Call("echo", `{"text":"other"}`), []string{"other", "hi"}, "Done."},
		{"gpt-5", modeltest.Say(hermesCall), nil, hermesCall},
		{"llama3.1", modeltest.Say(quoted), nil, quoted},
	} {
		inner := modeltest.New(c.reply, modeltest.Say("Done."))
		answer, ran := converse(t, Auto(inner, c.name))
		requests := inner.Requests()
		if answer != c.text || !slices.Equal(ran, c.ran) || len(requests[len(requests)-1].Tools) != 1 {
			t.Errorf("%s, %+v: answer %q, ran %q", c.name, c.reply, answer, ran)
		}
	}
}
