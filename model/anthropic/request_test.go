package anthropic

import (
	"encoding/json"
	"strings"
	"testing"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	c "github.com/troupe/troupe/model/internal/conformance"
)

// What all models have in common is tested in package conformance.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const haiku, opus = "claude-haiku-4-5", "claude-opus-5-5"

var ok = c.Reply{Text: "OK"}

// start serves the newest kind of model, unless the name is haiku.
func start(t *testing.T, name string, script ...c.Reply) (*c.Server, *Model) {
	server := c.Serve(t, c.Anthropic{Adaptive: name != haiku}, script...)
	return server, New(name, WithBaseURL(server.URL), WithAPIKey(c.Key))
}

func TestCacheBreakpoints(t *testing.T) {
	const mark = `,"cache_control":{"type":"ephemeral"}}`
	server, model := start(t, haiku, ok, ok, ok)
	say := troupe.Message{Role: troupe.RoleAssistant, Text: "Yes."}
	request := (&troupe.Request{
		Instruction: []troupe.Section{{Text: "Be brief."}}, Tools: []*troupe.Tool{{Name: "a"}, c.Weather(t)},
		Messages: []troupe.Message{troupe.User("one"), say, troupe.User("two"), say, troupe.User("three")},
	}).WithNote("3 turns left")
	c.Generate(t, model, request)
	c.Contains(t, string(server.Last().Body), `["city"]}`+mark, `"Be brief."`+mark, `"one"}`, `"two"`+mark, `"three"`+mark+`,{"type":"text","text":"3 turns left"}]`)

	request.Summary = true
	c.Generate(t, model, request)
	c.Equal(t, "breakpoints in a request for a summary", strings.Count(server.Last().Member("messages"), mark), 0)

	request.Extra = json.RawMessage(`{"cache_control":{"type":"ephemeral","ttl":"1h"}}`)
	c.Generate(t, model, request)
	c.Equal(t, "breakpoints beside the user's", strings.Count(string(server.Last().Body), "cache_control"), 1)
}

func TestReasoning(t *testing.T) {
	const adaptive = `{"type":"adaptive","display":"summarized"}`
	for _, test := range []struct {
		name, reasoning  string
		maxTokens        int
		thinking, effort string
		refusals         int
	}{
		{haiku, "", 0, "null", "null", 0},
		{haiku, "none", 0, "null", "null", 0},
		{haiku, "minimal", 0, `{"type":"enabled","budget_tokens":1024}`, "null", 0},
		{haiku, "high", 0, `{"type":"enabled","budget_tokens":24000}`, "null", 0},
		{haiku, "high", 4000, `{"type":"enabled","budget_tokens":3000}`, "null", 0},
		{haiku, "high", 1024, "null", "null", 0},
		{opus, "", 0, "null", "null", 0},
		{opus, "minimal", 0, adaptive, `"low"`, 0},
		{opus, "medium", 0, adaptive, `"medium"`, 0},
		{opus, "none", 0, "null", `"low"`, 1},
		{"our-deployment", "high", 0, adaptive, `"high"`, 1},
	} {
		server, model := start(t, test.name, ok, ok)
		request := c.Ask("Hi")
		request.Reasoning, request.MaxTokens = test.reasoning, test.maxTokens
		c.Generate(t, model, request)
		c.Generate(t, model, request)
		what := test.name + " at " + test.reasoning
		c.Equal(t, what, server.Last().Member("thinking")+server.Last().Member("output_config", "effort"), test.thinking+test.effort)
		c.Equal(t, what+": refusals", len(server.Rejections()), test.refusals)
	}
}

func TestSampling(t *testing.T) {
	for _, test := range []struct {
		name, reasoning, want string
		refusals              int
	}{{haiku, "", "0 null", 1}, {haiku, "low", "null null", 0}, {opus, "", "null null", 1}} {
		server, model := start(t, test.name, ok, ok)
		request, notices := c.Ask("Hi"), ""
		request.Temperature, request.TopP, request.Reasoning = new(0.0), new(0.9), test.reasoning
		for range 2 {
			for chunk := range model.Generate(t.Context(), request) {
				notices += chunk.Notice
			}
		}
		c.Equal(t, "temperature and top_p", server.Last().Member("temperature")+" "+server.Last().Member("top_p"), test.want)
		c.Equal(t, "refusals", len(server.Rejections()), test.refusals)
		c.Equal(t, "notices", strings.Count(notices, "refused a setting"), test.refusals)
	}
}

