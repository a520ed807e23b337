package toolcall

import (
	"encoding/json"
	"iter"
	"os"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
)

func TestMain(m *testing.M) {
	goleak.VerifyTestMain(m, goleak.IgnoreAnyFunction("os/signal.NotifyContext.func1")) // the fuzzer's
}

func testTools(t testing.TB) []*troupe.Tool {
	t.Helper()
	data, err := os.ReadFile("testdata/tools.json")
	if err != nil {
		t.Fatal(err)
	}
	var listed []struct {
		Name, Description string
		Parameters        *troupe.Schema
	}
	if err := json.Unmarshal(data, &listed); err != nil {
		t.Fatal(err)
	}
	var tools []*troupe.Tool
	for _, tool := range listed {
		tools = append(tools, &troupe.Tool{Name: tool.Name, Description: tool.Description, Parameters: tool.Parameters})
	}
	return tools
}

// everyFormat has each variant of each format.
func everyFormat() iter.Seq2[string, Format] {
	return func(yield func(string, Format) bool) {
		for _, s := range callsyntax.All() {
			if !yield(strings.TrimSuffix(s.ID+"-"+s.Variant, "-"), builtin(s.ID, s.Variant)) {
				return
			}
		}
	}
}

func chunked(text string, size int) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		for i := 0; i < len(text) && yield(troupe.Chunk{Text: text[i:min(i+size, len(text))]}, nil); {
			i += size
		}
	}
}

func collect(t testing.TB, stream iter.Seq2[troupe.Chunk, error]) troupe.Message {
	t.Helper()
	reply, err := troupe.Collect(stream)
	if err != nil {
		t.Fatal(err)
	}
	return reply.Message()
}

// brief spells calls as name{arguments}, and one that cannot run as !.
func brief(calls []troupe.Call) string {
	var words []string
	for _, call := range calls {
		if call.Problem != "" {
			words = append(words, "!")
		} else if arguments, err := jsonx.Parse(call.Arguments); err != nil {
			words = append(words, "invalid JSON: "+string(call.Arguments))
		} else {
			words = append(words, call.Name+arguments.String())
		}
	}
	return strings.Join(words, " ")
}

func collapse(text string) string { return strings.Join(strings.Fields(text), " ") }
