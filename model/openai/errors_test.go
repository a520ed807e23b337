package openai_test

import (
	"errors"
	"fmt"
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/openai"
)

const key = "sk-test-0123456789"

// failure returns the error of a call, which must be one line that has want and not the key.
func failure(t *testing.T, model troupe.Model, want string) *troupe.ModelError {
	t.Helper()
	_, err := troupe.Collect(model.Generate(t.Context(), ask()))
	cause, ok := errors.AsType[*troupe.ModelError](err)
	if !ok {
		t.Fatalf("got %v, want a ModelError", err)
	}
	if text := err.Error(); !strings.Contains(text, want) || strings.ContainsAny(text, "\r\n\x1b") || len(text) > 700 {
		t.Errorf("got %q, want one line with %q", text, want)
	}
	for ; err != nil; err = errors.Unwrap(err) {
		if strings.Contains(err.Error(), key) {
			t.Errorf("%T shows the key: %v", err, err)
		}
	}
	return cause
}

func TestFailures(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", key)
	for _, c := range []struct {
		name       string
		status     int
		body, want string
		temporary  bool
		cause      error
	}{
		{"wrong key", 401, `{"error":{"message":"Incorrect API key provided: ` + key + `","code":"invalid_api_key"}}`, "[redacted]); check OPENAI_API_KEY", false, nil},
		{"Gemini's wrong key", 400, `[{"error":{"code":400,"message":"API key not valid."}}]`, "the API key is wrong", false, nil},
		{"denied", 403, `{"error":"no"}`, "access was denied", false, nil},
		{"unknown model", 404, `{"error":{"message":"model \"m\" not found, try pulling it first"}}`, "the model was not found", false, nil},
		{"unknown deployment", 404, `{"error":{"code":"DeploymentNotFound","message":"It does not exist."}}`, "the model was not found", false, nil},
		{"wrong path", 404, "404 page not found\n", "nothing is served at /v1/chat/completions", false, nil},
		{"LM Studio's wrong path", 200, `{"error":"Unexpected endpoint or method. (POST /chat/completions)"}`, "often ends in /v1", false, nil},
		{"a web page", 200, "<!doctype html>\n<title>Sign in</title>", "not a model's reply (Sign in)", false, nil},
		{"other JSON", 200, `{"status":"ok"}`, "not a model's reply", false, nil},
		{"no credit", 429, `{"error":{"message":"You exceeded your quota","type":"insufficient_quota"}}`, "billing", false, nil},
		{"rate limit", 429, ``, "rate limit", true, nil},
		{"a gateway", 502, "<html><title>502 Bad Gateway</title>" + strings.Repeat("x", 1<<20), "502 Bad Gateway", true, nil},
		{"loading", 503, `{"error":{"code":503,"message":"Loading model"}}`, "Loading model", true, nil},
		{"a template's refusal", 500, `{"error":{"message":"Jinja Exception: no"}}`, "refused", false, nil},
		{"a long, wild message", 400, `{"error":{"message":"a\r\n\u001b[2Jb` + strings.Repeat("é", 900) + `"}}`, "a [2Jbé", false, nil},
		{"FastAPI's detail", 422, `{"detail":[{"loc":["body","seed"],"msg":"Extra inputs are not permitted"}]}`, `["body","seed"]: Extra inputs`, false, nil},
		{"OpenAI's context", 400, `{"error":{"message":"Too long.","code":"context_length_exceeded"}}`, "too long", false, troupe.ErrContextExceeded},
		{"vLLM's context", 400, `{"object":"error","message":"This model's maximum context length is 4096 tokens."}`, "too long", false, troupe.ErrContextExceeded},
		{"Groq's size", 413, `{"error":{"message":"Request too large for model","code":"rate_limit_exceeded"}}`, "too long", false, troupe.ErrContextExceeded},
		{"llama.cpp's context", 200, `error: {"code":400,"message":"the request exceeds the available context size"}` + "\n\n" + done, "too long", false, troupe.ErrContextExceeded},
		{"Ollama's tools", 400, `{"error":{"message":"registry.ollama.ai/library/gemma3:1b does not support tools"}}`, "tools are not supported", false, troupe.ErrToolsUnsupported},
		{"vLLM's tools", 400, `{"message":"\"auto\" tool choice requires --enable-auto-tool-choice"}`, "tools are not supported", false, troupe.ErrToolsUnsupported},
		{"an error in the stream", 200, say("Hi") + event(`{"error":{"message":"Overloaded `+key+`","type":"server_error"}}`) + done, "Overloaded", true, nil},
		{"an error after the finish", 200, say("Hi") + finish("stop") + event(`{"error":"crashed"}`), "crashed", true, nil},
		{"an error in a choice", 200, event(`{"choices":[{"delta":{},"finish_reason":"error","error":{"code":502,"message":"Provider left"}}]}`), "Provider left", true, nil},
		{"an error object", 200, event(`{"object":"error","message":"Bad value","code":400}`), "Bad value", false, nil},
		{"an error event", 200, "event: error\ndata: Out of memory\n\n", "Out of memory", true, nil},
		{"a failure as the reason", 200, say("Hi") + finish("insufficient_system_resource") + done, "gave up", true, nil},
		{"a broken chunk", 200, say("Hi") + event(`{"choices":[{"del`) + hello, "not JSON", true, nil},
		{"more after a finish", 200, finish("stop") + say("Hi"), "broke off", true, nil},
		{"lines of JSON that stop", 200, strings.TrimPrefix(say("Hi"), "data: "), "broke off", true, nil},
	} {
		t.Run(c.name, func(t *testing.T) {
			s := serve(t, answer(c.status, c.body))
			t.Setenv("OPENAI_BASE_URL", s.URL+"/v1")
			got := failure(t, s.model("m"), c.want)
			if got.Temporary != c.temporary || c.status != 200 && got.Status != c.status || len(s.received()) != 1 {
				t.Errorf("temporary %v, status %d, %d requests", got.Temporary, got.Status, len(s.received()))
			}
			for _, cause := range []error{troupe.ErrContextExceeded, troupe.ErrToolsUnsupported} {
				if errors.Is(got, cause) != errors.Is(c.cause, cause) {
					t.Errorf("wrong about: %v", cause)
				}
			}
		})
	}
}

