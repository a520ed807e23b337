package openai_test

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/troupe/troupe/model/openai"
)

func requestWith(t *testing.T, opts ...openai.Option) (request *http.Request) {
	client := offlineClient(func(r *http.Request) io.Reader {
		request = r
		if strings.HasSuffix(r.URL.Path, "/responses") {
			return strings.NewReader(completed())
		}
		return strings.NewReader(hello)
	})
	generate(t, openai.New("m", append(opts, openai.WithHTTPClient(client))...), ask())
	return request
}

func TestAddress(t *testing.T) {
	for base, want := range map[string]string{
		"":                              "https://api.openai.com/v1/responses",
		"https://eu.api.openai.com/v1":  "https://eu.api.openai.com/v1/responses",
		"http://h.test/a%2Fb/responses": "http://h.test/a%2Fb/responses",
		"https://api.openai.com/v1/chat/completions": "https://api.openai.com/v1/chat/completions",
		"http://h.test":                        "http://h.test/chat/completions",
		"HTTP://h.test:8/v1/\r":                "http://h.test:8/v1/chat/completions",
		"http://h.test/v1/chat/completions/":   "http://h.test/v1/chat/completions",
		"https://h.test/a%2Fb?api-version=1.2": "https://h.test/a%2Fb/chat/completions?api-version=1.2",
	} {
		if got := requestWith(t, openai.WithBaseURL(base)).URL.String(); got != want {
			t.Errorf("%q became %s", base, got)
		}
	}
}

func TestAPIIsChosen(t *testing.T) {
	if got := requestWith(t, openai.WithAPI(openai.ChatCompletions)).URL.Path; got != "/v1/chat/completions" {
		t.Errorf("got %s", got)
	}
	if got := requestWith(t, openai.WithAPI(openai.Responses), openai.WithBaseURL("http://h.test/chat/completions")).URL.Path; got != "/responses" {
		t.Errorf("got %s", got)
	}
}

func TestContextWindow(t *testing.T) {
	for name, want := range map[string]int{
		"gpt-5-mini": 272_000, "openai/GPT-6-sol": 922_000, "gpt-5.2-chat-latest": 128_000, "ft:gpt-4o-mini:acme": 128_000, "gpt-4.1": 1_047_576,
		"o3": 200_000, "gpt-5-distill-qwen": 0, "olmo2": 0, "gpt-oss:20b": 0, "qwen3": 0,
	} {
		if got := openai.New(name).ContextWindow(); got != want {
			t.Errorf("%s: got %d, want %d", name, got, want)
		}
	}
}

func TestEnvironmentAndHeaders(t *testing.T) {
	t.Setenv("OPENAI_BASE_URL", "http://env.test/v1")
	t.Setenv("OPENAI_API_KEY", "env-key\n")
	azure := openai.WithBaseURL("https://r.openai.azure.com/openai/v1")
	for _, c := range []struct {
		opts []openai.Option
		want string
	}{
		{nil, "env.test|Bearer env-key|"},
		{[]openai.Option{openai.WithBaseURL("http://own.test"), openai.WithAPIKey("own")}, "own.test|Bearer own|"},
		{[]openai.Option{openai.WithAPIKey("")}, "env.test||"},
		{[]openai.Option{openai.WithHeader("authorization", ""), openai.WithHeader("api-key", "k")}, "env.test||k"},
		{[]openai.Option{azure, openai.WithAPIKey("own")}, "r.openai.azure.com||own"},
		{[]openai.Option{azure, openai.WithAPIKey("eyJtoken")}, "r.openai.azure.com|Bearer eyJtoken|"},
	} {
		r := requestWith(t, c.opts...)
		if got := r.URL.Host + "|" + r.Header.Get("Authorization") + "|" + r.Header.Get("Api-Key"); got != c.want {
			t.Errorf("got %s, want %s", got, c.want)
		}
	}
}

func TestBadOptions(t *testing.T) {
	s := serve(t, answer(200, hello))
	for want, model := range map[string]*openai.Model{
		"set OPENAI_API_KEY":      openai.New("m"),
		"not an HTTP address":     openai.New("m", openai.WithBaseURL("localhost:11434?key="+key)),
		"unknown API":             s.model("m", openai.WithAPI("soap")),
		"key has a line break":    s.model("m", openai.WithAPIKey(key+"\nx")),
		`the header "X-Key" has`:  s.model("m", openai.WithHeader("X-Key", key+"\r\nHost: x")),
		`the header "X Name" has`: s.model("m", openai.WithHeader("X Name", "x")),
	} {
		if failure(t, model, want).Temporary {
			t.Errorf("%s: temporary", want)
		}
	}
}

func TestTheAccountGoesOnlyWithTheEnvironmentsKeyAndAddress(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "env-key")
	t.Setenv("OPENAI_ORG_ID", "org-1\n")
	t.Setenv("OPENAI_PROJECT_ID", "proj_1")
	for i, c := range []struct {
		address string
		opts    []openai.Option
		want    string
	}{
		{"", nil, "org-1|proj_1"},
		{"http://env.test/v1", nil, "org-1|proj_1"},
		{"", []openai.Option{openai.WithBaseURL("https://api.openai.com/v1"), openai.WithAPIKey("env-key")}, "org-1|proj_1"},
		{"", []openai.Option{openai.WithHeader("OpenAI-Organization", ""), openai.WithHeader("openai-project", "own")}, "|own"},
		{"", []openai.Option{openai.WithAPIKey("other-key")}, "|"},
		{"", []openai.Option{openai.WithBaseURL("http://other.test/v1"), openai.WithAPIKey("env-key")}, "|"},
		{"https://openrouter.ai/api/v1", nil, "|"},
	} {
		t.Setenv("OPENAI_BASE_URL", c.address)
		header := requestWith(t, c.opts...).Header
		if got := header.Get("OpenAI-Organization") + "|" + header.Get("OpenAI-Project"); got != c.want {
			t.Errorf("case %d: got %s, want %s", i, got, c.want)
		}
	}
}

func TestAServiceGivesItsOwnFactsAndForm(t *testing.T) {
	s := serve(t, answer(200, hello))
	deepSeek, request := s.model("deepseek-flash", openai.WithService("deepseek")), ask()
	if own, hosted := s.model("deepseek-flash").ContextWindow(), deepSeek.ContextWindow(); own != 0 || hosted == 0 {
		t.Errorf("the window is %d at an unknown server, and %d at DeepSeek", own, hosted)
	}
	request.Reasoning = "none"
	generate(t, deepSeek, request)
	generate(t, s.model("mistral-small-latest", openai.WithService("mistral")), ask())
	if body := s.received()[0]; member(t, body, "thinking") != `{"type":"disabled"}` || member(t, body, "reasoning_effort") != "" {
		t.Errorf("DeepSeek got %s", body)
	}
	if body := s.received()[1]; member(t, body, "stream_options") != "" {
		t.Errorf("Mistral got %s", body)
	}
}
