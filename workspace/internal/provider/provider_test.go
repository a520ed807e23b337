package provider

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/providertest"
	"github.com/troupe/troupe/model/local"
)

func parse(t *testing.T, text string) Name {
	t.Helper()
	name, err := Known().Parse(text)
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
		"openai/":       "like openai/gpt-6-luna",
		"ollama/":       "like ollama/MODEL",
		"opnai/gpt-5":   `did you mean "openai"`,
		"acme/large":    "choose from openai, anthropic,",
		"models/a.GGUF": `did you mean "local/models/a.GGUF"`,
		"openai/a\nb":   "one line",
	} {
		if _, err := Known().Parse(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Parse(%q) = %v, want %q", text, err, want)
		}
	}
}

func TestIsSetUp(t *testing.T) {
	for _, c := range [][2]string{
		{"ANTHROPIC_AUTH_TOKEN", "anthropic"}, {"GOOGLE_GEMINI_BASE_URL", "gemini"},
		{"AZURE_OPENAI_ENDPOINT", "azure"}, {"GROQ_API_KEY", "groq"},
	} {
		before := Known().Find(c[1]).IsSetUp()
		t.Setenv(c[0], "x")
		if after := Known().Find(c[1]).IsSetUp(); before || !after {
			t.Errorf("%s is set up: %t without %s, %t with it", c[1], before, c[0], after)
		}
	}
	if !Known().Find("ollama").IsSetUp() || !Known().Find("local").IsSetUp() {
		t.Error("a provider that needs no key is not set up")
	}
}

func TestMain(m *testing.M) {
	providertest.ClearEnvironment()
	goleak.VerifyTestMain(m)
}

func TestDefault(t *testing.T) {
	// Each key outranks those before it.
	for _, c := range [][3]string{
		{"OPENAI_API_KEY", " ", "local"}, {"OLLAMA_API_KEY", "k", "local"}, {"AZURE_OPENAI_API_KEY", "k", "local"},
		{"GROQ_API_KEY", "k", "groq/openai/gpt-oss-120b"}, {"DEEPSEEK_API_KEY", "k", "deepseek/"}, {"OPENROUTER_API_KEY", "k", "openrouter/"},
		{"GEMINI_API_KEY", "k", "gemini/"}, {"ANTHROPIC_API_KEY", "k", "anthropic/"}, {"OPENAI_API_KEY", "k", "openai/gpt-6-luna"},
	} {
		t.Setenv(c[0], c[1])
		if got := Known().Default().String(); !strings.HasPrefix(got, c[2]) {
			t.Errorf("with %s=%q: got %s, want %s", c[0], c[1], got, c[2])
		}
	}
}

func TestOllamaHost(t *testing.T) {
	for host, want := range map[string]string{
		"": "http://127.0.0.1:11434/v1", "0.0.0.0": "http://127.0.0.1:11434/v1", ":80": "http://127.0.0.1:80/v1", "::1": "http://[::1]:11434/v1",
		"box.test:1": "http://box.test:1/v1", "https://box.test/": "https://box.test/v1", "box.test/proxy/v1": "http://box.test:11434/proxy/v1",
	} {
		t.Setenv("OLLAMA_HOST", host)
		if got := Known().Find("ollama").address; got != want {
			t.Errorf("%q became %s", host, got)
		}
	}
}

