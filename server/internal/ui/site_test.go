package ui_test

import (
	"context"
	"encoding/json"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server"
	"github.com/troupe/troupe/workspace"
)

const (
	token = "the-admins-token"
	// prefix is a proxy's, so that any address which is not relative fails.
	prefix = "/team"
)

// A site is a server with a copy of testdata/workspace, and a tab in which its admin is signed in.
type site struct {
	*tab
	model model
	dir   string
	store troupe.Store
	http  *httptest.Server
	url   string

	// down answers as a proxy without its server does. loseReceipts lets a message in, and its answer not out.
	// stale lets the page write, and not read. refuse turns messages away as a rate limit does.
	down, loseReceipts, stale, refuse atomic.Bool
	streams                           atomic.Int32
}

func start(tb testing.TB, configure ...func(*workspace.ServerSettings)) *site {
	tb.Helper()
	if t, ok := tb.(*testing.T); ok {
		t.Parallel()
	}
	s := &site{dir: tb.TempDir(), store: troupe.NewMemoryStore()}
	// The tab is made first and closed first, so that it does not see the server go.
	var stops []func()
	tb.Cleanup(func() {
		for _, stop := range stops {
			defer stop()
		}
	})
	s.tab = newTab(tb)

	provider := httptest.NewServer(&s.model)
	stops = append(stops, provider.Close)
	s.check(os.CopyFS(s.dir, os.DirFS("testdata/workspace")))
	s.save("troupe.yaml", "agent: helper\nmodel: mock/small\nproviders:\n  mock: {baseUrl: '"+provider.URL+"', apiKey: ''}\n")
	ws, err := workspace.Load(tb.Context(), workspace.Options{Dirs: []string{s.dir}, Model: "mock/small"})
	s.check(err)
	stops = append(stops, func() { _ = ws.Close() })

	settings := workspace.ServerSettings{Drain: 1}
	for _, change := range configure {
		change(&settings)
	}
	srv, err := server.New(server.Options{Workspace: ws, Store: s.store, Token: token, Settings: &settings, Logger: slog.New(slog.DiscardHandler)})
	s.check(err)
	s.http = httptest.NewServer(http.StripPrefix(prefix, s.proxy(srv)))
	s.url = s.http.URL + prefix + "/"
	ctx, cancel := context.WithCancel(context.Background())
	var running sync.WaitGroup
	running.Go(func() { _ = srv.Run(ctx) })
	stops = append(stops, s.http.Close, running.Wait, cancel)

	s.signIn(token)
	return s
}

func (s *site) proxy(next http.Handler) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if r.Header.Get("Accept") == "text/event-stream" {
			s.streams.Add(1)
			defer s.streams.Add(-1)
		}
		switch {
		case s.loseReceipts.Load() && strings.HasSuffix(r.URL.Path, "/messages"):
			next.ServeHTTP(httptest.NewRecorder(), r)
			http.Error(w, "", http.StatusGatewayTimeout)
		case s.refuse.Load() && strings.HasSuffix(r.URL.Path, "/messages"):
			http.Error(w, "", http.StatusTooManyRequests)
		case s.down.Load(), s.stale.Load() && r.Method == http.MethodGet:
			http.Error(w, "", http.StatusServiceUnavailable)
		default:
			next.ServeHTTP(w, r)
		}
	}
}

func (s *site) signIn(token string) {
	s.tb.Helper()
	// The page before must not go on polling with the next person's cookie.
	s.do(chromedp.Navigate("about:blank"), chromedp.Navigate(s.url+"?token="+token))
	s.see(".start h2", "Chat with helper")
}

// save writes a file of the workspace whole, as an editor does.
func (s *site) save(name, text string) {
	s.tb.Helper()
	path, temporary := filepath.Join(s.dir, name), filepath.Join(s.dir, ".saving")
	s.check(os.MkdirAll(filepath.Dir(path), 0o755))
	s.check(os.WriteFile(temporary, []byte(text), 0o644))
	s.check(os.Rename(temporary, path))
}

func (s *site) remove(name string) {
	s.tb.Helper()
	s.check(os.Remove(filepath.Join(s.dir, name)))
}

func (s *site) file(name string) string {
	s.tb.Helper()
	data, err := os.ReadFile(filepath.Join(s.dir, name))
	s.check(err)
	return string(data)
}

func (s *site) conversation() string {
	s.tb.Helper()
	return call[string](s.tab, `() => location.hash.split("/").at(-1)`)
}

// asAdmin is another client of the API. It returns the id in the answer, if there is one.
func (s *site) asAdmin(method, path, body string) (answer struct{ ID string }) {
	s.tb.Helper()
	request, err := http.NewRequestWithContext(s.tb.Context(), method, s.url+"api/"+path, strings.NewReader(body))
	s.check(err)
	request.Header.Set("Authorization", "Bearer "+token)
	response, err := s.http.Client().Do(request)
	s.check(err)
	defer response.Body.Close()
	if response.StatusCode >= http.StatusBadRequest {
		s.tb.Fatalf("%s %s: %s", method, path, response.Status)
	}
	_ = json.NewDecoder(response.Body).Decode(&answer)
	return answer
}

func (s *site) log(id string) []troupe.Event {
	s.tb.Helper()
	log, err := s.store.Read(s.tb.Context(), id, 0, 0)
	s.check(err)
	return log
}

// storeEvents adds to a log as a run does.
func (s *site) storeEvents(id string, events ...troupe.Event) {
	s.tb.Helper()
	var lease troupe.Lease
	s.until(func() (err error) {
		lease, err = s.store.Claim(s.tb.Context(), id, patience)
		return err
	})
	seq, err := s.store.Append(s.tb.Context(), lease, events...)
	s.check(err)
	s.check(s.store.Release(s.tb.Context(), lease, troupe.StatusIdle, seq))
}

// userMessages returns those that the open conversation has stored.
func (s *site) userMessages() (texts []string) {
	s.tb.Helper()
	for _, event := range s.log(s.conversation()) {
		if event.Role == troupe.RoleUser {
			texts = append(texts, event.Text)
		}
	}
	return texts
}

// answered waits until the turn is over, and the agents' messages are these.
func (s *site) answered(texts ...string) {
	s.tb.Helper()
	s.see(".row:not(.draft) > .agent > .markdown", texts...)
	s.see(".activity, .draft, .pending")
}
