package httpreq

import (
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/netguard"
)

func serve(t *testing.T, handler http.HandlerFunc) string {
	server := httptest.NewServer(handler)
	t.Cleanup(server.Close)
	return server.URL
}

// echo answers with the request's line and body, or redirects to its "to" parameter.
func echo(w http.ResponseWriter, r *http.Request) {
	if to := r.URL.Query().Get("to"); to != "" {
		http.Redirect(w, r, to, http.StatusFound)
		return
	}
	body, _ := io.ReadAll(r.Body)
	fmt.Fprint(w, r.Method, " ", r.RequestURI, " ", string(body))
	for _, name := range []string{"Content-Type", "Idempotency-Key", "Authorization", "X-Key", "Origin", "Referer"} {
		if value := r.Header.Get(name); value != "" {
			fmt.Fprint(w, "|", value)
		}
	}
}

func newTool(t *testing.T, config Config) *troupe.Tool {
	t.Helper()
	utility, err := New(config)
	if err != nil {
		t.Fatal(err)
	}
	return utility.Tools[0]
}

func call(ctx context.Context, tool *troupe.Tool, method, address, content string) (string, error) {
	text, _ := json.Marshal(arguments{address, method, content})
	result, err := tool.Run(ctx, &troupe.Invocation{Call: troupe.Call{Arguments: text}, Key: "key-1"})
	return result.Text, err
}

func wantError(t *testing.T, err error, want string) {
	t.Helper()
	if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "secret") {
		t.Errorf("got %v, want an error with %q and no secret", err, want)
	}
}

func TestRequests(t *testing.T) {
	tool := newTool(t, Config{BaseAddress: serve(t, echo)})
	const write = "|application/json|key-1"
	for _, test := range []struct{ method, address, content, want string }{
		{"GET", "a", "", "GET /a "},
		{"get", " /a ", "null", "GET /a "},
		{"fetch", "a", "{}", "GET /a "},
		{"GET", "a?z=New York&p=5%#top", `{"q":"a&b=c é"}`, "GET /a?z=New%20York&p=5%25&q=a%26b%3Dc+%C3%A9 "},
		{"GET", "a", `{"e":"","f":false,"id":12345678901234567890,"n":null,"t":["x",0]}`, "GET /a?f=false&id=12345678901234567890&t=x&t=0 "},
		{"post", "a", `{"z":1.10,"a":"<"}`, `POST /a {"z":1.10,"a":"<"}` + write},
		{"Put", "a", "[1]", "PUT /a [1]" + write},
		{"PATCH", "a", " ", "PATCH /a {}" + write},
		{"DELETE", "a", "", "DELETE /a {}" + write},
	} {
		if got, err := call(t.Context(), tool, test.method, test.address, test.content); got != test.want || err != nil {
			t.Errorf("got %q, %v; want %q", got, err, test.want)
		}
	}
}

