package web

import (
	"fmt"
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

func search(t *testing.T, engine string, status int, reply string) troupe.Result {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { http.Error(w, reply, status) })
	return newWeb(t, Config{Search: engine, SearchAddress: address, APIKey: "secret"}).Tools[0].Invoke(t.Context(), `{"query":"a"}`, nil)
}

func TestEachEngineIsAskedInItsOwnWay(t *testing.T) {
	const plain = `{"results":[{"url":"javascript:go()"},{"title":"Q&A","url":"https://a.test/","content":"It's\nhere"}],"unresponsive_engines":[["bing","timeout"]]}`
	for engine, test := range map[string]struct{ path, request, reply string }{
		"SearXNG": {"/sx/search?language=de", "GET /sx/search?format=json&language=de&q=a%26b%3D%22c%22", plain},
		"tavily":  {"/", `POST /search Bearer key {"query":"a\u0026b=\"c\"","max_results":8}`, plain},
		"brave": {"", "GET /res/v1/web/search?count=8&q=a%26b%3D%22c%22&text_decorations=false key",
			`{"web":{"results":[{"title":"Q&amp;A","url":"https://a.test/","description":"It&#x27;s <strong>here</strong>"}]}}`},
	} {
		address := serve(t, func(w http.ResponseWriter, r *http.Request) {
			body, _ := io.ReadAll(r.Body)
			got := fmt.Sprintln(r.Method, r.URL, r.Header.Get("Authorization")+r.Header.Get("X-Subscription-Token"), string(body))
			if strings.TrimSpace(got) != test.request {
				t.Errorf("%s received %s", engine, got)
			}
			fmt.Fprint(w, test.reply)
		})
		tool := newWeb(t, Config{Search: engine, SearchAddress: address + test.path, APIKey: "key"}).Tools[0]
		if got := tool.Invoke(t.Context(), `{"query":"a&b=\"c\""}`, nil); tool.Name != "web_search" || got.Text != "1. Q&A\nhttps://a.test/\nIt's here" {
			t.Errorf("%s: got %q", engine, got.Text)
		}
		want(t, tool.Invoke(t.Context(), `{"query":" "}`, nil), true, "1 to 400 characters")
	}
}

func TestBraveIsNotSentMoreWordsThanItTakes(t *testing.T) {
	address := serve(t, func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "{}") })
	ask := func(engine string, words int) troupe.Result {
		tool := newWeb(t, Config{Search: engine, SearchAddress: address, APIKey: "key"}).Tools[0]
		return tool.Invoke(t.Context(), `{"query":"`+strings.Repeat("a ", words)+`"}`, nil)
	}
	want(t, ask(brave, 51), true, "up to 50 words")
	want(t, ask(brave, 50), false, "no results")
	want(t, ask(tavily, 51), false, "no results")
}

func TestSearchFaultsAreExplained(t *testing.T) {
	want(t, search(t, brave, 200, `{"type":"search"}`), false, "no results")
	want(t, search(t, searxng, 200, `{"results":[],"unresponsive_engines":[]}`), false, "no results")
	want(t, search(t, searxng, 200, `{"results":[],"unresponsive_engines":[["google","CAPTCHA"]]}`), true, "CAPTCHA")
	want(t, search(t, searxng, 403, `<h1>Forbidden</h1>`), true, "add json to search.formats")
	want(t, search(t, searxng, 200, `<html>`), true, "check the address")
	want(t, search(t, brave, 429, `{"error":{"detail":"Rate limit exceeded"}}`), true, "HTTP 429 Too Many Requests: Rate limit exceeded")
	want(t, search(t, tavily, 401, `{"detail":{"error":"Bad key secret"}}`), true, "Bad key [key]")
	want(t, search(t, tavily, 200, strings.Repeat(" ", maxSearchReply)+"{}"), true, "limit of 2 MiB")

	many := strings.Repeat(`{"url":"https://a.test","content":"`+strings.Repeat("é", 5000)+`"},`, 30)
	if got := search(t, tavily, 200, `{"results":[`+many+`{}]}`).Text; strings.Count(got, "https://") != maxHits || len(got) > 6000 {
		t.Errorf("got %d bytes: %.100s", len(got), got)
	}
}

func TestSettings(t *testing.T) {
	if tools := newWeb(t, Config{}).Tools; len(tools) != 1 || tools[0].Name != "web_read" {
		t.Errorf("with no search: %v", tools)
	}
	access := newWeb(t, Config{Search: searxng, SearchAddress: "http://ann:secret@sx.test/?key=secret", AllowHosts: []string{"10.0.0.0/8", "https://ann:secret@wiki.test/a"}}).Access
	if got := strings.Join(access, "; "); got != "reads pages on any public address; reads pages on 10.0.0.0/8; reads pages on wiki.test; connects to http://sx.test/search" {
		t.Errorf("the access is %s", got)
	}
	for _, test := range []struct {
		setting string
		config  Config
	}{
		{"search:", Config{Search: "bing"}}, {"search:", Config{APIKey: "k"}}, {"searchAddress:", Config{Search: searxng}},
		{"apiKey:", Config{Search: brave}}, {"apiKey:", Config{Search: tavily, APIKey: "a\nb"}},
		{"timeout:", Config{Timeout: -1}}, {"maxTextBytes:", Config{MaxTextBytes: 3}}, {"allowHosts:", Config{AllowHosts: []string{"a b"}}},
	} {
		if _, err := New(test.config); err == nil || !strings.HasPrefix(err.Error(), test.setting) {
			t.Errorf("%+v: got %v", test.config, err)
		}
	}
}
