package openai_test

import (
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"
	"testing/iotest"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/openai"
)

func replaying(stream string) *openai.Model {
	return offline("m", func(*http.Request) io.Reader { return strings.NewReader(stream) })
}

// eachPace runs a test on a stream that comes at once, and a byte at a time.
func eachPace(t *testing.T, name, stream string, test func(*testing.T, *openai.Model)) {
	t.Run(name, func(t *testing.T) {
		test(t, serve(t, answer(200, stream)).model("m"))
		test(t, offline("m", func(*http.Request) io.Reader { return iotest.OneByteReader(strings.NewReader(stream)) }))
	})
}

func TestTextAndReasoning(t *testing.T) {
	long := strings.Repeat("long ", 40_000)
	for _, c := range []struct {
		name, stream, text, reasoning string
		finish                        troupe.Finish
	}{
		{name: "pieces", stream: delta(`"role":"assistant","content":null`) + say("He") + say("llo\n😀") + finish("stop") + done, text: "Hello\n😀"},
		{name: "CRLF", stream: strings.ReplaceAll(hello, "\n", "\r\n"), text: "Hello"},
		{name: "comments and pings", stream: ": OPENROUTER PROCESSING\n\nevent: ping\ndata: 1\n\ndata: keep-alive\n\ndata:\n\n" + hello, text: "Hello"},
		{name: "no space after the colon", stream: strings.ReplaceAll(hello, "data: ", "data:"), text: "Hello"},
		{name: "no blank lines", stream: strings.ReplaceAll(hello, "\n\n", "\n"), text: "Hello"},
		{name: "lines of JSON", stream: strings.ReplaceAll(hello, "data: ", ""), text: "Hello"},
		{name: "empty choices", stream: event(`{"choices":[],"prompt_filter_results":[{}]}`) + event(`{"choices":null,"error":null}`) + hello, text: "Hello"},
		{name: "a choice without a delta", stream: event(`{"choices":[{"index":0,"content_filter_results":{"error":{"code":"x"}}}]}`) + hello, text: "Hello"},
		{name: "a line over 64 KB", stream: say(long) + finish("stop") + done, text: long},
		{name: "no DONE", stream: say("Hi") + finish("stop"), text: "Hi"},
		{name: "no finish reason", stream: say("Hi") + done, text: "Hi"},
		{name: "no last line end", stream: say("Hi") + "data: [DONE]", text: "Hi"},
		{name: "an empty reply", stream: finish("stop") + done},
		{name: "a second choice", stream: event(`{"choices":[{"delta":{"content":"B"},"index":1},{"index":0,"delta":{"content":"A"}}]}`) + done, text: "A"},
		{name: "an envelope that changes", text: "abcd", stream: event(`{"created":1,"choices":[{"delta":{"content":"a"}}]}`) +
			event(`{"created":1,"choices":[{"delta":{"content":"b"}}]}`) + event(`{"created":1, "id":"x" ,"choices":[{"delta":{"content":"c"}}]}`) +
			event(`{"created":12,"choices":[{"delta":{"content":"d"}}]}`) + done},
		{name: "a split character", stream: delta("\"content\":\"\xc3\"") + delta("\"content\":\"\xa9\"") + done, text: "é"},
		{name: "reasoning_content", stream: delta(`"reasoning_content":"Hm"`) + delta(`"reasoning_content":".","content":null`) + hello, text: "Hello", reasoning: "Hm."},
		{name: "reasoning", stream: delta(`"reasoning":"Hm."`) + hello, text: "Hello", reasoning: "Hm."},
		{name: "both reasoning fields", stream: delta(`"reasoning":"Hm.","reasoning_content":"Hm."`) + hello, text: "Hello", reasoning: "Hm."},
		{name: "Mistral's parts", text: "Hi", reasoning: "Hm.",
			stream: delta(`"content":[{"type":"thinking","thinking":[{"type":"text","text":"Hm"},{"type":"text","text":"."}]},{"type":"text","text":"Hi"}]`) + done},
		{name: "a message after its deltas", stream: say("Hi") + event(`{"choices":[{"message":{"content":"Hi"},"finish_reason":"stop"}]}`), text: "Hi"},
		{name: "not streamed", stream: "\n\n{\n\"choices\":[{\"message\":{\"content\":\"Hi\",\"reasoning\":\"Hm.\"}}]}", text: "Hi", reasoning: "Hm."},
		{name: "only reasoning at the limit", stream: delta(`"reasoning":"Hm"`) + finish("length") + done, reasoning: "Hm", finish: troupe.FinishLength},
		{name: "filtered", stream: say("Well") + finish("content_filter") + done, text: "Well", finish: troupe.FinishFiltered},
		{name: "a refusal", stream: delta(`"refusal":"No."`) + finish("stop") + done, text: "No.", finish: troupe.FinishFiltered},
		{name: "Gemini's malformed call", stream: finish("function_call_filter: MALFORMED_FUNCTION_CALL") + done, finish: troupe.FinishMalformed},
		{name: "Groq's malformed call", finish: troupe.FinishMalformed,
			stream: "event: error\n" + event(`{"error":{"message":"Failed to call a function.","code":"tool_use_failed","status_code":400}}`)},
	} {
		eachPace(t, c.name, c.stream, func(t *testing.T, model *openai.Model) {
			reply, _ := generate(t, model, ask())
			if c.finish == "" {
				c.finish = troupe.FinishStop
			}
			if m := reply.Message(); m.Text != c.text || m.Reasoning != c.reasoning || reply.Finish != c.finish || m.Native != nil {
				t.Errorf("got text %.50q, reasoning %q, finish %q, native %v", m.Text, m.Reasoning, reply.Finish, m.Native)
			}
		})
	}
}

