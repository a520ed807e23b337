package openai_test

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/openai"
)

// paced returns a model whose server sends a part after each pause, and then stalls.
func paced(pause time.Duration, parts ...string) *openai.Model {
	return offline("m", func(r *http.Request) io.Reader { return &pacedBody{r.Context(), pause, parts} }, openai.WithIdleTimeout(time.Minute))
}

type pacedBody struct {
	ctx   context.Context
	pause time.Duration
	parts []string
}

func (b *pacedBody) Read(p []byte) (int, error) {
	var ready <-chan time.Time
	if len(b.parts) > 0 {
		ready = time.After(b.pause)
	}
	select {
	case <-ready:
		n := copy(p, b.parts[0])
		b.parts = b.parts[1:]
		return n, nil
	case <-b.ctx.Done():
		return 0, b.ctx.Err()
	}
}

func TestIdleTimeout(t *testing.T) {
	repeat := func(part string, n int) []string { return slices.Repeat([]string{part}, n) }
	const pause = 50 * time.Second
	for _, c := range []struct {
		name   string
		parts  []string
		took   time.Duration
		stalls bool
	}{
		{"silence", nil, time.Minute, true},
		{"a stall", []string{say("Hi")}, pause + time.Minute, true},
		{"only keep-alives", repeat(": wait\n\n", 99), 9 * pause, true},
		{"keep-alives, then a reply", append(repeat("\n", 3), hello), 4*pause + 100*time.Millisecond, false},
		{"a slow reply", append(repeat(say("Hi"), 20), done), 21*pause + 100*time.Millisecond, false},
		{"a reason with each chunk", []string{say("a") + finish("stop") + say("b") + finish("stop"), say("c") + finish("stop"), done}, 3*pause + 100*time.Millisecond, false},
		{"a reason inside a call", []string{piece(0, "c1", "get", `{"x"`) + finish("stop"), piece(0, "", "", ":1}") + done}, 2*pause + 100*time.Millisecond, false},
		{"usage that never comes", []string{say("Hi") + finish("stop")}, pause + 5*time.Second, false},
	} {
		synctest.Test(t, func(t *testing.T) {
			start := time.Now()
			_, err := troupe.Collect(paced(pause, c.parts...).Generate(t.Context(), ask()))
			cause, _ := errors.AsType[*troupe.ModelError](err)
			if c.stalls != (err != nil) || c.stalls && (cause == nil || !cause.Temporary || !strings.Contains(cause.Message, "stalled")) || time.Since(start) != c.took {
				t.Errorf("%s: %v after %v", c.name, err, time.Since(start))
			}
		})
	}
}

func TestIdleTimeoutBeforeTheResponse(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		client := &http.Client{Transport: transport(func(r *http.Request) (*http.Response, error) {
			<-r.Context().Done()
			return nil, r.Context().Err()
		})}
		_ = failure(t, openai.New("m", openai.WithHTTPClient(client)), "stalled for over 5m0s")
	})
}

func TestSlowReaderIsNotAStall(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		for _, err := range paced(time.Second, say("a"), say("b"), done).Generate(t.Context(), ask()) {
			if err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Hour)
		}
	})
}

func TestConnectionIsReused(t *testing.T) {
	var clients sync.Map
	model := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		clients.Store(r.RemoteAddr, true)
		fmt.Fprint(w, hello)
		w.(http.Flusher).Flush()
	}).model("m")
	for range 20 {
		generate(t, model, ask())
	}
	connections := 0
	for range clients.Range {
		connections++
	}
	if connections > 5 { // a busy machine may lose a few
		t.Errorf("%d connections for 20 calls", connections)
	}
}

func TestDeadConnectionIsReplaced(t *testing.T) {
	var served sync.Map
	model := serve(t, func(w http.ResponseWriter, r *http.Request, _ string) {
		if _, again := served.LoadOrStore(r.RemoteAddr, true); again {
			panic(http.ErrAbortHandler)
		}
		fmt.Fprint(w, hello)
	}).model("m")
	for range 5 {
		generate(t, model, ask())
	}

	s := serve(t, func(http.ResponseWriter, *http.Request, string) { panic(http.ErrAbortHandler) })
	if !failure(t, s.model("m"), "the connection broke").Temporary || len(s.received()) != 1 {
		t.Errorf("a new connection that breaks is for the caller to retry; got %d requests", len(s.received()))
	}
}

func TestConcurrentCallsKeepTheirOwnBytes(t *testing.T) {
	model := serve(t, func(w http.ResponseWriter, _ *http.Request, body string) { fmt.Fprint(w, say(body)+done) }).model("m")
	var group sync.WaitGroup
	for i := range 16 {
		group.Go(func() {
			for n := range 10 {
				text := strings.Repeat(fmt.Sprint(i, "-", n, " "), 1+n*n*50)
				reply, err := troupe.Collect(model.Generate(t.Context(), ask(troupe.User(text))))
				if err != nil || !strings.HasSuffix(reply.Message().Text, `"`+text+`"}]}`) {
					t.Errorf("call %d-%d got another's reply, or %v", i, n, err)
				}
			}
		})
	}
	group.Wait()
}
