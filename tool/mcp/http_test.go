package mcp

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
)

func TestALostSessionIsOpenedAgainAndTheCallResent(t *testing.T) {
	t.Parallel()
	for name, lost := range map[string]struct {
		status int
		body   string
	}{
		"plain 404":    {404, "session not found"},
		"JSON-RPC 404": {404, `{"jsonrpc":"2.0","id":"server-error","error":{"code":-32600,"message":"Gone"}}`},
		"400":          {400, `{"jsonrpc":"2.0","id":null,"error":{"code":-32000,"message":"Bad Request: No valid session ID provided"}}`},
	} {
		t.Run(name, func(t *testing.T) {
			site := newSite(t)
			site.serve(nil)
			who := toolOf(t, start(t, site.config()), "s_who")
			first := who.Invoke(t.Context(), "", nil)
			wantText(t, who.Invoke(t.Context(), "", nil), first.Text)

			_, restarted := site.serve(nil)
			site.handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				if r.Header.Get("Mcp-Session-Id") == strings.TrimSpace(first.Text) {
					http.Error(w, lost.body, lost.status)
					return
				}
				restarted.ServeHTTP(w, r)
			}))
			var calls sync.WaitGroup
			for range 8 {
				calls.Go(func() {
					if result := who.Invoke(t.Context(), "", nil); result.Error || result.Text == first.Text {
						t.Errorf("got %+v", result)
					}
				})
			}
			calls.Wait()
		})
	}
}

func TestACallThatMayHaveArrivedIsNotResent(t *testing.T) {
	t.Parallel()
	for _, fail := range []func(http.ResponseWriter){
		func(w http.ResponseWriter) { w.WriteHeader(http.StatusBadGateway) },
		func(http.ResponseWriter) { panic(http.ErrAbortHandler) },
	} {
		site := newSite(t)
		_, handler := site.serve(nil)
		who := toolOf(t, start(t, site.config()), "s_who")
		before := who.Invoke(t.Context(), "", nil)
		var posts atomic.Int32
		site.handle(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { posts.Add(1); fail(w) }))
		if wantError(t, who.Invoke(t.Context(), "", nil), "may or may not have taken effect"); posts.Load() != 1 {
			t.Errorf("it was sent %d times", posts.Load())
		}
		site.handle(handler)
		wantText(t, who.Invoke(t.Context(), "", nil), before.Text)
	}
}

func TestEachRequestHasItsOwnCallersCredential(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	_, handler := site.serve(nil)
	var owners sync.Map
	site.handle(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller := r.Header.Get("Authorization")
		if id := r.Header.Get("Mcp-Session-Id"); id != "" {
			if owner, _ := owners.LoadOrStore(id, caller); owner != caller {
				t.Errorf("%s used the session of %s", caller, owner)
			}
		}
		if r.Header.Get("X-Key") != "k" || r.URL.RawQuery != "q=1" {
			t.Errorf("%s %s lacks a setting: %v", r.Method, r.URL, r.Header)
		}
		handler.ServeHTTP(w, r)
	}))
	config := site.config()
	config.URL += "?q=1"
	config.Headers = map[string]string{"x-key": "k", "authorization": "fixed", "Accept": "text/plain"}
	fixed := toolOf(t, start(t, config), "s_who")
	config.ForwardAuthorization = true
	forwarding := toolOf(t, start(t, config), "s_who")
	if fixed.NeedsCredential || !forwarding.NeedsCredential {
		t.Error("NeedsCredential does not follow ForwardAuthorization")
	}
	var calls sync.WaitGroup
	for i := range 12 {
		calls.Go(func() {
			caller := fmt.Sprint("Bearer user", i%3)
			ctx := troupe.WithCredential(t.Context(), caller)
			for tool, want := range map[*troupe.Tool]string{fixed: "fixed", forwarding: caller} {
				if got := tool.Invoke(ctx, "", nil).Text; !strings.HasSuffix(got, " "+want) {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		})
	}
	calls.Wait()
}

func TestCallersAreBounded(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	site.handle(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }))
	config := site.config()
	config.ForwardAuthorization = true
	server := start(t, config)
	for i := range maxCallers + 5 {
		_, err := server.Utility().Discover(troupe.WithCredential(t.Context(), fmt.Sprint(i)))
		if err == nil || !strings.Contains(err.Error(), "401 Unauthorized; check the credential") {
			t.Fatal(err)
		}
	}
	if len(server.links) != maxCallers || server.links["0"] != nil {
		t.Errorf("%d callers are kept", len(server.links))
	}
}

