package server_test

import (
	"context"
	"encoding/base64"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/golang-jwt/jwt/v5"
	"github.com/oauth2-proxy/mockoidc"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/modeltest"
)

func TestEveryRouteChecksItsCaller(t *testing.T) {
	r := newRig(t, withFiles(map[string]string{"agents/filed.md": "Hi"}))
	c := r.ann.open(`{"title":"private"}`)
	c.at("POST", "/messages", `{"text":"call pay","files":[{"name":"a","data":"YQ=="}]}`).want(202)
	before := c.settled()
	fill := strings.NewReplacer("{id}", c.id, "{call}", before.Waiting[0].ID, "{blob}", troupe.BlobHash([]byte("a")),
		"{owner}", "ann", "{agent}", "filed", "{utility}", "orders", "{tool}", "lookup")

	stranger, err := mockoidc.RandomKeypair(2048)
	r.check(err)
	claims := jwt.MapClaims{"iss": issuer.Issuer(), "aud": "troupe", "sub": "ann", "exp": time.Now().Add(time.Hour).Unix()}
	forged, _ := stranger.SignJWT(claims)
	unsigned, _ := jwt.NewWithClaims(jwt.SigningMethodNone, claims).SignedString(jwt.UnsafeAllowNoneSignatureType)
	refused := []string{
		"", "wrong", adminToken + "x", forged, unsigned, tokenFor("", nil),
		tokenFor("ann", jwt.MapClaims{"exp": time.Now().Add(-time.Minute).Unix()}),
		tokenFor("ann", jwt.MapClaims{"aud": "other"}), tokenFor("ann", jwt.MapClaims{"iss": r.url}),
	}
	// Any other route must refuse a user who is not the owner, so a new one is tested too.
	forAnyUser := []string{
		"GET /healthz", "GET /openapi.json", "GET /api/me", "DELETE /api/session", "GET /api/conversations", "POST /api/conversations",
		"GET /api/waiting", "GET /api/agents", "GET /api/agents/{agent}/artifacts", "GET /v1/models", "GET /v1/models/{agent}", "POST /mcp",
	}
	var patterns []string
	for path, methods := range as[struct {
		Paths map[string]map[string]struct{}
	}](r.admin.do("GET /openapi.json", "")).Paths {
		for method := range methods {
			patterns = append(patterns, strings.ToUpper(method)+" "+path)
		}
	}
	for _, pattern := range append(patterns, "GET /", "GET /ui/app.js", "GET /unknown") {
		line, headers := fill.Replace(pattern), []string{"X-Troupe-Conversation", c.id}
		for _, token := range refused {
			if got := (caller{r, token}).do(line, "{}", headers...); pattern == "GET /healthz" {
				got.want(200)
			} else {
				contains(t, got.want(401).header.Get("WWW-Authenticate"), "Bearer")
			}
		}
		got := r.bob.do(line, "{}", headers...)
		switch {
		case strings.Contains(string(got.body), "private"):
			t.Errorf("%s shows Ann's conversation to Bob", pattern)
		case strings.Contains(pattern, "{id}") || pattern == "POST /v1/chat/completions":
			got.want(404, "there is no conversation")
		case !slices.Contains(forAnyUser, pattern) && slices.Contains(patterns, pattern):
			got.want(403)
		}
	}
	r.bob.do("GET /api/conversations?owner=ann", "").want(403)
	r.bob.do("GET /api/waiting?owner=ann", "").want(403)
	equal(t, c.settled(), before)
	equal(t, len(r.runs()), 0)
}

func TestUnreachableIssuerIsNoVerdictOnAToken(t *testing.T) {
	down := httptest.NewServer(http.NotFoundHandler())
	defer down.Close()
	r := newRig(t, func(r *rig) { r.options.Settings.OIDC.Issuer = down.URL })
	r.ann.do("GET /api/me", "").want(503, "issuer")
	r.admin.do("GET /api/me", "").want(200, `"admin":true`)
}

func TestStreamEndsWithItsToken(t *testing.T) {
	r := newRig(t)
	brief := caller{r, tokenFor("ann", jwt.MapClaims{"exp": time.Now().Add(4 * time.Second).Unix()})}
	equal(t, outline(r.ann.open("").by(brief).listen().until("")), "state")
}

