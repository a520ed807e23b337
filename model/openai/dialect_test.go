package openai_test

import (
	"encoding/json"
	"net/http"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

func TestRefusedRequestIsRewritten(t *testing.T) {
	with := func(change func(*troupe.Request)) *troupe.Request {
		request := twoCalls()
		request.Tools = []*troupe.Tool{{Name: "get", Parameters: schema(t, `{"properties":{"x":{"type":"string","maxLength":65536}}}`)}, {Name: "put"}}
		change(request)
		return request
	}
	native := func(data string) *troupe.Request {
		return with(func(r *troupe.Request) {
			r.Messages[1].Native = &troupe.Native{Provider: "openai-chat", Model: "m", Data: json.RawMessage(data)}
		})
	}
	plain := with(func(*troupe.Request) {})
	forced := with(func(r *troupe.Request) { r.ToolChoice = troupe.ToolChoice{Required: true, Name: "put"} })
	for _, c := range []struct {
		name    string
		request *troupe.Request
		status  int
		refusal string
		// The server refuses a body that has forbidden or lacks needed.
		forbidden, needed string
		tries             int
		remembered        bool
	}{
		{"a deployment of GPT-5", with(func(r *troupe.Request) { r.MaxTokens = 9 }), 400,
			"Unsupported parameter: 'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.", `"max_tokens"`, `"max_completion_tokens":9`, 2, true},
		{"no temperature", with(func(r *troupe.Request) { r.Temperature = new(0.2) }), 400,
			"Unsupported value: 'temperature' does not support 0.2 with this model.", "temperature", "", 2, true},
		{"no stream options", plain, 400, "Unrecognized request argument supplied: stream_options", "stream_options", "", 2, true},
		{"Mistral's ids", plain, 400, "Tool call id was c1 but must be a-z, A-Z, 0-9, with a length of 9.", `"c1"`, "", 2, true},
		{"Mistral's order", twoCalls(troupe.User("Stop")), 400, "Unexpected role 'user' after role 'tool'", `"two"},{"role":"user"`, "Stop", 2, true},
		{"Llama 3's template", plain, 500, "Jinja Exception: This model only supports single tool-calls at once!", `}},{"id"`, `"id":"c2"`, 2, true},
		{"DeepSeek's reasoning", plain, 400, "Missing `reasoning_content` field in the assistant message at message index 1.", "", `"reasoning_content":""`, 2, true},
		{"Groq's reasoning", native(`{"field":"reasoning"}`), 400, "'messages.1' : property 'reasoning' is unsupported", `"reasoning"`, "", 2, true},
		{"Gemini's signature", plain, 400, "Function call is missing a thought_signature in functionCall parts.", "", "skip_thought_signature_validator", 2, true},
		{"a grammar that is too large", plain, 400, "Failed to initialize samplers: failed to parse grammar", "65536", `"x":{"type":"string"}`, 2, true},
		{"LM Studio's choice", forced, 400, "Invalid tool_choice type: 'object'. Supported string values: none, auto, required", `"get","parameters"`, `"tool_choice":"required"`, 2, true},
		{"no forced call", forced, 400, "Thinking may not be enabled when tool_choice forces tool use.", "tool_choice", `"put","parameters"`, 2, false},
		{"a stale signature", native(`{"details":[{"signature":"S"}]}`), 400, "Invalid `signature` in `thinking` block", "reasoning_details", "", 2, true},
		{"no structured output", with(func(r *troupe.Request) { r.Output = schema(t, `{"required":["sum"]}`) }), 400,
			"This response_format type is unavailable now", "response_format", `[\"sum\"]`, 2, false},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
				if c.forbidden != "" && strings.Contains(body, c.forbidden) || !strings.Contains(body, c.needed) {
					answer(c.status, `{"error":{"message":`+quote(c.refusal)+`}}`)(w, r, body)
				} else {
					answer(200, hello)(w, r, body)
				}
			})
			model := s.model("m")
			generate(t, model, c.request)
			if tries := len(s.received()); tries != c.tries {
				t.Errorf("%d tries, want %d", tries, c.tries)
			}
			generate(t, model, c.request)
			if remembered := len(s.received()) == c.tries+1; remembered != c.remembered {
				t.Errorf("remembered is %v", remembered)
			}
		})
	}
}

func TestLlamaCppIsForcedByOfferingOneTool(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request, body string) {
		w.Header().Set("Server", "llama.cpp")
		answer(200, hello)(w, r, body)
	})
	request := ask()
	request.Tools, request.ToolChoice = []*troupe.Tool{{Name: "get"}, {Name: "put"}}, troupe.ToolChoice{Required: true, Name: "put"}
	model := s.model("m")
	generate(t, model, request)
	generate(t, model, request)
	if bodies := s.received(); len(bodies) != 3 || member(t, bodies[1], "tool_choice") != `"required"` || strings.Contains(bodies[1], `"get"`) {
		t.Errorf("got %q", bodies)
	}
}

func TestRewriteThatDoesNotHelpIsForgotten(t *testing.T) {
	s := serve(t, answer(400, `{"error":"bad stream_options, image and tool_choice"}`))
	model := s.model("m")
	for range 2 {
		if _, err := troupe.Collect(model.Generate(t.Context(), ask())); err == nil {
			t.Fatal("no error")
		}
	}
	if bodies := s.received(); len(bodies) != 4 || bodies[0] == bodies[1] || bodies[0] != bodies[2] {
		t.Errorf("want two different tries for each call, got %q", bodies)
	}
}