func TestRedirectsStayOnTheOrigin(t *testing.T) {
	t.Parallel()
	site, other := newSite(t), newSite(t)
	other.handle(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("the other origin got %v", r.Header) }))
	_, handler := site.serve(nil)
	routes := http.NewServeMux()
	routes.Handle("/mcp/", handler)
	routes.Handle("/mcp", http.RedirectHandler("/mcp/", http.StatusTemporaryRedirect))
	routes.Handle("/away", http.RedirectHandler(other.URL, http.StatusTemporaryRedirect))
	routes.HandleFunc("GET /sse", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "event: endpoint\ndata: %s\n\n", other.URL)
	})
	site.handle(routes)
	config := site.config()
	config.Headers = map[string]string{"Authorization": "key"}
	if got := run(t, start(t, config), "s_who", "").Text; !strings.HasSuffix(got, " key") {
		t.Errorf("got %q", got)
	}
	for _, path := range []string{"/away", "/sse"} {
		config.URL = site.URL + path
		if _, err := start(t, config).Utility().Discover(t.Context()); err == nil {
			t.Errorf("%s gave no error", path)
		}
	}
}

func TestPagesAndChangesOfTheList(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	remote, _ := site.serve(&sdk.ServerOptions{PageSize: 2})
	long := strings.Repeat("x", 70)
	for _, name := range []string{"a.b", "a_b", long + "1", long + "2"} {
		addTool(remote, name, func(_ context.Context, r *sdk.CallToolRequest) string {
			return fmt.Sprint(r.Params.Name, " ", len(r.Params.Meta["troupe/idempotencyKey"].(string)))
		})
	}
	server := start(t, site.config())
	tools, err := server.Utility().Discover(t.Context())
	if len(tools) != 5 || err != nil {
		t.Fatal(tools, err)
	}
	for i, own := range map[int]string{0: "a.b", 1: "a_b", 3: long + "1", 4: long + "2"} {
		wantText(t, tools[i].Invoke(t.Context(), "", nil), own+" 32")
	}
	addTool(remote, "late", func(context.Context, *sdk.CallToolRequest) string { return "here" })
	wantText(t, run(t, server, "s_late", ""), "here")
}

func TestAnAwkwardStreamOfNotificationsCostsNothing(t *testing.T) {
	t.Parallel()
	for _, stream := range []http.HandlerFunc{
		func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() },
		func(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusInternalServerError) },
		func(w http.ResponseWriter, _ *http.Request) {
			w.Header().Set("Content-Type", "text/event-stream")
			_, _ = io.WriteString(w, "data: hello\n\n")
		},
	} {
		site := newSite(t)
		_, handler := site.serve(nil)
		routes := http.NewServeMux()
		routes.Handle("/", handler)
		routes.Handle("GET /", stream)
		site.handle(routes)
		server := start(t, site.config())
		wantText(t, run(t, server, "s_who", ""), run(t, server, "s_who", "").Text)
	}
}

func TestTheOlderSSETransport(t *testing.T) {
	t.Parallel()
	site := newSite(t)
	remote, _ := site.serve(nil)
	site.handle(sdk.NewSSEHandler(func(*http.Request) *sdk.Server { return remote }, nil))
	wantText(t, run(t, start(t, site.config()), "s_who", ""), "somebody")
}

func TestCloseLetsACallFinishWithinItsTimeout(t *testing.T) {
	t.Parallel()
	for _, finishes := range []bool{true, false} {
		site := newSite(t)
		remote, _ := site.serve(nil)
		began, finish := make(chan struct{}), make(chan struct{})
		addTool(remote, "slow", func(context.Context, *sdk.CallToolRequest) string {
			close(began)
			<-finish
			return "finished"
		})
		config := site.config()
		if !finishes {
			config.Timeout = 50 * time.Millisecond
		}
		server := start(t, config)
		slow, who := *toolOf(t, server, "s_slow"), toolOf(t, server, "s_who")
		slow.Timeout = -1
		var result troupe.Result
		var running sync.WaitGroup
		running.Go(func() { result = slow.Invoke(t.Context(), "", nil) })
		<-began
		running.Go(func() { _ = server.Close() })
		eventually(t, "new calls are refused", func() bool {
			return strings.Contains(who.Invoke(t.Context(), "", nil).Text, "closed, so the call did not run")
		})
		if finishes {
			close(finish)
			running.Wait()
			wantText(t, result, "finished")
		} else {
			running.Wait()
			close(finish)
			wantError(t, result, "may or may not have taken effect")
		}
	}
}

func TestALongNameIsLegalStableAndCallsItsTool(t *testing.T) {
	t.Parallel()
	long := "files." + strings.Repeat("x", 57) // the prefix takes it past 64
	offered := func(names ...string) map[string]string {
		site := newSite(t)
		server, _ := site.serve(nil)
		for _, name := range names {
			addTool(server, name, func(context.Context, *sdk.CallToolRequest) string { return name })
		}
		client := start(t, site.config())
		toolOf(t, client, "s_who")
		tools, _ := client.Utility().Discover(t.Context())
		byResult := map[string]string{}
		for _, tool := range tools {
			byResult[tool.Invoke(t.Context(), "", nil).Text] = tool.Name
		}
		return byResult
	}
	alone, both := offered(long+"1"), offered(long+"0", long+"1")
	name := alone[long+"1"]
	if !regexp.MustCompile(`^[\w-]{1,64}$`).MatchString(name) || both[long+"1"] != name || both[long+"0"] == "" || both[long+"0"] == name {
		t.Errorf("got %q, and then %q", alone, both)
	}
}