func TestUserSeesOnlyWhatTheWorkspaceAllows(t *testing.T) {
	secrets := []string{"secret-thought", "secret-instruction", "secret-result", "secret-advice", "secret-cause"}
	for _, test := range []struct {
		allow func(*rig)
		want  []string
	}{
		{func(*rig) {}, nil},
		{func(r *rig) { r.options.Settings.ShowReasoning = true }, secrets[:1]},
		{func(r *rig) { r.options.Settings.ShowPrompts = true }, secrets[1:2]},
		{func(r *rig) { r.options.Settings.ShowResults = true }, secrets[2:4]},
		{func(r *rig) { r.ann = r.eve }, secrets},
	} {
		r := newRig(t, test.allow, func(r *rig) {
			expert := &troupe.Assistant{Name: "expert", Model: modeltest.Func(func(*troupe.Request) modeltest.Reply { return modeltest.Say("secret-advice") })}
			r.helper.Tools = append(r.helper.Tools, troupe.AgentTool(expert))
		})
		c := r.ann.open("")
		stream := c.listen()
		var seen strings.Builder
		for _, text := range []string{`call lookup;expert {"request":"?"}`, "fail"} {
			c.say(text)
			for _, event := range stream.until(troupe.EventTurnEnd) {
				line, _ := event.MarshalJSON()
				seen.Write(line)
			}
			for _, streamed := range []string{"true", "false"} {
				seen.Write(r.ann.do("POST /v1/chat/completions", `{"stream":`+streamed+`,"messages":[{"role":"user","content":"`+strings.ReplaceAll(text, `"`, `\"`)+`"}]}`).body)
			}
		}
		for _, path := range []string{"", "/events", "/export", "/export?format=markdown", "/prompt"} {
			seen.Write(c.at("GET", path, "").body)
		}
		for _, path := range []string{"/api/agents", "/api/agents/helper", "/api/agents/helper/prompt"} {
			seen.Write(r.ann.do("GET "+path, "").body)
		}
		got := slices.DeleteFunc(slices.Clone(secrets), func(secret string) bool { return !strings.Contains(seen.String(), secret) })
		equal(t, strings.Join(got, " "), strings.Join(test.want, " "))
		equal(t, len(c.events()), len(c.by(r.admin).events()))
	}
}

func TestHostAndOrigin(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.options.Settings.Hosts, r.options.Settings.Origins = []string{"chat.example.com"}, []string{"https://app.example.com"}
	})
	for host, status := range map[string]int{
		"localhost:1": 200, "[::1]:1": 200, "Chat.Example.com.": 200,
		"evil.example.com": 403, "localhost.example.com": 403, "127.0.0.1.example.com": 403,
	} {
		r.admin.do("GET /api/me", "", "Host", host).want(status)
	}
	for origin, status := range map[string]int{
		r.url: 201, "https://app.example.com": 201,
		"null": 403, "http://127.0.0.1:1": 403, "http://app.example.com": 403, "https://app.example.com.evil.example": 403,
	} {
		got := r.admin.do("POST /api/conversations", "", "Origin", origin).want(status)
		equal(t, got.header.Get("Access-Control-Allow-Origin") != "", origin == "https://app.example.com")
	}
	got := caller{r, ""}.do("OPTIONS /api/conversations", "", "Origin", "https://app.example.com", "Access-Control-Request-Headers", "authorization").want(204)
	equal(t, []string{got.header.Get("Access-Control-Allow-Headers"), got.header.Get("Access-Control-Allow-Credentials")}, []string{"authorization", ""})
}

func TestLinkBecomesACookieForThePageAlone(t *testing.T) {
	r := newRig(t, func(r *rig) { r.options.Settings.Origins = []string{"https://app.example.com"} })
	browser := caller{r, ""}
	equal(t, browser.do("GET /?token=wrong", "").want(401).header.Get("Set-Cookie"), "")
	got := browser.do("GET /?token="+adminToken, "").want(303).header
	cookie, err := http.ParseSetCookie(got.Get("Set-Cookie"))
	r.check(err)
	equal(t, []any{got.Get("Location"), cookie.HttpOnly, cookie.SameSite}, []any{"./", true, http.SameSiteLaxMode})

	pair := cookie.Name + "=" + cookie.Value
	browser.do("POST /api/conversations", "", "Cookie", pair, "Origin", r.url).want(201)
	browser.do("POST /api/conversations", "", "Cookie", pair, "Origin", "https://app.example.com").want(401)
	browser.do("GET /api/conversations", "", "Cookie", pair, "Sec-Fetch-Site", "same-site").want(401)
	contains(t, browser.do("DELETE /api/session", "", "Cookie", pair).want(204).header.Get("Set-Cookie"), "Max-Age=0")
}

// A lateBody does something before it can be read.
type lateBody struct {
	io.Reader
	first func()
}

func (b lateBody) Read(p []byte) (int, error) {
	b.first()
	return b.Reader.Read(p)
}