func TestBadRequestsAreNotSent(t *testing.T) {
	tool := newTool(t, Config{BaseAddress: serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a request was sent") })})
	for _, test := range []struct{ method, address, content, want string }{
		{"POST", "a", "a=1", "must be JSON"},
		{"GET", "a", "[1]", "JSON object"},
		{"GET", "file:///a", "", "full address"},
		{"GET", "//api.test/a", "", "full address"},
		{"GET", "a\r\nX: y", "", "not a URL"},
		{"GET", strings.Repeat("a", 16<<10), "", "limit"},
		{"POST", "a", strings.Repeat("1", maxRequestBytes+1), "limit"},
	} {
		_, err := call(t.Context(), tool, test.method, test.address, test.content)
		wantError(t, err, test.want)
	}
	_, err := call(t.Context(), newTool(t, Config{}), "GET", "/a", "")
	wantError(t, err, "full address")
}

func TestPrivateAddressesNeedAllowing(t *testing.T) {
	base := serve(t, echo)
	private := serve(t, func(http.ResponseWriter, *http.Request) { t.Error("a private server was reached") })
	for _, config := range []Config{{}, {BaseAddress: base}, {AllowHosts: []string{base}}} {
		for _, address := range []string{private, base + "?to=" + private} {
			if _, err := call(t.Context(), newTool(t, config), "GET", address, ""); !errors.Is(err, netguard.ErrBlocked) {
				t.Errorf("%+v, %s: got %v", config, address, err)
			}
		}
	}
}

func TestCredentialsGoOnlyToTheBaseAddress(t *testing.T) {
	base, other := serve(t, echo), serve(t, echo)
	config := Config{
		BaseAddress: base + "/v1?k=query", AllowHosts: []string{other}, ForwardAuthorization: true,
		Headers: map[string]string{"x-key": "header\n", "authorization": "fixed"}, Origin: "origin",
	}
	tool := newTool(t, config)
	for _, caller := range []string{"ann", "bob"} {
		for address, want := range map[string]string{
			"a":                             "GET /v1/a?k=query |" + caller + "|header|origin",
			base + "/v1?b=1":                "GET /v1?k=query&b=1 |" + caller + "|header|origin",
			base + "/v10":                   "GET /v10 |origin",
			"../admin":                      "GET /admin |origin",
			"%2e%2e/admin":                  "GET /v1/%2e%2e/admin |origin",
			"..;/admin":                     "GET /v1/..;/admin |origin",
			other + "/v1/a":                 "GET /v1/a |origin",
			"a?to=" + other:                 "GET / ",
			other + "?to=" + base + "/v1/a": "GET /v1/a ",
		} {
			if got, err := call(troupe.WithCredential(t.Context(), caller), tool, "GET", address, ""); got != want {
				t.Errorf("%s: got %q, %v; want %q", address, got, err, want)
			}
		}
	}
	config.ForwardAuthorization = false
	unasked := newTool(t, config)
	if got, err := call(troupe.WithCredential(t.Context(), "ann"), unasked, "GET", "a", ""); got != "GET /v1/a?k=query |fixed|header|origin" {
		t.Errorf("without forwardAuthorization: got %q, %v", got, err)
	}
	if !tool.NeedsCredential || unasked.NeedsCredential {
		t.Error("NeedsCredential does not follow the setting")
	}
}

func TestSecretsInTheBaseAddressAreSentButNotShown(t *testing.T) {
	utility, err := New(Config{BaseAddress: strings.Replace(serve(t, echo), "//", "//u:secret@", 1) + "?key=secret"})
	if err != nil {
		t.Fatal(err)
	}
	if prompt, _ := utility.Prompt(t.Context(), nil); strings.Contains(prompt, "secret") {
		t.Errorf("the prompt is %q", prompt)
	}
	if got, err := call(t.Context(), utility.Tools[0], "GET", "a", ""); got != "GET /a?key=secret |Basic dTpzZWNyZXQ=" {
		t.Errorf("got %q, %v", got, err)
	}
	cancelled, cancel := context.WithCancel(t.Context())
	cancel()
	_, err = call(cancelled, utility.Tools[0], "GET", "a", "")
	wantError(t, err, context.Canceled.Error())
}

func TestResponses(t *testing.T) {
	for _, test := range []struct {
		status                  int
		contentType, body, want string
	}{
		{200, "application/json", `{"a":"é"}`, `{"a":"é"}`},
		{201, "", "made", "made"},
		{204, "", "", "HTTP 204 No Content"},
		{404, "", "no such order", "error: HTTP 404 Not Found\nno such order"},
		{500, "", "", "error: HTTP 500 Internal Server Error"},
		{200, "text/plain; charset=ISO-8859-1", "caf\xe9", "café"},
		{200, "text/plain", "\xff\xfeh\x00i\x00", "hi"},
		{200, "text/plain", "\xef\xbb\xbfa\xff", "a\ufffd\n[The response has bytes that cannot be read as utf-8.]"},
		{200, "text/csv", "K\xe4se;12,50 \x80", "Käse;12,50 €\n[The response is not UTF-8, and was read as windows-1252, which is a guess.]"},
		{200, "text/csv", "a,b\n1,\x002", "a,b\n1,2\n[The response has NUL bytes, which were left out (it may be UTF-16 without a byte order mark).]"},
		{200, "image/png", "\x89PNG\r\n\x1a\n\x00\x00", "HTTP 200 OK. The response is the attached file a (image/png, 10 bytes)."},
		{200, "", strings.Repeat("a", 15), strings.Repeat("a", 15)},
		{200, "", strings.Repeat("é", 8), strings.Repeat("é", 7) + "\n[The response was cut after 15 bytes.]"},
	} {
		base := serve(t, func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", test.contentType)
			w.WriteHeader(test.status)
			fmt.Fprint(w, test.body)
		})
		got, err := call(t.Context(), newTool(t, Config{BaseAddress: base, MaxResponseBytes: 15}), "GET", "a", "")
		if err != nil {
			got = "error: " + err.Error()
		}
		if got != test.want {
			t.Errorf("got %q, want %q", got, test.want)
		}
	}
}

func TestAnEndlessCompressedResponseIsCut(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Encoding", "gzip")
		for out := gzip.NewWriter(w); out.Flush() == nil; {
			fmt.Fprint(out, strings.Repeat("a", 1<<16))
		}
	})
	got, err := call(t.Context(), newTool(t, Config{BaseAddress: base}), "GET", "a", "")
	if want := strings.Repeat("a", 100_000) + "\n[The response was cut after 100000 bytes.]"; got != want {
		t.Errorf("got %d bytes, %v", len(got), err)
	}
}