func TestRetryAfter(t *testing.T) {
	for _, c := range []struct {
		header http.Header
		want   time.Duration
	}{
		{http.Header{"Retry-After": {"7"}}, 7 * time.Second},
		{http.Header{"Retry-After": {"7"}, "Retry-After-Ms": {"250"}}, 250 * time.Millisecond},
		{http.Header{"Retry-After": {"Mon, 01 Jan 2001 00:00:30 GMT"}, "Date": {"Mon, 01 Jan 2001 00:00:00 GMT"}}, 30 * time.Second},
		{http.Header{"Retry-After": {"1e99"}}, 24 * time.Hour},
		{http.Header{"Retry-After": {"-1"}}, 0},
		{http.Header{"Retry-After": {"soon"}}, 0},
	} {
		s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
			for name := range c.header {
				w.Header().Set(name, c.header.Get(name))
			}
			w.WriteHeader(http.StatusTooManyRequests)
		})
		if got := failure(t, s.model("m"), "rate limit"); got.RetryAfter != c.want || !got.Temporary {
			t.Errorf("%v: wait %v, temporary %v", c.header, got.RetryAfter, got.Temporary)
		}
	}
}

func TestEveryCredentialIsHidden(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		w.WriteHeader(http.StatusUnauthorized)
		fmt.Fprint(w, r.Header.Get("Authorization"), " ", r.Header.Get("X-Api-Key"), " ", r.URL.RawQuery)
	})
	model := openai.New("m", openai.WithBaseURL(s.URL+"?key="+key), openai.WithAPIKey("short"), openai.WithHeader("X-Api-Key", "in-a-header"))
	_ = failure(t, model, "Bearer [redacted] [redacted] key=[redacted]")
}

func TestUnreachableServerIsTemporaryOnlyIfItOnceAnswered(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		w.Header().Set("Connection", "close")
		fmt.Fprint(w, hello)
	})
	used := s.model("m")
	generate(t, used, ask())
	s.Close()
	if !failure(t, used, "cannot connect").Temporary {
		t.Error("a server that went away may come back")
	}
	if failure(t, openai.New("m", openai.WithBaseURL(s.URL+"?key="+key)), "check that the server is running").Temporary {
		t.Error("a wrong address should fail at once")
	}
}

func TestBrokenConnectionIsTemporary(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, _ *http.Request, _ string) {
		fmt.Fprint(w, say("Hi"))
		w.(http.Flusher).Flush()
		panic(http.ErrAbortHandler)
	})
	if !failure(t, s.model("m"), "the connection broke").Temporary {
		t.Error("not temporary")
	}
}

func TestTLSFaultsAreLasting(t *testing.T) {
	secure := httptest.NewUnstartedServer(http.NotFoundHandler())
	secure.Config.ErrorLog = log.New(io.Discard, "", 0)
	secure.StartTLS()
	defer secure.Close()
	plain := strings.Replace(serve(t, answer(200, hello)).URL, "http:", "https:", 1)
	for address, want := range map[string]string{secure.URL: "certificate is not trusted", plain: "does not speak HTTPS"} {
		if failure(t, openai.New("m", openai.WithBaseURL(address)), want).Temporary {
			t.Errorf("%s: temporary", want)
		}
	}
}

func TestRedirectStaysOnItsServer(t *testing.T) {
	other := serve(t, answer(200, hello))
	s := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		switch r.URL.Path {
		case "/v1/chat/completions":
			http.Redirect(w, r, "/moved", http.StatusPermanentRedirect)
		case "/moved":
			fmt.Fprint(w, hello)
		default:
			http.Redirect(w, r, other.URL, http.StatusTemporaryRedirect)
		}
	})
	generate(t, s.model("m"), ask())
	if bodies := s.received(); bodies[0] != bodies[1] {
		t.Errorf("the body changed: %q", bodies)
	}
	_ = failure(t, openai.New("m", openai.WithBaseURL(s.URL)), "redirects to "+other.URL)
	if len(other.received()) > 0 {
		t.Error("the conversation went to another server")
	}
}