func TestThinkTags(t *testing.T) {
	for written, want := range map[string]string{
		"\n<think>a</b></think>\n\n Hi <think>": "a</b>|Hi <think>", "<think>Hm</thi": "Hm</thi|", "<think></think>": "|",
		" Use <think>x</think>": "| Use <think>x</think>", " <thin": "| <thin", "<thinker>": "|<thinker>",
	} {
		for size := 1; size <= len(written); size++ {
			stream := ""
			for piece := range slices.Chunk([]byte(written), size) {
				stream += say(string(piece))
			}
			if reply, _ := generate(t, replaying(stream+done), ask()); reply.Message().Reasoning+"|"+reply.Message().Text != want {
				t.Errorf("%q in pieces of %d became %+v", written, size, reply.Message())
			}
		}
	}
}

func TestCalls(t *testing.T) {
	const a, b = `{"x":1}`, `{"x":"}{\""}`
	two := func(first, second string) []troupe.Call {
		return []troupe.Call{call(first, "get", a), call(second, "get", b)}
	}
	one := []troupe.Call{call("c1", "get", a)}
	for _, c := range []struct {
		name, stream string
		want         []troupe.Call
	}{
		{"in pieces", piece(0, "c1", "get", "") + piece(0, "", "", `{"x"`) + piece(0, "", "", `:1}`), one},
		{"interleaved", piece(0, "c1", "get", `{"x"`) + piece(1, "c2", "get", b[:7]) + piece(0, "", "", `:1}`) + piece(1, "", "", b[7:]), two("c1", "c2")},
		{"interleaved by id", piece(-1, "c1", "get", `{"x"`) + piece(-1, "c2", "get", b) + piece(-1, "c1", "", `:1}`), two("c1", "c2")},
		{"no index", piece(-1, "c1", "get", "") + piece(-1, "", "", a) + piece(-1, "c2", "get", "") + piece(-1, "", "", b), two("c1", "c2")},
		{"no id", piece(0, "", "get", a) + piece(1, "", "get", b), two("", "")},
		{"no index or id", piece(-1, "", "get", "") + piece(-1, "", "", a) + piece(-1, "", "get", "") + piece(-1, "", "", b), two("", "")},
		{"one index", piece(0, "c1", "get", a) + piece(0, "c2", "get", b), two("c1", "c2")},
		{"one index, no id", piece(0, "", "get", a) + piece(0, "", "get", b), two("", "")},
		{"one id", piece(0, "call_0", "get", a) + piece(1, "call_0", "get", b), two("call_0", "call_0")},
		{"one index and one id", piece(0, "call_0", "get", a) + piece(0, "call_0", "get", b), two("call_0", "call_0")},
		{"odd indexes", piece(1, "c1", "get", a) + piece(900, "c2", "get", b), two("c1", "c2")},
		{"a finish reason after each", piece(0, "c1", "get", a) + finish("tool_calls") + piece(1, "c2", "get", b), two("c1", "c2")},
		{"equal calls without ids", piece(0, "", "get", a) + piece(0, "", "get", a), []troupe.Call{call("", "get", a), call("", "get", a)}},
		{"id and name in each piece", piece(0, "c1", "get", `{"x":`) + piece(0, "c1", "get", `{}`) + piece(0, "c1", "get", `}`) + piece(0, "c1", "get", ""),
			[]troupe.Call{call("c1", "get", `{"x":{}}`)}},
		{"a new id for each piece", piece(0, "c1", "get", `{"x"`) + piece(0, "c2", "get", `:1`) + piece(0, "c3", "", `}`), one},
		{"a new index for each piece", piece(0, "c1", "get", "") + piece(1, "", "", `{"x"`) + piece(2, "", "", `:1}`), one},
		{"the call again", piece(0, "c1", "get", `{"x"`) + piece(0, "", "", `:1}`) + piece(0, "c1", "get", a), one},
		{"the arguments again", piece(0, "c1", "get", `{"x"`) + piece(0, "", "", `:1}`) + piece(0, "", "", a), one},
		{"a placeholder first", piece(0, "c1", "get", "{}") + piece(0, "", "", `{"x"`) + piece(0, "", "", `:1}`), one},
		{"the name last", piece(0, "c1", "", a) + piece(0, "", "get", ""), one},
		{"the name in pieces", piece(0, "c1", "g", "") + piece(0, "", "et", "") + piece(0, "", "", a), one},
		{"an object for arguments", delta(`"tool_calls":[{"id":"c1","function":{"name":"get","arguments":{"x":1}}}]`), one},
		{"empty pieces", piece(0, "c1", "get", a) + delta(`"tool_calls":[{"index":1,"id":"","function":{"name":null}},null],"function_call":null`), one},
		{"function_call", delta(`"function_call":{"name":"get","arguments":""}`) + delta(`"function_call":{"arguments":"{\"x\":1}"}`), []troupe.Call{call("", "get", a)}},
		{"no arguments", piece(0, "", "get", "") + piece(0, "", "put", " ") + piece(0, "", "get", "null") + delta(`"tool_calls":[{"function":{"name":"put","arguments":null}}]`),
			[]troupe.Call{call("", "get", "{}"), call("", "put", "{}"), call("", "get", "{}"), call("", "put", "{}")}},
		{"broken arguments before another call", piece(0, "c1", "get", `{"x`) + piece(0, "c2", "get", b), []troupe.Call{call("c1", "get", `{"x`), call("c2", "get", b)}},
		{"not streamed", event(`{"choices":[{"message":{"tool_calls":[{"function":{"name":"get"}},{"function":{"name":"get"}}]}}]}`),
			[]troupe.Call{call("", "get", "{}"), call("", "get", "{}")}},
	} {
		eachPace(t, c.name, c.stream+finish("stop")+done, func(t *testing.T, model *openai.Model) {
			request := ask()
			request.Tools = []*troupe.Tool{{Name: "get"}, {Name: "put"}}
			reply, _ := generate(t, model, request)
			if diff := cmp.Diff(c.want, reply.Message().Calls); diff != "" {
				t.Errorf("(-want +got):\n%s", diff)
			}
		})
	}
}

