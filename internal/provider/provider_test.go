package provider

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/model/local"
)

func parse(t *testing.T, text string) Name {
	t.Helper()
	name, err := Parse(text)
	if err != nil {
		t.Fatal(err)
	}
	return name
}

func TestParse(t *testing.T) {
	for text, want := range map[string]string{
		" OpenAI/GPT-5 ":           "openai/GPT-5",
		"openai/meta/llama-3:free": "openai/meta/llama-3:free",
		"local":                    "local",
		"Local/":                   "local",
		"local//srv/My Model.gguf": "local//srv/My Model.gguf",
		"local/Qwen/Qwen3:Q8_0":    "local/Qwen/Qwen3:Q8_0",
	} {
		if got := parse(t, text).String(); got != want {
			t.Errorf("Parse(%q) = %s, want %s", text, got, want)
		}
	}
	for text, want := range map[string]string{
		"":              "PROVIDER/MODEL",
		"gpt-5":         "PROVIDER/MODEL",
		"openai/":       "like openai/gpt-5-mini",
		"opnai/gpt-5":   `did you mean "openai"`,
		"acme/large":    "the providers are openai and local",
		"models/a.GGUF": `did you mean "local/models/a.GGUF"`,
		"openai/a\nb":   "one line",
	} {
		if _, err := Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestDefault(t *testing.T) {
	for key, want := range map[string]string{"": "local", " ": "local", "sk-1": "openai/gpt-5-mini"} {
		t.Setenv("OPENAI_API_KEY", key)
		if got := Default().String(); got != want {
			t.Errorf("with the key %q: got %s, want %s", key, got, want)
		}
	}
}

func TestInFindsOnlyLocalFiles(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, "a.gguf"), nil, 0o600); err != nil {
		t.Fatal(err)
	}
	if got, want := parse(t, "local/a.gguf").In(dir).String(), "local/"+filepath.Join(dir, "a.gguf"); got != want {
		t.Errorf("got %s, want %s", got, want)
	}
	for _, text := range []string{"local", "local/b.gguf", "local/Owner/Repo", "openai/a.gguf"} {
		if got := parse(t, text).In(dir).String(); got != text {
			t.Errorf("%s became %s", text, got)
		}
	}
}

func TestPoolSharesAndClosesModels(t *testing.T) {
	var pool Pool
	name := parse(t, "local/absent.gguf")
	first, wide := pool.Model(name, Config{}), pool.Model(name, Config{ContextWindow: 32768}).(*local.Model)
	if pool.Model(name, Config{}) != first {
		t.Error("one name gave two models")
	}
	if got := wide.ContextWindow(); got != 32768 {
		t.Errorf("the context window is %d", got)
	}
	if err := pool.Close(); err != nil {
		t.Fatal(err)
	}
	if err := wide.Start(t.Context()); !errors.Is(err, local.ErrClosed) {
		t.Errorf("after Close: %v", err)
	}
}