func TestWrongSettingsAreReported(t *testing.T) {
	for want, settings := range map[string]troupe.Settings{
		"range: 0..1":          {Temperature: new(1.5)},
		`reasoning is "lots"`:  {Reasoning: "lots"},
		"is not a JSON object": {Extra: json.RawMessage(`[1]`)},
	} {
		server, model := start(t, haiku)
		request := c.Ask("Hi")
		request.Settings = settings
		c.Contains(t, c.Fail(t, model, request).Message, want)
		server.Rejections()
	}
}

func TestExtra(t *testing.T) {
	server, model := start(t, opus, ok)
	request := c.Ask("Hi")
	request.Output, request.Stop = c.Weather(t).Parameters, []string{"END"}
	request.Extra = json.RawMessage(`{"top_k":5,"max_tokens":9,"stop_sequences":null,"output_config":{"effort":"max"}}`)
	c.Generate(t, model, request)
	c.Contains(t, string(server.Last().Body), `"top_k":5`, `"max_tokens":9,`, `"effort":"max"`, `"format":{"type":"json_schema"`)
	c.Equal(t, "the stop sequences", server.Last().Settings.Stop, nil)
}

func TestAForcedCallThatIsRefusedIsAskedFor(t *testing.T) {
	chat, call := c.Reply{Text: "Nice day.", Usage: troupe.Usage{Input: 10}}, c.AskWeather("Oslo")
	call.Usage.Input = 20
	for _, test := range []struct {
		name, reasoning string
		refusals        int
	}{{"our-deployment", "", 1}, {opus, "", 0}, {haiku, "low", 0}} {
		server, model := start(t, test.name, chat, call, chat, chat, chat)
		request := c.Ask("Hi")
		request.Tools, request.ToolChoice = []*troupe.Tool{c.Weather(t)}, troupe.ToolChoice{Required: true, Name: "weather"}
		request.Reasoning = test.reasoning
		reply := c.Generate(t, model, request)
		if m := reply.Message(); m.Text != "" || len(m.Calls) != 1 || reply.Usage.Input != 30 {
			t.Errorf("%s: got %+v, %+v", test.name, m, reply.Usage)
		}
		c.Contains(t, server.Last().Text(), "discarded", "a call to weather")

		c.Equal(t, "the reply of a model that will not call", c.Generate(t, model, request).Message().Text, "Nice day.")
		c.Equal(t, "requests", len(server.Requests()), 5)
		c.Equal(t, "refusals", len(server.Rejections()), test.refusals)
	}
}

func TestIllegalParameterNamesAreMappedBack(t *testing.T) {
	call := c.Reply{Calls: []troupe.Call{{Name: "list", Arguments: json.RawMessage(`{"_top":3,"filter_id_":"a"}`)}}}
	server, model := start(t, haiku, call, ok)
	list := c.Echo(t, "list", `{"type":"object","properties":{"$top":{"type":"integer"},"filter[id]":{"type":"string"}},"required":["$top"]}`)
	c.Send(t, troupe.NewRunner(&troupe.Assistant{Model: model, Tools: []*troupe.Tool{list}}), troupe.User("List."))
	c.Equal(t, "what the tool got", server.Last().Results()[0].Text, `{"$top":3,"filter[id]":"a"}`)
	c.Equal(t, "what the model sees", server.Last().Messages[1].Calls[0].Arguments, call.Calls[0].Arguments)
}

func TestARefusedFormIsMended(t *testing.T) {
	for refusal, want := range map[string]string{
		"Schema is too complex for compilation.":                                  "fits this JSON Schema",
		"max_tokens: 32000 > 8192, which is the maximum allowed number of tokens": `"max_tokens":4096`,
		"messages.0.content.0.cache_control: Extra inputs are not permitted":      `"text":"New"},`,
	} {
		server, model := start(t, haiku, c.Refuse(refusal), ok)
		c.Generate(t, model, &troupe.Request{Output: c.Weather(t).Parameters, Messages: []troupe.Message{
			troupe.User("Old", c.PNG()), {Role: troupe.RoleAssistant, Text: "Yes."}, troupe.User("New", c.PDF()),
		}})
		c.Contains(t, string(server.Last().Body), want, `"type":"document"`)
	}
}

func TestAPictureIsSentAsWhatItIs(t *testing.T) {
	server, model := start(t, haiku, ok)
	c.Generate(t, model, c.Ask("", troupe.Part{MediaType: "image/jpg", Data: c.PNG().Data},
		troupe.Part{MediaType: "IMAGE/PNG", URL: "data:image/png;base64,iVBORw0KGgoA+/8="}, troupe.Part{MediaType: "image/bmp", Data: []byte("BM....")}))
	c.Equal(t, "the files", server.Last().Files(), []troupe.Part{c.PNG(), c.PNG()})
	c.Contains(t, server.Last().Text(), "(image/bmp) cannot be shown")
}