// Each provider is sent its own key and no other, and its errors name its own variables.
func TestKeysStayWithTheirProviders(t *testing.T) {
	var mu sync.Mutex
	var seen string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		mu.Lock()
		defer mu.Unlock()
		seen = r.URL.Path + " " + r.Header.Get("Authorization") + r.Header.Get("X-Api-Key") + r.Header.Get("X-Goog-Api-Key")
		w.WriteHeader(http.StatusUnauthorized)
	}))
	defer server.Close()
	cases := []struct{ prefix, address, key, want string }{
		{"openai", "OPENAI_BASE_URL", "OPENAI_API_KEY", "/chat/completions Bearer "},
		{"anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", "/v1/messages "},
		{"gemini", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY", "/v1beta/models/m:streamGenerateContent "},
		{"openrouter", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY", "/chat/completions Bearer "},
		{"deepseek", "DEEPSEEK_BASE_URL", "DEEPSEEK_API_KEY", "/chat/completions Bearer "},
		{"groq", "GROQ_BASE_URL", "GROQ_API_KEY", "/openai/v1/chat/completions Bearer "},
		{"azure", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY", "/openai/v1/chat/completions Bearer "},
		{"ollama", "OLLAMA_HOST", "OLLAMA_API_KEY", "/v1/chat/completions Bearer "},
	}
	for _, c := range cases {
		t.Setenv(c.address, server.URL)
		t.Setenv(c.key, "key-of-"+c.prefix)
	}
	for _, c := range cases {
		path, _, _ := strings.Cut(c.want, " ")
		for _, try := range [][2]string{{"", path + " "}, {"key-of-" + c.prefix, c.want + "key-of-" + c.prefix}} {
			t.Setenv(c.key, try[0])
			err := failure(t, c.prefix+"/m")
			if mu.Lock(); seen != try[1] || !strings.HasSuffix(err, c.key) && !strings.Contains(err, "check "+c.key) {
				t.Errorf("%s was sent %q, want %q; the error is %s", c.prefix, seen, try[1], err)
			}
			mu.Unlock()
		}
	}
}

func failure(t *testing.T, name string) string {
	t.Helper()
	request := &troupe.Request{Messages: []troupe.Message{troupe.User("Hi")}}
	_, err := troupe.Collect(Known().Model(&Pool{}, parse(t, name), Config{}).Generate(t.Context(), request))
	return fmt.Sprint(err)
}

func TestWhatIsMissingIsNamed(t *testing.T) {
	ended, cancel := context.WithCancel(t.Context())
	cancel() // nothing can be sent, even if a check is lost
	for name, want := range map[string]string{"groq/m": "set GROQ_API_KEY", "gemini/m": "GEMINI_API_KEY", "azure/m": "set AZURE_OPENAI_ENDPOINT"} {
		_, err := troupe.Collect(Known().Model(&Pool{}, parse(t, name), Config{}).Generate(ended, &troupe.Request{}))
		if !strings.Contains(fmt.Sprint(err), want) {
			t.Errorf("%s: got %v, want %q", name, err, want)
		}
	}
}

func TestWrappedModelsKeepTheirWindow(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "k")
	for _, format := range []string{"", "native", "hermes"} {
		if got := troupe.DescribeModel(Known().Model(&Pool{}, parse(t, "openai/gpt-4o"), Config{ToolFormat: format})).ContextWindow; got != 128_000 {
			t.Errorf("in the format %q the window is %d", format, got)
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
	first, wide := Known().Model(&pool, name, Config{}), Known().Model(&pool, name, Config{ContextWindow: 32768}).(*local.Model)
	if Known().Model(&pool, name, Config{}) != first {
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

func TestADefaultThatIsNotFoundIsOwnedUpTo(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		http.Error(w, `{"error":{"message":"The model does not exist."}}`, http.StatusNotFound)
	}))
	defer server.Close()
	// Each outranks those before it.
	for _, c := range [][3]string{
		{"azure", "AZURE_OPENAI_ENDPOINT", "AZURE_OPENAI_API_KEY"}, {"openrouter", "OPENROUTER_BASE_URL", "OPENROUTER_API_KEY"},
		{"gemini", "GOOGLE_GEMINI_BASE_URL", "GEMINI_API_KEY"}, {"anthropic", "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY"},
		{"openai", "OPENAI_BASE_URL", "OPENAI_API_KEY"},
	} {
		t.Setenv(c[1], server.URL)
		t.Setenv(c[2], "k")
		name, request := Known().Default(), &troupe.Request{Messages: []troupe.Message{troupe.User("Hi")}}
		_, err := troupe.Collect(Known().Model(&Pool{}, name, Config{}).Generate(t.Context(), request))
		if got := fmt.Sprint(err); !strings.Contains(got, "troupe chose "+name.String()) || !strings.Contains(got, "-m "+c[0]+"/MODEL") {
			t.Errorf("as the default: %s", got)
		}
		if got := failure(t, name.String()); !strings.Contains(got, "check its name") {
			t.Errorf("when it is named: %s", got)
		}
	}
}

func TestShutdownIsWarnedOfWhenItIsNearOrPast(t *testing.T) {
	providers := Known()
	for _, c := range []struct{ model, day, want string }{
		{"openai/gpt-5-mini", "2026-08-01", ""},
		{"openai/gpt-5-mini", "2026-11-01", "the provider openai shuts down the model gpt-5-mini on 2026-12-11; choose another model"},
		{"openrouter/openai/gpt-5-mini", "2027-01-01", "the provider openai shut down the model openai/gpt-5-mini on 2026-12-11; choose another model"},
		{"azure/gpt-5-mini", "2027-01-01", ""},
		{"ollama/gpt-5-mini", "2027-01-01", ""},
		{"local/gpt-5-mini", "2027-01-01", ""},
	} {
		name, err := providers.Parse(c.model)
		day, _ := time.Parse(time.DateOnly, c.day)
		if got := providers.Shutdown(name, day); err != nil || got != c.want {
			t.Errorf("%s on %s: got %q, %v", c.model, c.day, got, err)
		}
	}
}
