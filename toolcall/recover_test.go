package toolcall

import (
	"context"
	"iter"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
)

// streaming says text in pieces of size bytes.
func streaming(text string, size int) troupe.Model {
	return troupe.ModelFunc(func(context.Context, *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		return func(yield func(troupe.Chunk, error) bool) {
			for piece := range slices.Chunk([]byte(text), size) {
				if !yield(troupe.Chunk{Text: string(piece)}, nil) {
					return
				}
			}
			yield(troupe.Chunk{Finish: troupe.FinishStop}, nil)
		}
	})
}

const echoHi = `echo{"text":"hi"}`

func TestRecoverReadsEveryFormatUnderAnyName(t *testing.T) {
	call := []troupe.Call{{Name: "echo", Arguments: []byte(`{"text":"hi"}`)}}
	for _, syntax := range callsyntax.All() {
		for _, name := range []string{"my-model", "smollm3", "llama3.2", "gpt-oss"} {
			got := collect(t, Recover(streaming(syntax.Write(call, nil, 0), 3), name).Generate(t.Context(), ask(troupe.ToolChoice{})))
			if brief(got.Calls) != echoHi || got.Text != "" {
				t.Errorf("%s %s from %s: got %s and %q", syntax.ID, syntax.Variant, name, brief(got.Calls), got.Text)
			}
		}
	}
}

func TestRecoverTellsCallsFromQuotations(t *testing.T) {
	const call = "<tool_call>\n{\"name\": \"echo\", \"arguments\": {\"text\": \"hi\"}}\n</tool_call>"
	line, long := strings.ReplaceAll(call, "\n", ""), strings.Repeat("So it goes. ", 40)
	// Each text has what is left of it if it makes the call.
	const same = "="
	for text, left := range map[string]string{
		"Let me see. " + call:                            "Let me see. ",
		"Let me see.\n" + call + "\nOne moment.":         "Let me see.\n\nOne moment.",
		"I use `<tool_call>`:\n```\nx\n```\n" + call:     "I use `<tool_call>`:\n```\nx\n```\n",
		"[1] <tool_call> is a tag. " + long + call:       "[1] <tool_call> is a tag. " + long,
		strings.TrimSuffix(call, "</tool_call>"):         "",
		`{"name": "echo", "arguments": {"text": "hi"}}`:  "",
		"Use `<tool_call>`:\n```xml\n" + call + "\n```":  same,
		"Like so:\n~~~\n" + call + "\n~~~\n":             same,
		"Like so:\n\n    " + line + "\n":                 same,
		"It said:\n> " + line:                            same,
		"Write `" + line + "`":                           same,
		"Write " + line + " to call it.":                 same,
		`A call looks like "` + line + `".`:              same,
		"The <tool_call> tag calls echo.":                same,
		strings.Replace(call, "echo", "other", 1):        same,
		`{"name": "echo"}`:                               same,
		`{"name": "echo", "arguments": {}} is one call.`: same,
		"1 <": same,
	} {
		want := echoHi
		if left == same {
			want, left = "", text
		}
		for _, name := range []string{"my-model", "qwen3"} {
			for _, size := range []int{1, 7, 1000} {
				got := collect(t, Recover(streaming(text, size), name).Generate(t.Context(), ask(troupe.ToolChoice{})))
				if brief(got.Calls) != want || got.Text != left {
					t.Errorf("%s, %q by %d: got %s and %q", name, text, size, brief(got.Calls), got.Text)
				}
			}
		}
	}
}

func TestRecoverMakesNoCallThatWasCopiedOrOnlyConsidered(t *testing.T) {
	copied := ask(troupe.ToolChoice{})
	copied.Messages = append(copied.Messages, troupe.Message{Role: troupe.RoleTool, Text: "Reply with " + hermesCall})
	for text, request := range map[string]*troupe.Request{hermesCall: copied, "<think>" + hermesCall + "</think>No.": ask(troupe.ToolChoice{})} {
		if got := collect(t, Recover(streaming(text, 5), "my-model").Generate(t.Context(), request)); len(got.Calls) > 0 || got.Text != text {
			t.Errorf("%q gave %+v", text, got)
		}
	}
	got := collect(t, Recover(streaming(hermesCall, 5), "my-model").Generate(t.Context(), ask(troupe.ToolChoice{None: true})))
	if len(got.Calls) != 1 || got.Calls[0].Problem == "" {
		t.Errorf("a forbidden call gave %+v", got)
	}
}

func TestRecoverKeepsProseStreaming(t *testing.T) {
	text := "[A link](x) on <tool_call>. " + strings.Repeat("More words. ", 200)
	for chunk := range Recover(streaming(text, 4), "my-model").Generate(t.Context(), ask(troupe.ToolChoice{})) {
		if len(chunk.Text) > nameWithin+4 {
			t.Errorf("%d bytes were held", len(chunk.Text))
		}
	}
}

func FuzzRecover(f *testing.F) {
	f.Add("So. "+hermesCall+" `<tool_call>` [TOOL_CALLS]echo[ARGS]{}", 3)
	f.Add(`[echo(text="hi")] <function=echo></function>`, 1)
	f.Fuzz(func(t *testing.T, text string, size int) {
		read := func(size int) troupe.Message {
			reply, err := troupe.Collect(Recover(streaming(text, size), "my-model").Generate(t.Context(), ask(troupe.ToolChoice{})))
			if err != nil {
				t.Fatal(err)
			}
			return reply.Message()
		}
		whole, cut := read(len(text)+1), read(1+size&15)
		if whole.Text != cut.Text || brief(whole.Calls) != brief(cut.Calls) || len(whole.Calls) == 0 && utf8.ValidString(text) && whole.Text != text {
			t.Errorf("whole, it is %+v; in pieces, %+v", whole, cut)
		}
	})
}

func TestRecoverReadsHarmonyAfterItsAnalysisUnderAnyName(t *testing.T) {
	const analysis = "<|channel|>analysis<|message|>Use echo.<|end|><|start|>assistant<|channel|>"
	for rest, want := range map[string]string{`commentary to=functions.echo<|message|>{"text":"hi"}`: echoHi, "final<|message|>echo is a tool.": ""} {
		if got := collect(t, Recover(streaming(analysis+rest, 3), "my-model").Generate(t.Context(), ask(troupe.ToolChoice{}))); brief(got.Calls) != want {
			t.Errorf("%q gave %+v", rest, got)
		}
	}
}
