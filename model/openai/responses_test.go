package openai_test

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/conformance"
	"github.com/troupe/troupe/model/openai"
)

func responding(stream string) *openai.Model {
	return offline("m", func(*http.Request) io.Reader { return strings.NewReader(stream) }, openai.WithAPI(openai.Responses))
}

func sentToResponses(t testing.TB, request *troupe.Request) string {
	t.Helper()
	var body []byte
	generate(t, offline("m", func(r *http.Request) io.Reader {
		body, _ = io.ReadAll(r.Body)
		return strings.NewReader(completed())
	}, openai.WithAPI(openai.Responses)), request)
	if !json.Valid(body) {
		t.Fatalf("the request is not JSON: %s", body)
	}
	return string(body)
}

func itemEvent(stage string, index int, members string) string {
	return event(fmt.Sprintf(`{"type":"response.output_item.%s","output_index":%d,"item":{%s}}`, stage, index, members))
}

func deltaEvent(kind string, index int, text string) string {
	return event(fmt.Sprintf(`{"type":"response.%s.delta","output_index":%d,"delta":%s}`, kind, index, quote(text)))
}

func completed(items ...string) string {
	return event(`{"type":"response.completed","response":{"status":"completed","output":[` + strings.Join(items, ",") + `]}}`)
}

func messageItem(id, phase, text string) string {
	return `{"type":"message","id":"` + id + `","role":"assistant","status":"completed","phase":"` + phase + `","content":[{"type":"output_text","annotations":[],"text":` + quote(text) + `}]}`
}

const (
	thought  = `{"type":"reasoning","id":"rs_1","summary":[{"type":"summary_text","text":"A"},{"type":"summary_text","text":"B"}],"encrypted_content":"E1"}`
	thought2 = `{"type":"reasoning","id":"rs_2","summary":[],"encrypted_content":"E2"}`
	getItem  = `{"type":"function_call","id":"fc_1","call_id":"c1","name":"get","arguments":"{\"x\":1}"}`
)

func TestResponsesItems(t *testing.T) {
	hi := messageItem("msg_1", "final_answer", "Hi")
	for _, c := range []struct {
		name, stream, want string
		finish             troupe.Finish
	}{
		{name: "only in the last event", stream: completed(thought, hi, getItem), want: `A\n\nB|Hi|get{"x":1}`},
		{name: "not streamed", stream: `{"status":"completed","error":null,"output":[` + thought + "," + hi + `]}`, want: `A\n\nB|Hi|`},
		{name: "an empty last event", stream: itemEvent("done", 0, getItem[1:len(getItem)-1]) + completed(), want: `||get{"x":1}`},
		{name: "lost deltas", stream: deltaEvent("output_text", 0, "H") + deltaEvent("function_call_arguments", 1, `:1}`) + completed(hi, getItem), want: `|Hi|get{"x":1}`},
		{name: "two messages", stream: deltaEvent("output_text", 0, "Hi") + deltaEvent("output_text", 1, "Hi") + completed(hi, hi), want: `|Hi\n\nHi|`},
		{name: "two summaries", want: `A\n\nB||`, stream: deltaEvent("reasoning_summary_text", 0, "A") +
			event(`{"delta":"B","summary_index":1,"type":"response.reasoning_summary_text.delta"}`) + completed(thought)},
		{name: "a hosted tool", stream: deltaEvent("audio", 0, "AAAA") + event(`{"type":"keepalive"}`) + completed(`{"type":"web_search_call"}`, hi), want: `|Hi|`},
		{name: "no arguments", stream: completed(`{"type":"function_call","name":"get","arguments":""}`), want: `||get{}`},
		{name: "a refusal", stream: completed(`{"type":"message","content":[{"type":"refusal","refusal":"No."}]}`), want: `|No.|`, finish: troupe.FinishFiltered},
	} {
		reply, _ := generate(t, responding(c.stream), ask())
		m := reply.Message()
		got := strings.ReplaceAll(m.Reasoning+"|"+m.Text+"|", "\n", `\n`)
		for _, call := range m.Calls {
			got += call.Name + string(call.Arguments) + call.Problem
		}
		if c.finish == "" {
			c.finish = troupe.FinishStop
		}
		if got != c.want || reply.Finish != c.finish {
			t.Errorf("%s: got %s, finish %q", c.name, got, reply.Finish)
		}
	}
}

func TestResponsesItemsGoBackInOrder(t *testing.T) {
	first, second := messageItem("msg_1", "commentary", "One\n\nmoment."), messageItem("msg_2", "final_answer", "So.")
	const result = `{"type":"function_call_output","call_id":"c1","output":"This call has no result."}`
	plainCall := strings.Replace(getItem, `"id":"fc_1",`, "", 1)
	for _, c := range []struct {
		name        string
		items, want []string
		change      func(*troupe.Message)
	}{
		{name: "interleaved", items: []string{thought, first, thought2, second, getItem}, want: []string{thought, first, thought2, second, getItem, result}},
		{name: "reasoning that nothing follows", items: []string{thought, first, thought2}, want: []string{thought, first}},
		{name: "reasoning that is not encrypted", items: []string{`{"type":"reasoning","id":"rs_0"}`, second, getItem},
			want: []string{`{"role":"assistant","phase":"final_answer","content":"So."}`, plainCall, result}},
		{name: "text that middleware changed", items: []string{thought, first}, want: []string{thought, messageItem("msg_1", "commentary", "[hidden]")},
			change: func(m *troupe.Message) { m.Text = "[hidden]" }},
		{name: "texts that no longer part", items: []string{thought, first, second}, want: []string{`{"role":"assistant","content":"[hidden]"}`},
			change: func(m *troupe.Message) { m.Text = "[hidden]" }},
		{name: "a call that is gone", items: []string{thought, second, getItem}, want: []string{`{"role":"assistant","content":"So."}`},
			change: func(m *troupe.Message) { m.Calls = nil }},
		{name: "another model's", items: []string{thought, getItem}, want: []string{plainCall, result},
			change: func(m *troupe.Message) { m.Native.Model = "other" }},
	} {
		t.Run(c.name, func(t *testing.T) {
			reply, _ := generate(t, responding(completed(c.items...)), ask())
			m := reply.Message()
			if c.change != nil {
				c.change(&m)
			}
			wantJSON(t, member(t, sentToResponses(t, ask(m)), "input"), "["+strings.Join(c.want, ",")+"]")
		})
	}
}

