package anthropic

import (
	"testing"

	c "github.com/troupe/troupe/model/internal/conformance"
)

func TestAddressAndKey(t *testing.T) {
	for _, test := range []struct {
		base, key, token string
		options          []Option
		want             string
	}{
		{"", "k\n", "t", nil, "https://api.anthropic.com/v1/messages k "},
		{"http://proxy.test/claude/", "", "t", nil, "http://proxy.test/claude/v1/messages  Bearer t"},
		{"http://proxy.test", "", "t", []Option{WithBaseURL("http://mine.test/v1?a=b"), WithAPIKey("m")}, "http://mine.test/v1/messages?a=b m "},
		{"http://proxy.test/v1/messages", "k", "t", []Option{WithAPIKey("")}, "http://proxy.test/v1/messages  "},
		{"", "k", "", []Option{WithHeader("x-api-key", ""), WithHeader("authorization", "Own")}, "https://api.anthropic.com/v1/messages  Own"},
	} {
		t.Setenv("ANTHROPIC_BASE_URL", test.base)
		t.Setenv("ANTHROPIC_API_KEY", test.key)
		t.Setenv("ANTHROPIC_AUTH_TOKEN", test.token)
		canned := &c.Canned{Body: `{"stop_reason":"end_turn"}`}
		c.Generate(t, New(haiku, append(test.options, WithHTTPClient(canned.Client()))...), c.Ask("Hi"))
		got := canned.Last
		c.Equal(t, "the request", got.URL.String()+" "+got.Header.Get("X-Api-Key")+" "+got.Header.Get("Authorization"), test.want)
	}
}

func TestWrongOptions(t *testing.T) {
	for _, variable := range []string{"ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN"} {
		t.Setenv(variable, "")
	}
	for want, option := range map[string]Option{
		"set ANTHROPIC_API_KEY":  WithIdleTimeout(0),
		"is not an HTTP address": WithBaseURL("api.anthropic.com"),
		"line break":             WithAPIKey("a\nb"),
		"HTTP forbids":           WithHeader("a b", "c"),
	} {
		model := New(haiku, option)
		if model.invalid == nil {
			t.Fatalf("no fault for %q", want)
		}
		c.Contains(t, c.Fail(t, model, c.Ask("Hi")).Message, want)
	}
}

func TestContextWindow(t *testing.T) {
	for name, want := range map[string]int{
		"claude-3-5-haiku-latest": 200_000, "claude-sonnet-4-20250514": 200_000, "claude-opus-4-5@20251101": 200_000,
		"claude-sonnet-4-6": 1_000_000, "us.anthropic.claude-opus-4.7": 1_000_000, "claude-opus-5-20260901": 1_000_000, "glm-4.6": 0,
	} {
		c.Equal(t, name, New(name).ContextWindow(), want)
	}
}

func TestAPageIsNoReply(t *testing.T) {
	for _, body := range []string{`<html><title>Sign in</title></html>`, `{"ok":true}`} {
		model := New(haiku, WithHTTPClient((&c.Canned{Body: body}).Client()))
		c.Contains(t, c.Fail(t, model, c.Ask("Hi")).Message, "not a model's reply")
	}
}