func TestAStalledResponseTimesOut(t *testing.T) {
	base := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/body" {
			w.(http.Flusher).Flush()
		}
		<-r.Context().Done()
	})
	for _, address := range []string{"header", "body"} {
		_, err := call(t.Context(), newTool(t, Config{BaseAddress: base, Timeout: 50 * time.Millisecond}), "GET", address, "")
		wantError(t, err, "no complete response within 50ms")
	}
}

func TestAWriteIsNotResentAfterABrokenConnection(t *testing.T) {
	var posts atomic.Int32
	tool := newTool(t, Config{BaseAddress: serve(t, func(_ http.ResponseWriter, r *http.Request) {
		if r.Method == http.MethodPost {
			posts.Add(1)
			panic(http.ErrAbortHandler)
		}
	})})
	if _, err := call(t.Context(), tool, "GET", "a", ""); err != nil { // leaves a connection to reuse
		t.Fatal(err)
	}
	_, err := call(t.Context(), tool, "POST", "a", "")
	wantError(t, err, "may have taken effect")
	if posts.Load() != 1 {
		t.Errorf("the server got %d requests", posts.Load())
	}
}

func TestBadSettingsAreNamed(t *testing.T) {
	const base = "https://api.test"
	for want, configs := range map[string][]Config{
		"baseAddress": {{BaseAddress: "api.test"}, {BaseAddress: "ftp://u:secret@api.test"}, {BaseAddress: "http://*.test"}, {ForwardAuthorization: true}, {Headers: map[string]string{"A": "secret"}}},
		"headers": {
			{BaseAddress: base, Headers: map[string]string{"Key: secret": ""}},
			{BaseAddress: base, Headers: map[string]string{"A": "secret\r\nB: c"}},
			{BaseAddress: base, Headers: map[string]string{"host": "a"}},
		},
		"allowHosts":       {{AllowHosts: []string{"*"}}},
		"origin":           {{Origin: "a\nb"}},
		"timeout":          {{Timeout: -1}},
		"maxResponseBytes": {{MaxResponseBytes: -1}, {MaxResponseBytes: 1_000_000 + 1}},
	} {
		for _, config := range configs {
			_, err := New(config)
			wantError(t, err, want)
		}
	}
}
