package toolcall

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

func FuzzObjects(f *testing.F)     { fuzz(f, "tag", "hermes", "llama3") }
func FuzzNamed(f *testing.F)       { fuzz(f, "xml", "mistral", "deepseek", "kimi", "gemma", "gemma4") }
func FuzzTagged(f *testing.F)      { fuzz(f, "qwen3-coder", "glm", "dsml", "minimax") }
func FuzzExpressions(f *testing.F) { fuzz(f, "pythonic", "lfm2") }
func FuzzChannels(f *testing.F)    { fuzz(f, "harmony") }

// fuzz checks that the cut does not matter, that a call that may run is a JSON
// object, and that no text is lost or made up.
func fuzz(f *testing.F, ids ...string) {
	tools := testTools(f)
	for _, s := range samples(f) {
		if i := slices.Index(ids, s.Format); i >= 0 {
			f.Add(s.Input, uint8(i), uint8(0))
		}
	}
	var formats []Format
	for _, id := range ids {
		formats = append(formats, builtin(id, ""))
	}
	f.Fuzz(func(t *testing.T, text string, which, size uint8) {
		format := formats[int(which)%len(formats)]
		reply, err := troupe.Collect(format.Parse(chunked(text, len(text)), tools))
		if err != nil {
			t.Skip("too many calls")
		}
		whole := reply.Message()
		if cut := collect(t, format.Parse(chunked(text, int(size)+1), tools)); !reflect.DeepEqual(whole, cut) {
			t.Fatalf("whole: %#v\n  cut: %#v", whole, cut)
		}
		for _, call := range whole.Calls {
			if call.Problem == "" && (call.Name == "" || !json.Valid(call.Arguments) || call.Arguments[0] != '{') {
				t.Fatalf("a call that may run: %q %q", call.Name, call.Arguments)
			}
		}
		// The markers of reasoning, of Harmony's headers and of a turn's end are dropped.
		dropped := slices.Concat([]string{"think>", "THINK]", "channel", "<|start|>", "<|end|>", "<|return|>", "<|call|>", "to="}, format.builtin.Markup.Stop)
		if !slices.ContainsFunc(dropped, func(marker string) bool { return strings.Contains(text, marker) }) {
			format.Show = PassThrough
			if shown := collect(t, format.Parse(chunked(text, int(size)+1), tools)).Text; shown != text {
				t.Fatalf("passed through as %q", shown)
			}
		}
	})
}
