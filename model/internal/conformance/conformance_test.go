package conformance_test

import (
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/anthropic"
	"github.com/troupe/troupe/model/gemini"
	"github.com/troupe/troupe/model/internal/conformance"
	"github.com/troupe/troupe/model/openai"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func providers() map[string]conformance.Provider {
	return map[string]conformance.Provider{
		"claude with a budget": claude("claude-haiku-4-5", conformance.Anthropic{}),
		"claude adaptive":      claude("claude-opus-5-5", conformance.Anthropic{Adaptive: true}),
		"gemini with a budget": google("gemini-2.5-flash", conformance.Gemini{Budget: true}),
		"gemini with levels":   google("gemini-3.8-flash", conformance.Gemini{}),
		"openai responses":     gpt(openai.Responses, conformance.Responses{}),
		"openai chat":          gpt(openai.ChatCompletions, conformance.ChatCompletions{}),
	}
}

func claude(name string, wire conformance.Wire) conformance.Provider {
	return conformance.Provider{Wire: wire, New: func(url, key string, idle time.Duration) troupe.Model {
		return anthropic.New(name, anthropic.WithBaseURL(url), anthropic.WithAPIKey(key), anthropic.WithIdleTimeout(idle))
	}}
}

func google(name string, wire conformance.Wire) conformance.Provider {
	return conformance.Provider{Wire: wire, New: func(url, key string, idle time.Duration) troupe.Model {
		return gemini.New(name, gemini.WithBaseURL(url), gemini.WithAPIKey(key), gemini.WithIdleTimeout(idle))
	}}
}

func gpt(api openai.API, wire conformance.Wire) conformance.Provider {
	return conformance.Provider{Wire: wire, New: func(url, key string, idle time.Duration) troupe.Model {
		return openai.New("gpt-5-mini", openai.WithAPI(api), openai.WithBaseURL(url), openai.WithAPIKey(key), openai.WithIdleTimeout(idle))
	}}
}

func TestModels(t *testing.T) {
	for name, provider := range providers() {
		t.Run(name, func(t *testing.T) { conformance.Run(t, provider) })
	}
}

func TestAConversationChangesProvider(t *testing.T) {
	for first, from := range providers() {
		for second, to := range providers() {
			if first != second {
				t.Run(first+" to "+second, func(t *testing.T) { conformance.Switch(t, from, to) })
			}
		}
	}
}
