package gemini

import (
	"encoding/json"
	"testing"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	c "github.com/troupe/troupe/model/internal/conformance"
)

// What all models have in common is tested in package conformance.
func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

const flash = "gemini-3.8-flash"

var ok = c.Reply{Text: "OK"}

func start(t *testing.T, name string, wire c.Gemini, script ...c.Reply) (*c.Server, *Model) {
	server := c.Serve(t, wire, script...)
	return server, New(name, WithBaseURL(server.URL), WithAPIKey(c.Key))
}

func TestReasoning(t *testing.T) {
	for _, test := range []struct {
		name            string
		wire            c.Gemini
		reasoning, want string
		refusals        int
	}{
		{flash, c.Gemini{}, "", `null`, 0},
		{flash, c.Gemini{}, "none", `{"thinkingLevel":"MINIMAL"}`, 0},
		{flash, c.Gemini{}, "medium", `{"thinkingLevel":"MEDIUM","includeThoughts":true}`, 0},
		{"gemini-3.1-pro-preview", c.Gemini{AlwaysThinks: true}, "minimal", `{"thinkingLevel":"LOW","includeThoughts":true}`, 1},
		{"gemini-2.5-flash", c.Gemini{Budget: true}, "none", `{"thinkingBudget":0}`, 0},
		{"gemini-2.5-pro", c.Gemini{Budget: true, AlwaysThinks: true}, "none", `{"thinkingBudget":128}`, 1},
		{"gemini-flash-latest", c.Gemini{Budget: true}, "high", `{"thinkingBudget":24576,"includeThoughts":true}`, 1},
	} {
		server, model := start(t, test.name, test.wire, ok, ok)
		request := c.Ask("Hi")
		request.Reasoning = test.reasoning
		c.Generate(t, model, request)
		c.Generate(t, model, request)
		c.Equal(t, test.name, server.Last().Member("generationConfig", "thinkingConfig"), test.want)
		c.Equal(t, test.name+": refusals", len(server.Rejections()), test.refusals)
	}
}

func TestExtraJoinsTheGenerationConfig(t *testing.T) {
	server, model := start(t, flash, c.Gemini{}, ok)
	request := c.Ask("Hi")
	request.Temperature, request.TopP = new(0.0), new(0.5)
	request.Extra = json.RawMessage(`{"generationConfig":{"topK":3},"safetySettings":[]}`)
	c.Generate(t, model, request)
	c.Contains(t, string(server.Last().Body), `"generationConfig":{"temperature":0,"topP":0.5,"topK":3}`, `"safetySettings":[]`)
}

func TestOnlyTheFirstOfForeignCallsGetsThePlaceholder(t *testing.T) {
	_, other := start(t, "gemini-2.5-flash", c.Gemini{Budget: true}, c.AskWeather("Oslo", "Rome"))
	server, model := start(t, flash, c.Gemini{}, ok)
	request := c.Ask("Hi")
	request.Messages = append(request.Messages, c.Generate(t, other, request).Message())
	c.Generate(t, model, request)
	c.Contains(t, string(server.Last().Body), `"Oslo"}},"thoughtSignature":"skip_thought_signature_validator"}`, `"Rome"}}}]`)
}

func TestASignatureOnAnEmptyLastPartGoesBackOnTheText(t *testing.T) {
	server, model := start(t, flash, c.Gemini{}, c.Reply{Reasoning: "Hm.", Text: "Yes."}, ok)
	runner := troupe.NewRunner(&troupe.Assistant{Model: model})
	c.Send(t, runner, troupe.User("Hi"))
	c.Send(t, runner, troupe.User("Sure?"))
	c.Contains(t, string(server.Last().Body), `"model","parts":[{"text":"Yes.","thoughtSignature":"`)
}

func TestNamesThatTheAPIRefusesAreMappedBack(t *testing.T) {
	arguments := json.RawMessage(`{"_top":1}`)
	server, model := start(t, flash, c.Gemini{}, c.Reply{Calls: []troupe.Call{{Name: "_2fa", Arguments: arguments}, {Name: "__2fa", Arguments: arguments}}}, ok)
	tools := []*troupe.Tool{c.Echo(t, "2fa", `{"properties":{"$top":{}}}`), c.Echo(t, "_2fa", `{"properties":{"_top":{}}}`)}
	c.Send(t, troupe.NewRunner(&troupe.Assistant{Model: model, Tools: tools}), troupe.User("Hi"))
	results := server.Last().Results()
	c.Equal(t, "the results", results[0].Text+results[1].Text, `{"$top":1}{"_top":1}`)
}

func TestARefusedFormIsMended(t *testing.T) {
	for refusal, want := range map[string]string{
		"The specified schema produces a constraint that has too many states for serving.": `"responseMimeType":"application/json"}`,
		"Function calling with a response mime type: 'application/json' is unsupported":    "fits this JSON Schema",
		"Developer instruction is not enabled for models/gemma-3-27b-it":                   `[{"text":"Be brief."},{"text":"Old"}`,
		"Thinking is not enabled for this model":                                           `"generationConfig":{"response`,
	} {
		server, model := start(t, flash, c.Gemini{}, c.Refuse(refusal), ok)
		c.Generate(t, model, &troupe.Request{
			Instruction: []troupe.Section{{Text: "Be brief."}}, Settings: troupe.Settings{Reasoning: "low"},
			Tools: []*troupe.Tool{c.Weather(t)}, Output: c.Weather(t).Parameters,
			Messages: []troupe.Message{troupe.User("Old", c.PNG()), {Role: troupe.RoleAssistant, Text: "Yes."}, troupe.User("New", c.PDF())},
		})
		c.Contains(t, string(server.Last().Body), want, `"mimeType":"application/pdf"`)
	}
}

func TestAddressAndKey(t *testing.T) {
	const method = ":streamGenerateContent?alt=sse "
	for _, test := range []struct{ name, base, google, gemini, want string }{
		{"m", "", "", "b", "https://generativelanguage.googleapis.com/v1beta/models/m" + method + "b"},
		{"models/m", "http://proxy.test/v1/", "a", "b", "http://proxy.test/v1/models/m" + method + "a"},
		{"m?key=#", "http://proxy.test/video", "", "", "http://proxy.test/video/v1beta/models/m%3Fkey=%23" + method},
	} {
		t.Setenv("GOOGLE_GEMINI_BASE_URL", test.base)
		t.Setenv("GOOGLE_API_KEY", test.google)
		t.Setenv("GEMINI_API_KEY", test.gemini)
		canned := &c.Canned{Body: `{"candidates":[{"finishReason":"STOP"}]}`}
		c.Generate(t, New(test.name, WithHTTPClient(canned.Client())), c.Ask("Hi"))
		c.Equal(t, "the request", canned.Last.URL.String()+" "+canned.Last.Header.Get("X-Goog-Api-Key"), test.want)
	}
}

func TestContextWindow(t *testing.T) {
	for name, want := range map[string]int{flash: 1 << 20, "gemini-pro-latest": 1 << 20, "gemini-4-argon": 1 << 20, "models/gemini-4-neon": 1 << 20, "gemma-3-27b-it": 131_072, "tunedModels/gemini-pro-copy": 0} {
		c.Equal(t, name, New(name).ContextWindow(), want)
	}
}
