package openai_test

import (
	"encoding/json"
	"math"
	"regexp"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

var (
	picture = troupe.Part{MediaType: "image/png", Name: "a.png", Data: []byte("PNG")}
	pdf     = troupe.Part{MediaType: "application/pdf", Name: "a.pdf", Data: []byte("PDF")}
)

const pictureJSON = `{"type":"image_url","image_url":{"url":"data:image/png;base64,UE5H"}}`

func callJSON(id, name, arguments string) string {
	return `{"id":"` + id + `","type":"function","function":{"name":"` + name + `","arguments":` + quote(arguments) + `}}`
}

// twoCalls is a history that ends with the results of two calls.
func twoCalls(more ...troupe.Message) *troupe.Request {
	return ask(append([]troupe.Message{
		troupe.User("Hi"), assistant("Looking.", call("c1", "get", `{"x":1}`), call("c2", "put", `{}`)),
		result("c1", "get", "one"), result("c2", "put", "two"),
	}, more...)...)
}

func TestPlainRequestSetsNothingElse(t *testing.T) {
	request := ask()
	request.ToolChoice.None = true // servers refuse a choice without tools
	wantJSON(t, sent(t, "m", request),
		`{"model":"m","stream":true,"stream_options":{"include_usage":true},"messages":[{"role":"user","content":"Hi"}]}`)
}

func TestMessages(t *testing.T) {
	failed := result("c1", "get", "no such file")
	failed.Error = true
	for _, c := range []struct {
		name, model string
		request     *troupe.Request
		want        string
	}{
		{"one system message", "m", &troupe.Request{Instruction: []troupe.Section{{Text: "Be brief."}, {}, {Text: "So far: \"x\""}}, Messages: ask().Messages},
			`{"role":"system","content":"Be brief.\n\nSo far: \"x\""},{"role":"user","content":"Hi"}`},
		{"roles alternate", "gemma3", ask(troupe.User("a"), assistant(""), troupe.User("b"), assistant("c"), assistant("d"), troupe.User("e"), troupe.User("f")),
			`{"role":"user","content":"a\n\nb"},{"role":"assistant","content":"c\n\nd"},{"role":"user","content":"e\n\nf"}`},
		{"speakers have no illegal name", "m", ask(troupe.Message{Role: troupe.RoleUser, Agent: "客服", Text: "a"}, troupe.Message{Role: troupe.RoleAssistant, Agent: "Order Inquiry", Text: "b"}),
			`{"role":"user","content":"a"},{"role":"assistant","content":"b"}`},
		{"a broken call is mended", "m", ask(assistant("", call("c1", "files.read", "{")), failed),
			`{"role":"assistant","content":null,"tool_calls":[` + callJSON("c1", "files_read", "{}") + `]},
			{"role":"tool","tool_call_id":"c1","content":"Error: no such file"}`},
		{"results are put in order, and none is missing", "m", ask(assistant("", call("c1", "get", "{}"), call("c2", "get", "{}")), result("c2", "get", "two")),
			`{"role":"assistant","content":null,"tool_calls":[` + callJSON("c1", "get", "{}") + `,` + callJSON("c2", "get", "{}") + `]},
			{"role":"tool","tool_call_id":"c1","content":"This call has no result."},{"role":"tool","tool_call_id":"c2","content":"two"}`},
		{"Llama 3 has one call a message", "meta-llama/Llama-3.1-8B-Instruct", twoCalls(),
			`{"role":"user","content":"Hi"},
			{"role":"assistant","content":"Looking.","tool_calls":[` + callJSON("c1", "get", `{"x":1}`) + `]},{"role":"tool","tool_call_id":"c1","content":"one"},
			{"role":"assistant","content":null,"tool_calls":[` + callJSON("c2", "put", `{}`) + `]},{"role":"tool","tool_call_id":"c2","content":"two"}`},
		{"Kimi's ids count through the history", "moonshotai/Kimi-K2-Instruct",
			ask(assistant("", call("c1", "get", "{}")), result("c1", "get", "one"), assistant("", call("c2", "put", "{}")), result("c2", "put", "two")),
			`{"role":"assistant","content":null,"tool_calls":[` + callJSON("functions.get:0", "get", "{}") + `]},{"role":"tool","tool_call_id":"functions.get:0","name":"get","content":"one"},
			{"role":"assistant","content":null,"tool_calls":[` + callJSON("functions.put:1", "put", "{}") + `]},{"role":"tool","tool_call_id":"functions.put:1","name":"put","content":"two"}`},
		{"Mistral has no user after a tool", "devstral-small", ask(assistant("", call("a1b2c3d4e", "get", "{}")), result("a1b2c3d4e", "get", "one"), troupe.User("Stop")),
			`{"role":"assistant","content":null,"tool_calls":[` + callJSON("a1b2c3d4e", "get", "{}") + `]},{"role":"tool","tool_call_id":"a1b2c3d4e","name":"get","content":"one"},
			{"role":"assistant","content":"I have the results."},{"role":"user","content":"Stop"}`},
		{"attachments", "m", ask(troupe.User("See", picture, troupe.Part{Text: "and"}, troupe.Part{MediaType: "image/jpeg", URL: "https://example.com/b.jpg"}, pdf,
			troupe.Part{MediaType: "audio/mpeg", Data: []byte("MP3")}), troupe.User("Well?")),
			`{"role":"user","content":[{"type":"text","text":"See"},` + pictureJSON + `,{"type":"text","text":"and"},
			{"type":"image_url","image_url":{"url":"https://example.com/b.jpg"}},
			{"type":"file","file":{"filename":"a.pdf","file_data":"data:application/pdf;base64,UERG"}},
			{"type":"input_audio","input_audio":{"format":"mp3","data":"TVAz"}},{"type":"text","text":"Well?"}]}`},
		{"text files are text, and others are named", "m", ask(troupe.User("",
			troupe.Part{MediaType: "application/json", Name: "a.json", Data: []byte("\ufeff[1]")},
			troupe.Part{MediaType: "text/csv", Name: "b.csv", Data: []byte("\xff\xfea\x00,\x00b\x00")},
			troupe.Part{MediaType: "application/zip", Name: "c.zip", Data: []byte("PK\x00")})),
			`{"role":"user","content":"[The file a.json (application/json) reads:]\n\n[1]\n\n[The file b.csv (text/csv) reads:]\n\na,b\n\n[The file c.zip (application/zip) cannot be shown to you]"}`},
		{"a tool's image follows all results", "m",
			ask(assistant("", call("c1", "get", "{}"), call("c2", "put", "{}")), result("c1", "get", "one", picture), result("c2", "put", "two"), troupe.User("Well?")),
			`{"role":"assistant","content":null,"tool_calls":[` + callJSON("c1", "get", "{}") + `,` + callJSON("c2", "put", "{}") + `]},
			{"role":"tool","tool_call_id":"c1","content":"one\n\n[The file a.png (image/png) follows in the user's next message]"},
			{"role":"tool","tool_call_id":"c2","content":"two"},
			{"role":"user","content":[{"type":"text","text":"The tool get returned:"},` + pictureJSON + `,{"type":"text","text":"Well?"}]}`},
	} {
		t.Run(c.name, func(t *testing.T) {
			wantJSON(t, member(t, sent(t, c.model, c.request), "messages"), "["+c.want+"]")
		})
	}
}

func TestIDsAreLegalDistinctAndPaired(t *testing.T) {
	long := strings.Repeat("x", 60)
	var calls []troupe.Call
	var results []troupe.Message
	for _, id := range []string{"call_0", "call_1", "call-0", "", "", long + "a", long + "b"} {
		calls, results = append(calls, call(id, "get", "{}")), append(results, result(id, "get", ""))
	}
	request := ask(append([]troupe.Message{assistant("", calls...)}, results...)...)
	for model, legal := range map[string]string{"mistral-large-latest": `^[a-zA-Z0-9]{9}$`, "gpt-5": `^.{1,40}$`} {
		var messages []struct {
			Calls []struct{ ID string } `json:"tool_calls"`
			ID    string                `json:"tool_call_id"`
		}
		if err := json.Unmarshal([]byte(member(t, sent(t, model, request), "messages")), &messages); err != nil {
			t.Fatal(err)
		}
		seen := map[string]bool{}
		for i := range calls {
			id := messages[0].Calls[i].ID
			if seen[id] || !regexp.MustCompile(legal).MatchString(id) || messages[i+1].ID != id {
				t.Errorf("%s: call %d has the id %q, and its result %q", model, i, id, messages[i+1].ID)
			}
			seen[id] = true
		}
	}
}

func TestEachRequestExtendsTheOneBefore(t *testing.T) {
	history := twoCalls(assistant("Done."), troupe.User("More"), assistant("", call("c3", "get", "{}")), result("c3", "get", "", picture)).Messages
	for _, model := range []string{"gpt-5", "mistral", "kimi-k2", "llama3", "deepseek-reasoner", "gemini-3-pro"} {
		before := ""
		for _, end := range []int{1, 4, 6, 8} {
			body := sent(t, model, &troupe.Request{Messages: history[:end], Tools: []*troupe.Tool{{Name: "get"}}})
			if !strings.HasPrefix(body, before) {
				t.Errorf("%s: %s\ndoes not start with %s", model, body, before)
			}
			before = strings.TrimSuffix(body, "]}")
		}
	}
}

func TestOutputLimit(t *testing.T) {
	request := ask()
	request.MaxTokens = 50
	for model, want := range map[string]string{
		"gpt-5-mini": "max_completion_tokens", "openai/o3": "max_completion_tokens",
		"gpt-oss:20b": "max_tokens", "olmo2": "max_tokens", "deepseek-chat": "max_tokens",
	} {
		if body := sent(t, model, request); member(t, body, want) != "50" || strings.Count(body, `"max_`) != 1 {
			t.Errorf("%s wants only %s, got %s", model, want, body)
		}
	}
}

func TestSchemasAreReshaped(t *testing.T) {
	for given, want := range map[string]string{
		`{"anyOf":[{"properties":{"k":{"const":1}}},{"properties":{"k":{"const":2},"a":{}}}],"properties":{"$top":{}},"required":["$top"]}`: `{"type":"object",
			"properties":{"$top":{},"k":{"anyOf":[{"const":1},{"const":2}]},"a":{}},"required":["$top"]}`,
		`{"type":"object","properties":{"items":{"type":"array","items":[{"minimum":1,"exclusiveMinimum":true}]}}}`: `{"type":"object",
			"properties":{"items":{"type":"array","items":{},"prefixItems":[{"exclusiveMinimum":1}]}}}`,
	} {
		request := ask()
		request.Tools = []*troupe.Tool{{Name: "f", Parameters: schema(t, given)}}
		wantJSON(t, member(t, sent(t, "m", request), "tools"), `[{"type":"function","function":{"name":"f","parameters":`+want+`}}]`)
	}
	request := ask()
	request.Output = schema(t, `{"anyOf":[{"type":"string"},{"properties":{"a":{}}}]}`)
	if body := sent(t, "m", request); !strings.Contains(body, `"schema":{"anyOf":[{"type":"string"},`) {
		t.Errorf("an answer that need not be an object was made one: %s", body)
	}
}

func TestExtraReplacesMembers(t *testing.T) {
	request := ask()
	request.Temperature = new(1.0)
	request.Extra = json.RawMessage(`{"temperature": 0.5, "stream": false, "seed": 12345678901234567890, "a\"b": null}`)
	want := `{"model":"m","temperature":0.5,"stream":false,"seed":12345678901234567890,"a\"b":null,"messages":[{"role":"user","content":"Hi"}]}`
	if got := sent(t, "m", request); got != want {
		t.Errorf("got %s", got)
	}
}

func TestBadSettingsSendNothing(t *testing.T) {
	s := serve(t, answer(200, hello))
	for want, settings := range map[string]troupe.Settings{
		"extra is not":   {Extra: json.RawMessage(`[1]`)},
		"a JSON object":  {Extra: json.RawMessage(`{"a":1},"model":"x"`)},
		"temperature or": {Temperature: new(math.NaN())},
	} {
		_, err := troupe.Collect(s.model("m").Generate(t.Context(), &troupe.Request{Settings: settings}))
		if err == nil || !strings.Contains(err.Error(), want) || len(s.received()) > 0 {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzRequestIsJSON(f *testing.F) {
	f.Add("mistral", "a\"\\\xff\n", []byte{0, 1, 10, 2, 6, 4, 5, 9, 3})
	f.Add("llama3 deepseek", "", []byte{2, 9, 9, 6, 1, 1, 4})
	f.Add("kimi", `{"field":"reasoning","details":[1],"calls":[{}]}`, []byte{9, 2, 13, 6})
	f.Add("m", `[{"type":"reasoning"},{"type":"message","size":1,"id":"a"},{"type":"function_call"},{"type":"function_call"}]`, []byte{9, 2, 1})
	f.Fuzz(func(t *testing.T, model, text string, shapes []byte) {
		request := &troupe.Request{Instruction: []troupe.Section{{Text: text}}, Tools: []*troupe.Tool{{Name: text, Description: text}}}
		for _, shape := range shapes {
			m := troupe.Message{CallID: text, Name: text, Reasoning: text, Error: shape&16 != 0}
			m.Role = []troupe.Role{troupe.RoleUser, troupe.RoleAssistant, troupe.RoleTool, ""}[shape&3]
			m.Native = &troupe.Native{Provider: "openai-chat", Model: model, Data: json.RawMessage(text)}
			if shape&4 != 0 {
				m.Parts = []troupe.Part{{MediaType: "image/" + text, URL: text}, {MediaType: text, Name: text, Data: []byte(text)}}
			}
			if shape&8 != 0 {
				m.Calls = []troupe.Call{call(text, text, text), call("", "", "")}
			}
			if shape&32 == 0 {
				m.Text = text
			}
			request.Messages = append(request.Messages, m)
		}
		sent(t, model, request)
		for _, m := range request.Messages {
			m.Native.Provider, m.Native.Model = "openai-responses", "m"
		}
		sentToResponses(t, request)
	})
}