func TestResponsesSettings(t *testing.T) {
	request := ask()
	request.Output = schema(t, `{"type":"object","properties":{"a":{"type":"string"}},"required":["a"],"additionalProperties":false}`)
	request.Settings = troupe.Settings{MaxTokens: 1, Reasoning: "low", Stop: []string{"END"},
		Extra: json.RawMessage(`{"text":{"verbosity":"low"},"reasoning":{"summary":null},"store":true}`)}
	wantJSON(t, sentToResponses(t, request), `{"model":"m","stream":true,"store":true,"include":["reasoning.encrypted_content"],"max_output_tokens":16,
		"reasoning":{"effort":"low","summary":null},"input":[{"role":"user","content":"Hi"}],
		"text":{"verbosity":"low","format":{"type":"json_schema","name":"output","strict":true,"schema":`+string(request.Output.JSON())+`}}}`)
}

func TestResponsesStopTextsAreCutHere(t *testing.T) {
	for text, want := range map[string]string{"one ENDless two": "one ", "END": "", "EN EEND": "EN E", "é\nUser: x END": "é", "the EN": "the EN"} {
		for size := 1; size <= len(text); size++ {
			stream := ""
			for piece := range slices.Chunk([]rune(text), size) {
				stream += deltaEvent("output_text", 0, string(piece))
			}
			request := ask()
			request.Stop = []string{"END", "", "\nUser:"}
			if reply, _ := generate(t, responding(stream+completed()), request); reply.Message().Text != want || reply.Finish != troupe.FinishStop {
				t.Errorf("%q in pieces of %d became %q", text, size, reply.Message().Text)
			}
		}
	}
}

func TestResponsesRefusalsAreRemembered(t *testing.T) {
	for member, refusal := range map[string]string{
		`"summary"`:     "Your organization must be verified to generate reasoning summaries.",
		`"include"`:     "Encrypted content is not supported with this model.",
		`"temperature"`: "Unsupported parameter: 'temperature' is not supported with this model.",
	} {
		s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
			if strings.Contains(body, member) {
				answer(400, `{"error":{"message":`+quote(refusal)+`}}`)(w, r, body)
			} else {
				answer(200, completed())(w, r, body)
			}
		})
		model, request := s.model("m", openai.WithAPI(openai.Responses)), ask()
		request.Reasoning, request.Temperature = "high", new(0.2)
		_, notice := generate(t, model, request)
		generate(t, model, request)
		if told := notice != ""; len(s.received()) != 3 || told != (member == `"temperature"`) {
			t.Errorf("%s: %d requests, notice %q", member, len(s.received()), notice)
		}
	}
}

func TestResponsesFailures(t *testing.T) {
	failed := func(code string) string {
		return event(`{"type":"response.failed","response":{"status":"failed","error":{"code":"` + code + `","message":"Oh."}}}`)
	}
	var many []string
	for range 129 {
		many = append(many, getItem)
	}
	for _, c := range []struct {
		stream, want string
		temporary    bool
	}{
		{failed("rate_limit_exceeded"), "rate limit", true},
		{failed("invalid_prompt"), "refused", false},
		{failed("failed_to_download_image"), "refused", false},
		{event(`{"type":"error","code":"insufficient_quota","message":"Oh."}`), "billing", false},
		{event(`{"type":"response.failed"}`), "gave up", true},
		{`{"status":"queued","output":[]}`, "gave up", true},
		{`{"status":"ok"}`, "not a model's reply", false},
		{completed(slices.Repeat([]string{thought2}, 4097)...), "more than 4096 items", false},
		{completed(many...), "more than 128 calls", false},
	} {
		conformance.Equal(t, c.want+" is temporary", failure(t, responding(c.stream), c.want).Temporary, c.temporary)
	}
	if err := failure(t, responding(failed("context_length_exceeded")), "too long"); !errors.Is(err, troupe.ErrContextExceeded) {
		t.Errorf("got %v", err)
	}
}

func FuzzResponsesStream(f *testing.F) {
	f.Add(completed(thought, messageItem("m", "commentary", "Hi"), thought2, getItem))
	f.Add(itemEvent("added", 1, getItem[1:len(getItem)-1]) + deltaEvent("function_call_arguments", 1, "{") + deltaEvent("output_text", 0, "a") + completed())
	f.Fuzz(func(t *testing.T, stream string) {
		reply, err := troupe.Collect(responding(stream).Generate(t.Context(), ask()))
		if err != nil {
			return
		}
		m := reply.Message()
		if reply.Finish == "" || m.Native != nil && !json.Valid(m.Native.Data) {
			t.Errorf("finish %q, native %+v", reply.Finish, m.Native)
		}
		sentToResponses(t, ask(m))
	})
}
