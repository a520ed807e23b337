package workspace_test

import (
	"cmp"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace"
)

const apiKey = "key-for-the-test"

// apis holds, for each API, the end of its path, the header for the key, and a reply of any text.
var apis = map[string]struct{ path, keyHeader, reply string }{
	"openai": {"/chat/completions", "Authorization", `data: {"choices":[{"delta":{"content":%q},"finish_reason":"stop"}]}`},
	"responses": {"/responses", "Authorization", `data: {"type":"response.output_text.delta","delta":%q}` + "\n\n" +
		`data: {"type":"response.completed","response":{"status":"completed"}}`},
	"anthropic": {"/v1/messages", "X-Api-Key", `data: {"type":"content_block_start","index":0,"content_block":{"type":"text","text":%q}}` + "\n\n" +
		`data: {"type":"message_delta","delta":{"stop_reason":"end_turn"}}` + "\n\n" + `data: {"type":"message_stop"}`},
	"gemini": {":streamGenerateContent", "X-Goog-Api-Key", `data: {"candidates":[{"content":{"parts":[{"text":%q}]},"finishReason":"STOP"}]}`},
}

// A providerServer answers in one API, and only with the right key.
type providerServer struct {
	URL      string
	last     atomic.Value // the path, the X-Team header and the body
	rejected atomic.Int32
}

func serveProvider(t *testing.T, name, text string) *providerServer {
	api, s := apis[name], &providerServer{}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		s.last.Store(fmt.Sprintf("%s team=%s %s", r.URL.Path, r.Header.Get("X-Team"), body))
		switch {
		case !strings.HasSuffix(r.URL.Path, api.path):
			http.NotFound(w, r)
		case !strings.HasSuffix(cmp.Or(r.Header.Get(api.keyHeader), r.Header.Get("Authorization")), apiKey):
			s.rejected.Add(1)
			w.WriteHeader(http.StatusUnauthorized)
		default:
			w.Header().Set("Content-Type", "text/event-stream")
			fmt.Fprintf(w, api.reply+"\n\n", text)
		}
	}))
	t.Cleanup(server.Close)
	s.URL = server.URL
	return s
}

func TestANewProviderSpeaksEachAPI(t *testing.T) {
	for api, speaks := range map[string]string{"": "openai", "Responses": "responses", "anthropic": "anthropic", "gemini": "gemini"} {
		t.Run(api, func(t *testing.T) {
			server := serveProvider(t, speaks, "Hello.")
			t.Setenv("ACME_KEY", apiKey)
			write(t, files{"troupe.yaml": fmt.Sprintf("providers:\n  Acme:\n    api: %s\n    base_url: %s\n    apiKey: ${ACME_KEY}\n    headers: {X-Team: blue}", api, server.URL)})
			ws := open(t, workspace.Options{Model: "ACME/big"})
			wantProblems(t, ws)
			equal(t, mustTurn(t, ws)[troupe.EventMessage].Text, "Hello.")
			equal(t, ws.Agents()[0].Model, "acme/big")
			sent := fmt.Sprint(server.last.Load())
			if !strings.Contains(sent, " team=blue ") || !strings.Contains(sent, `"model":"big"`) && !strings.Contains(sent, "/models/big:") {
				t.Errorf("the request lacks the header or the model: %s", sent)
			}
		})
	}
}

func TestAChangedAddressDoesNotInheritTheKey(t *testing.T) {
	for name, c := range map[string]struct{ address, key string }{
		"openai":    {"OPENAI_BASE_URL", "OPENAI_API_KEY"},
		"anthropic": {"ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN"},
		"gemini":    {"GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"},
	} {
		t.Run(name, func(t *testing.T) {
			own := serveProvider(t, name, "Own.")
			other := serveProvider(t, name, "Other.")
			t.Setenv(c.address, own.URL)
			t.Setenv(c.key, apiKey)
			with := func(settings string) *workspace.Workspace {
				return load(t, files{"troupe.yaml": fmt.Sprintf("model: %s/m\nproviders: {%[1]s: {%s}}", name, settings)})
			}

			ws := with("baseUrl: " + other.URL)
			wantProblems(t, ws, "warning troupe.yaml:2: "+c.key+" is not sent")
			_, err := turn(t, ws)
			if !strings.Contains(fmt.Sprint(err), "check providers."+name+".apiKey") || other.rejected.Load() != 1 {
				t.Errorf("got %v", err)
			}
			equal(t, mustTurn(t, with("baseUrl: "+other.URL+`, apiKey: "${`+c.key+`}"`))[troupe.EventMessage].Text, "Other.")
			equal(t, mustTurn(t, with("baseUrl: "+own.URL+"/"))[troupe.EventMessage].Text, "Own.")
		})
	}
}

