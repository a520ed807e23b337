package workspace_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conformance"
	"github.com/troupe/troupe/workspace"
)

func TestANewProviderSpeaksEachAPI(t *testing.T) {
	for api, wire := range map[string]conformance.Wire{
		"": conformance.ChatCompletions{}, "Responses": conformance.Responses{}, "anthropic": conformance.Anthropic{}, "gemini": conformance.Gemini{},
	} {
		t.Run(api, func(t *testing.T) {
			server := conformance.Serve(t, wire, conformance.Reply{Text: "Hello."})
			t.Setenv("ACME_KEY", conformance.Key)
			write(t, files{"troupe.yaml": fmt.Sprintf("providers:\n  Acme:\n    api: %s\n    base_url: %s\n    apiKey: ${ACME_KEY}\n    headers: {X-Team: blue}", api, server.URL)})
			ws := open(t, workspace.Options{Model: "ACME/big"})
			wantProblems(t, ws)
			equal(t, mustTurn(t, ws)[troupe.EventMessage].Text, "Hello.")
			equal(t, []string{server.Last().Model, server.Last().Header.Get("X-Team"), ws.Agents()[0].Model}, []string{"big", "blue", "acme/big"})
		})
	}
}

func TestAChangedAddressDoesNotInheritTheKey(t *testing.T) {
	for name, c := range map[string]struct {
		wire         conformance.Wire
		address, key string
	}{
		"openai":    {conformance.ChatCompletions{}, "OPENAI_BASE_URL", "OPENAI_API_KEY"},
		"anthropic": {conformance.Anthropic{}, "ANTHROPIC_BASE_URL", "ANTHROPIC_AUTH_TOKEN"},
		"gemini":    {conformance.Gemini{}, "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"},
	} {
		t.Run(name, func(t *testing.T) {
			own := conformance.Serve(t, c.wire, conformance.Reply{Text: "Own."})
			other := conformance.Serve(t, c.wire, conformance.Reply{Text: "Other."})
			t.Setenv(c.address, own.URL)
			t.Setenv(c.key, conformance.Key)
			with := func(settings string) *workspace.Workspace {
				return load(t, files{"troupe.yaml": fmt.Sprintf("model: %s/m\nproviders: {%[1]s: {%s}}", name, settings)})
			}

			ws := with("baseUrl: " + other.URL)
			wantProblems(t, ws, "warning troupe.yaml:2: "+c.key+" is not sent")
			_, err := turn(t, ws)
			if !strings.Contains(fmt.Sprint(err), "check providers."+name+".apiKey") || len(other.Rejections()) != 1 {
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

func TestCallsInTextAreRecoveredUnlessNative(t *testing.T) {
	const leaked = `{"content":"<tool_call>{\"name\":\"calculator\",\"arguments\":{\"expressions\":[\"6*7\"]}}</tool_call>"}`
	for format, want := range map[string]string{"": "42", "native": ""} {
		serveModel(t, leaked)
		write(t, files{})
		equal(t, mustTurn(t, open(t, workspace.Options{Model: "openai/qwen2.5:7b", ToolFormat: format}))[troupe.EventToolResult].Text, want)
	}
}