type deadlineRecorder struct {
	*httptest.ResponseRecorder
	deadline time.Time
}

func (w *deadlineRecorder) SetReadDeadline(deadline time.Time) error {
	w.deadline = deadline
	return nil
}

func TestLimits(t *testing.T) {
	tooMany := func(a answer, want string) {
		t.Helper()
		equal(t, a.want(429, want).header.Get("Retry-After") != "", true)
	}
	const hi = `{"messages":[{"role":"user","content":"Hi"}]}`

	t.Run("body", func(t *testing.T) {
		r := newRig(t, func(r *rig) { r.options.Settings.MaxBody = 1000 })
		large := `{"text":"` + strings.Repeat("a", 1000) + `"}`
		for _, path := range []string{"/api/conversations/" + r.admin.open("").id + "/messages", "/v1/chat/completions", "/mcp"} {
			r.admin.do("POST "+path, large).want(413, "1000 bytes")
			unsized := r.admin.request("POST "+path, "", "Content-Type", "application/json", "Accept", "application/json, text/event-stream")
			unsized.Body, unsized.ContentLength = io.NopCloser(strings.NewReader(large)), -1
			response, err := client.Do(unsized)
			r.check(err)
			response.Body.Close()
			equal(t, response.StatusCode, 413)
		}
	})
	t.Run("turns", func(t *testing.T) {
		r := newRig(t, func(r *rig) { r.options.Settings.MaxTurns, r.options.Settings.UserTurns = 20, 2 })
		var burst sync.WaitGroup
		statuses := make([]int, 8)
		for i := range statuses {
			c := r.ann.open("")
			burst.Go(func() { statuses[i] = c.post("hang").status })
		}
		burst.Wait()
		equal(t, slices.Sorted(slices.Values(statuses)), []int{202, 202, 429, 429, 429, 429, 429, 429})
		tooMany(r.ann.do("POST /v1/chat/completions", hi), "2 turns")
		for range 18 {
			r.admin.open("").post("hang").want(202)
		}
		last := r.bob.open("")
		tooMany(last.post("Hi"), "20 turns")
		close(r.gate)
		r.eventually("the turns end", func() bool { return !r.server.Busy() })
		last.post("Hi").want(202)
	})
	t.Run("turns that go on after a wait", func(t *testing.T) {
		r := newRig(t, func(r *rig) { r.options.Settings.MaxTurns, r.options.Settings.UserTurns = 2, 1 })
		approver := func(c talk) func() answer {
			call := "/calls/" + c.say("call pay").Waiting[0].ID
			r.eventually("the turn ends", func() bool { return !r.server.Busy() })
			return func() answer { return c.at("POST", call, `{"approve":true}`) }
		}
		ann, bob, busy := approver(r.ann.open("")), approver(r.bob.open("")), r.ann.open("")
		busy.post("hang").want(202)
		tooMany(ann(), "1 turns")
		busy.post("hang").want(202) // it may join the first turn, which must still hang
		r.admin.open("").post("hang").want(202)
		tooMany(bob(), "2 turns")
		close(r.gate)
		r.eventually("the turns end", func() bool { return !r.server.Busy() })
		equal(t, string(ann().want(202).body), string(ann().want(202).body))
	})
	t.Run("turns that end while a body arrives", func(t *testing.T) {
		r := newRig(t, func(r *rig) { r.options.Settings.UserTurns = 1 })
		c := r.ann.open("")
		c.post("hang").want(202)
		request, got := c.request("POST /api/conversations/"+c.id+"/messages", ""), httptest.NewRecorder()
		request.Host, request.Body = "localhost", io.NopCloser(lateBody{strings.NewReader(`{"text":"Hi"}`), sync.OnceFunc(func() {
			c.at("POST", "/cancel", "").want(202)
			c.settled()
			r.ann.open("").post("hang").want(202)
		})})
		r.server.ServeHTTP(got, request)
		equal(t, got.Code, 429)
	})
	t.Run("time for a body", func(t *testing.T) {
		r := newRig(t)
		for line, who := range map[string]caller{"POST /mcp": r.ann, "POST /": {r, ""}, "POST /api/conversations": {r, "wrong"}} {
			request, got := who.request(line, "{}"), &deadlineRecorder{ResponseRecorder: httptest.NewRecorder()}
			request.Host = "localhost"
			if r.server.ServeHTTP(got, request); got.deadline.IsZero() {
				t.Errorf("%s would wait for its body for ever", line)
			}
		}
	})
	t.Run("rate", func(t *testing.T) {
		r := newRig(t, func(r *rig) { r.options.Settings.UserRequestsPerMinute = 1 })
		r.ann.do("GET /api/me", "").want(200)
		tooMany(r.ann.do("GET /api/me", ""), "a minute")
		r.bob.do("GET /api/me", "").want(200)
		r.admin.do("GET /api/me", "").want(200)
	})
	t.Run("streams", func(t *testing.T) {
		r := newRig(t, func(r *rig) { r.options.Settings.UserStreams = 1 })
		c := r.ann.open("")
		c.listen()
		tooMany(c.at("GET", "/events", "", "Accept", "text/event-stream"), "1 streams")
	})
	t.Run("tokens", func(t *testing.T) {
		r := newRig(t, func(r *rig) { r.options.Settings.UserTokensPerDay = 31 })
		c := r.ann.open("")
		c.say("Hi")
		r.ann.do("POST /v1/chat/completions", hi).want(200)
		stream := c.listen()
		c.post("hang").want(202) // its cancelled reply costs the last token
		stream.until(troupe.EventDelta)
		c.at("POST", "/cancel", "").want(202)
		r.eventually("the turn ends", func() bool { return !r.server.Busy() })

		r.ann.do("DELETE /api/users/ann/conversations", "").want(200)
		r.stop()
		r.start()
		tooMany(r.ann.open("").post("Hi"), "31 tokens")
		tooMany(r.ann.do("POST /v1/chat/completions", hi), "rate_limit_exceeded")
		r.bob.open("").post("Hi").want(202)
	})
	for ending, request := range map[string][2]string{"cancelled": {"POST", "/cancel"}, "deleted": {"DELETE", ""}} {
		t.Run("input of a turn that is "+ending, func(t *testing.T) {
			r := newRig(t, func(r *rig) { r.options.Settings.UserTokensPerDay = 1000 })
			c := r.ann.open("")
			c.say(strings.Repeat("long", 500)) // the model reports 15 tokens
			c.say(strings.Repeat("long", 10))
			c.say("fail")
			stream := c.listen()
			c.post("hang").want(202)
			stream.until(troupe.EventDelta)
			c.at(request[0], request[1], "")
			r.eventually("the turn ends", func() bool { return !r.server.Busy() })
			tooMany(r.ann.open("").post("Hi"), "1000 tokens")
		})
	}
}