func TestABrokenProviderSendsNothing(t *testing.T) {
	for providers, problem := range map[string]string{
		"{openai: {baseUri: x}}":           `error troupe.yaml:1: unknown key "baseUri"`,
		"{openai: {baseUrl: localhost}}":   "error troupe.yaml:1: baseUrl must be an HTTP address",
		"{openai: {baseUrl: }}":            "error troupe.yaml:1: baseUrl must be an HTTP address",
		`{openai: {baseUrl: "${ABSENT}"}}`: "warning troupe.yaml:1: baseUrl: the environment variable ABSENT is not set",
		"\n openai:\n  baseUrl: ${ABSENT}": "warning troupe.yaml:3: baseUrl: the environment variable ABSENT is not set",
		"{openai: {api: soap}}":            "error troupe.yaml:1: api must be one of chat, responses",
		"{openai: {toolFormat: hermez}}":   "error troupe.yaml:1: unknown tool format",
		"{openai: {}, OpenAI: {}}":         "error troupe.yaml:1: OpenAI is already set",
		"{openai: somewhere}":              "error troupe.yaml:1: openai must be",
		"[openai]":                         "error troupe.yaml:1: providers must be",
		"{openai: {baseUrl: 'unclosed}}":   "error troupe.yaml:1: ",
	} {
		t.Run(providers, func(t *testing.T) {
			requests := serveModel(t)
			write(t, files{"troupe.yaml": "providers: " + providers, "agents/a.md": "---\nmodel: openai/m\n---"})
			ws := open(t, workspace.Options{})
			wantProblems(t, ws, problem)
			if _, err := turn(t, ws); !strings.Contains(fmt.Sprint(err), "troupe.yaml") || len(requests()) > 0 {
				t.Errorf("got %v after %d requests", err, len(requests()))
			}
		})
	}
}

func TestABrokenProviderLeavesTheOthers(t *testing.T) {
	serveModel(t)
	ws := load(t, files{"troupe.yaml": "providers:\n  opnai: {}\n  a/b: {}"})
	wantProblems(t, ws, `error troupe.yaml:2: the provider "opnai" needs a baseUrl (did you mean "openai"?)`, `error troupe.yaml:3: the provider's name "a/b"`)
	mustTurn(t, ws)
}

func TestToolFormatOrder(t *testing.T) {
	for winner := range 4 {
		for _, format := range []string{"Hermes", "native"} {
			requests := serveModel(t)
			given := []string{"mistral", "mistral", "mistral", "mistral"}
			clear(given[:winner])
			given[winner] = format
			write(t, files{
				"agents/a.md": "---\nutilities: calculator\ntoolFormat: " + given[1] + "\n---",
				"troupe.yaml": "providers:\n  openai:\n    toolFormat: " + given[2] + "\ntoolFormat: " + given[3],
			})
			ws := open(t, workspace.Options{ToolFormat: given[0]})
			wantProblems(t, ws)
			mustTurn(t, ws)
			got := requests()[0]
			equal(t, []bool{strings.Contains(got.Messages[0].Content, "<tool_call>"), len(got.Tools) == 0}, []bool{format == "Hermes", format == "Hermes"})
		}
	}
}

func TestCallsInTextAreRecovered(t *testing.T) {
	const leaked = `{"content":"<tool_call>{\"name\":\"calculator\",\"arguments\":{\"expressions\":[\"6*7\"]}}</tool_call>"}`
	for _, format := range []string{"", "native"} {
		serveModel(t, leaked)
		write(t, files{})
		equal(t, mustTurn(t, open(t, workspace.Options{Model: "openai/my-model", ToolFormat: format}))[troupe.EventToolResult].Text, "42")
	}
}