func TestArgumentsStreamInPieces(t *testing.T) {
	for name, model := range map[string]*openai.Model{
		"Chat Completions": replaying(piece(0, "c1", "say", "{}") + piece(0, "", "", `{"x":"a`) + piece(0, "", "", `b"}`)),
		"Responses":        responding(itemEvent("added", 0, `"type":"function_call","call_id":"c1","name":"say"`) + deltaEvent("function_call_arguments", 0, `{"x":"a`) + deltaEvent("function_call_arguments", 0, `b"}`)),
	} {
		var pieces []string
		var tool string
		for chunk := range model.Generate(t.Context(), ask()) { // the stream never reaches its end
			if chunk.Call != nil && chunk.Call.Name != "" {
				tool = chunk.Call.Name
			}
			if chunk.Call != nil && chunk.Call.Arguments != "" {
				pieces = append(pieces, tool+chunk.Call.Arguments)
			}
		}
		if diff := cmp.Diff([]string{`say{"x":"a`, `sayb"}`}, pieces); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
}

func TestCutOffCallIsNotCompleted(t *testing.T) {
	reply, _ := generate(t, replaying(piece(0, "c1", "write", `{"path":"a`)+finish("length")+done), ask())
	if got := reply.Message().Calls[0]; string(got.Arguments) != `{"path":"a` || reply.Finish != troupe.FinishLength {
		t.Errorf("got %s, finish %q", got.Arguments, reply.Finish)
	}
	reply, _ = generate(t, replaying(piece(0, "c1", "list", "")+piece(1, "c2", "delete", "")+finish("length")+done), ask())
	if calls := reply.Message().Calls; calls[0].Problem != "" || !strings.Contains(calls[1].Problem, "cut off") {
		t.Errorf("only the last call is cut off, but got %+v", calls)
	}
}

func TestUsage(t *testing.T) {
	for name, c := range map[string]struct {
		chunk string
		want  troupe.Usage
	}{
		"OpenAI": {`{"choices":[],"usage":{"prompt_tokens":9,"completion_tokens":7,"total_tokens":16,"prompt_tokens_details":{"cached_tokens":4,"cache_write_tokens":2},"completion_tokens_details":{"reasoning_tokens":3}}}`,
			troupe.Usage{Input: 9, Output: 7, CacheRead: 4, CacheWrite: 2, Reasoning: 3}},
		"DeepSeek": {`{"usage":{"prompt_tokens":9,"completion_tokens":7,"prompt_cache_hit_tokens":4,"prompt_tokens_details":null}}`, troupe.Usage{Input: 9, Output: 7, CacheRead: 4}},
		"Groq":     {`{"x_groq":{"id":"r","usage":{"prompt_tokens":9,"completion_tokens":7,"total_time":0.1}}}`, troupe.Usage{Input: 9, Output: 7}},
		"Kimi":     {`{"choices":[{"delta":{},"usage":{"prompt_tokens":9,"completion_tokens":7,"cached_tokens":4}}]}`, troupe.Usage{Input: 9, Output: 7, CacheRead: 4}},
		"xAI":      {`{"usage":{"prompt_tokens":9,"completion_tokens":7,"total_tokens":19,"completion_tokens_details":{"reasoning_tokens":3}}}`, troupe.Usage{Input: 9, Output: 10, Reasoning: 3}},
	} {
		reply, _ := generate(t, replaying(say("Hi")+finish("stop")+event(c.chunk)+event(`{"usage":null}`)+done), ask())
		c.want.Model = "m"
		if diff := cmp.Diff(&c.want, reply.Usage); diff != "" {
			t.Errorf("%s (-want +got):\n%s", name, diff)
		}
	}
	if reply, _ := generate(t, replaying(hello), ask()); reply.Usage != nil {
		t.Errorf("usage was made up: %+v", reply.Usage)
	}
}

func TestHeldCallsAreLimited(t *testing.T) {
	var many strings.Builder
	for i := range 129 {
		many.WriteString(piece(i, "", "get", "{}"))
	}
	large := piece(0, "c1", "get", `{"x":"`) + strings.Repeat(piece(0, "", "", strings.Repeat("x", 1<<20)), 16)
	for want, stream := range map[string]string{"more than 128 calls": many.String(), "over 16 MiB": large} {
		if _, err := troupe.Collect(replaying(stream).Generate(t.Context(), ask())); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func TestSilentTruncationIsReported(t *testing.T) {
	const sentence = "The quick brown fox jumps over the lazy dog. " // ten tokens
	for _, c := range []struct {
		name, text string
		read       int
		lost       bool
	}{
		{"8,000 tokens, 2,050 read", strings.Repeat(sentence, 800), 2050, true},
		{"8,000 tokens, 4,096 read", strings.Repeat(sentence, 800), 4096, true},
		{"Chinese, 2,050 read", strings.Repeat("今天的天气非常好我们去公园散步吧。", 800), 2050, true},
		{"all read", strings.Repeat(sentence, 800), 8000, false},
		{"long words", strings.Repeat("international organizations collaborate ", 1000), 3000, false},
		{"rules and padding", strings.Repeat(strings.Repeat("-", 64)+strings.Repeat(" ", 64)+"a\n", 500), 2000, false},
		{"only the uncached tokens counted", strings.Repeat(sentence, 800), 12, false},
	} {
		usage := event(fmt.Sprintf(`{"usage":{"prompt_tokens":%d,"completion_tokens":1}}`, c.read))
		_, notice := generate(t, replaying(say("Hi")+finish("stop")+usage+done), ask(troupe.User(c.text)))
		if reported := strings.Contains(notice, fmt.Sprintf("read only %d tokens", c.read)); reported != c.lost {
			t.Errorf("%s: notice %q", c.name, notice)
		}
	}
}