func TestLogsAndMetricsHoldNoText(t *testing.T) {
	for _, logText := range []bool{false, true} {
		r := newRig(t, func(r *rig) { r.options.Settings.LogText = logText })
		c := r.ann.open(`{"title":"secret-title","state":{"a":"secret-state"}}`)
		c.say("call lookup;secret-tool")
		c.say("fail")
		r.ann.do("GET /api/conversations?q=secret-search", "").want(200)
		r.ann.do("GET /secret-path", "").want(404)
		r.ann.do("GET /?token="+adminToken, "").want(303)
		metrics := r.admin.do("GET /metrics", "").want(200, "go_goroutines", "troupe_turns_running",
			`troupe_turn_seconds_count{agent="helper",status="failed"} 1`, `troupe_tokens_total{agent="helper",direction="input"} 20`,
			`troupe_tool_calls_total{agent="helper",outcome="invalid"} 1`,
			`troupe_http_request_seconds_count{route="POST /api/conversations/{id}/messages",status="202"} 2`)
		r.stop()
		logged := r.logged.String()
		contains(t, logged, `"msg":"turn","conversation":"`+c.id+`","agent":"helper","status":"failed"`)
		if logText {
			contains(t, logged, "secret-cause")
			logged = strings.ReplaceAll(logged, "secret-cause", "")
		}
		for _, secret := range []string{"secret", adminToken, base64.RawURLEncoding.EncodeToString([]byte(adminToken)), r.ann.token} {
			equal(t, strings.Contains(logged+string(metrics.body), secret), false)
		}
	}
}

func TestProgressIsHiddenFromThoseWhoMayNotSeeResults(t *testing.T) {
	r := newRig(t, func(r *rig) {
		r.helper.Tools = append(r.helper.Tools, &troupe.Tool{Name: "scan", Run: func(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
			call.Progress("reading Bob's file")
			return troupe.Result{}, nil
		}})
	})
	chat := r.ann.open(`{}`)
	user, admin := chat.listen(), chat.by(r.admin).listen()
	chat.say("call scan {}")
	for listener, want := range map[*listener]bool{user: false, admin: true} {
		equal(t, slices.ContainsFunc(listener.until(troupe.EventTurnEnd), func(e troupe.Event) bool { return e.Text == "reading Bob's file" }), want)
	}
}
