//go:build unix

package server_test

import (
	"context"
	"crypto/rand"
	"fmt"
	"iter"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/pgtest"
	"github.com/troupe/troupe/server"
	"github.com/troupe/troupe/server/settings"
	"github.com/troupe/troupe/store/postgres"
	"github.com/troupe/troupe/store/sqlite"
)

func cpuTime() time.Duration {
	var usage syscall.Rusage
	_ = syscall.Getrusage(syscall.RUSAGE_SELF, &usage) // it fails only for a wrong argument
	return time.Duration(usage.Utime.Nano() + usage.Stime.Nano())
}

// BenchmarkLongConversation compares a user's turn after 3,000 turns with one after 50.
// docs/performance.md gives the method.
func BenchmarkLongConversation(b *testing.B) {
	b.Run("sqlite", func(b *testing.B) {
		store, err := sqlite.Open(b.Context(), filepath.Join(b.TempDir(), "troupe.db"))
		must(b, err)
		defer store.Close()
		compareTurns(b, store)
	})
	b.Run("postgres", func(b *testing.B) {
		store, err := postgres.Open(b.Context(), pgtest.Start(b).Database(b))
		must(b, err)
		defer store.Close()
		compareTurns(b, store)
	})
}

func must(b *testing.B, err error) {
	b.Helper()
	if err != nil {
		b.Fatal(err)
	}
}

func compareTurns(b *testing.B, store troupe.Store) {
	const turnsInARound = 100
	var summaries atomic.Int64
	agent := &troupe.Assistant{Name: "helper", Settings: troupe.Settings{ContextWindow: 2000}}
	agent.Model = troupe.ModelFunc(func(_ context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		if request.Summary {
			summaries.Add(1)
		}
		return func(yield func(troupe.Chunk, error) bool) {
			yield(troupe.Chunk{Text: text(100), Usage: &troupe.Usage{Input: 10, Output: 5}}, nil)
		}
	})
	srv, err := server.New(server.Options{
		Agents: []troupe.Agent{agent}, Store: store, Token: adminToken, Logger: slog.New(slog.DiscardHandler),
		Settings: &server.Settings{OIDC: settings.OIDC{Issuer: issuer.Issuer(), Audience: "troupe"}, UserRequestsPerMinute: -1},
	})
	must(b, err)
	ctx, stop := context.WithCancel(b.Context())
	var running sync.WaitGroup
	running.Go(func() { _ = srv.Run(ctx) })
	defer running.Wait()
	defer stop()

	token := tokenFor("ann", nil)
	call := func(id, method, path, body string) {
		request, recorder := httptest.NewRequestWithContext(ctx, method, "http://localhost"+path, strings.NewReader(body)), httptest.NewRecorder()
		request.Header.Set("Authorization", "Bearer "+token)
		request.Header.Set("X-Troupe-Conversation", id)
		if srv.ServeHTTP(recorder, request); recorder.Code != http.StatusOK {
			b.Fatalf("%s gave %d: %s", path, recorder.Code, recorder.Body)
		}
	}
	turn := func(id string, n int) {
		call(id, "POST", "/v1/chat/completions", fmt.Sprintf(`{"messages":[{"role":"user","content":"%d %s"}]}`, n, text(100)))
		call(id, "GET", "/api/conversations/"+id, "")
	}
	round := func(id string) time.Duration {
		before, began := summaries.Load(), cpuTime()
		for n := range turnsInARound {
			turn(id, n)
		}
		if summaries.Load() == before {
			b.Fatal("the round had no summary")
		}
		return cpuTime() - began
	}

	young := logOfTurns(b, agent, 50)
	old := copyLog(b, store, logOfTurns(b, agent, 3000))
	turn(old, -1)
	var after50, after3000 time.Duration
	for b.Loop() {
		after50 += round(copyLog(b, store, young))
		after3000 += round(old)
	}
	turns := float64(b.N * turnsInARound)
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(after50.Seconds()*1000/turns, "cpu-ms/turn-after-50")
	b.ReportMetric(after3000.Seconds()*1000/turns, "cpu-ms/turn-after-3000")
	b.ReportMetric(float64(after3000)/float64(after50), "ratio")
}

// logOfTurns has the turns in memory, which is faster than a commit for each event.
func logOfTurns(b *testing.B, agent troupe.Agent, turns int) []troupe.Event {
	runner := troupe.NewRunner(agent)
	for n := range turns {
		_, err := troupe.Ask[string](b.Context(), runner, "c", troupe.User(fmt.Sprint(n, " ", text(100))))
		must(b, err)
	}
	log, err := runner.Store().Read(b.Context(), "c", 0, 0)
	must(b, err)
	return log
}

func copyLog(b *testing.B, store troupe.Store, log []troupe.Event) (id string) {
	c, err := store.Create(b.Context(), troupe.Conversation{ID: rand.Text(), Agent: "helper", Owner: "ann", Title: "Long"})
	must(b, err)
	lease, err := store.Claim(b.Context(), c.ID, time.Minute)
	must(b, err)
	seq, err := store.Append(b.Context(), lease, log...)
	must(b, err)
	must(b, store.Release(b.Context(), lease, troupe.StatusIdle, seq))
	return c.ID
}
