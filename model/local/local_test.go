package local

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local/internal/hub/hubtest"
)

func TestConversationsShareOneServer(t *testing.T) {
	m := open(t, standIn(t))
	pids := make([]int, 50)
	var all sync.WaitGroup
	for i := range pids {
		all.Go(func() { pids[i] = ask(t, m, saying("hi")).PID })
	}
	all.Wait()
	if len(slices.Compact(pids)) != 1 {
		t.Errorf("several servers answered: %v", pids)
	}
}

func TestOptionsReachTheServer(t *testing.T) {
	path := standIn(t)
	for want, options := range map[string][]Option{
		"2048 1 ":  nil,
		"512 1 0":  {WithContextSize(512), WithGPULayers(0)},
		"6144 3 7": {WithContextSize(100_000), WithParallel(3), WithGPULayers(7)},
		"4096 2 ":  {WithContextSize(0), WithParallel(2), WithGPULayers(-1), WithProgress(nil), WithServer("")},
	} {
		e := ask(t, open(t, path, options...), saying("hi"))
		got := fmt.Sprint(e.flag("--ctx-size"), " ", e.flag("--parallel"), " ", e.flag("--n-gpu-layers"))
		if got != want || e.flag("--model") != path {
			t.Errorf("started with %q; want context, slots and layers %q", e.Args, want)
		}
	}
}

func TestServerIsPrivate(t *testing.T) {
	t.Setenv("OPENAI_API_KEY", "sk-secret")
	t.Setenv("LLAMA_ARG_PORT", "secret")
	t.Setenv("LLAMA_ARG_AGENT", "secret")
	t.Setenv("LLAMA_ARG_CONNECT", "secret")
	t.Setenv("LLAMA_ARG_CACHE_RAM", "5")
	m := open(t, standIn(t))
	e := ask(t, m, saying("hi"))
	if env := strings.Join(e.Env, "\n"); strings.Contains(env, "=sk-secret") || strings.Contains(env, "T=secret") || !slices.Contains(e.Env, "LLAMA_ARG_CACHE_RAM=5") {
		t.Error("the server must inherit the user's tuning, and neither keys nor addresses")
	}
	if strings.Contains(strings.Join(e.Args, " "), m.latest.loaded.server.Key) {
		t.Error("the key is on the command line")
	}
	if e.flag("--port") != "" {
		t.Skip("no socket on this system")
	}
	dir := filepath.Dir(e.flag("--host"))
	if stat, err := os.Stat(dir); err != nil || stat.Mode().Perm() != 0o700 {
		t.Errorf("the socket's folder is open to others: %v", err)
	}
	must(t, m.Close())
	if _, err := os.Stat(dir); err == nil {
		t.Error("Close left the socket's folder")
	}
}

func TestLongTemporaryFolderFallsBackToLoopback(t *testing.T) {
	path, long := standIn(t), filepath.Join(t.TempDir(), strings.Repeat("x", 100))
	must(t, os.Mkdir(long, 0o700))
	t.Setenv("TMPDIR", long)
	if e := ask(t, open(t, path), saying("hi")); e.flag("--host") != "127.0.0.1" {
		t.Errorf("started with %q", e.Args)
	}
}

func TestRestartsAfterACrash(t *testing.T) {
	m := open(t, standIn(t))
	before := ask(t, m, saying("hi"))
	_, err := troupe.Collect(m.Generate(t.Context(), saying("crash")))
	wantLine(t, err, "tiny model.gguf", "llama-server stopped", "fatal error in ggml")
	if failure, ok := errors.AsType[*troupe.ModelError](err); !ok || !failure.Temporary {
		t.Errorf("%v is not worth a retry", err)
	}
	if after := ask(t, m, saying("hi")); after.PID == before.PID {
		t.Error("the same server answered")
	}
}

func TestRestartsWhenItsSocketIsClearedAway(t *testing.T) {
	m := open(t, standIn(t))
	e := ask(t, m, saying("hi"))
	if e.flag("--port") != "" {
		t.Skip("no socket on this system")
	}
	must(t, os.Remove(e.flag("--host")))
	_, err := troupe.Collect(troupe.Retry(1)(m).Generate(t.Context(), saying("hi")))
	must(t, err)
}

func TestFailedLoadSaysWhyAndIsTriedAgain(t *testing.T) {
	m, next := open(t, standIn(t)), holdLoading(t)
	errs := make(chan error)
	go func() { errs <- m.Start(t.Context()) }()
	_, _ = fmt.Fprintln(next(), "fail")
	wantLine(t, <-errs, "could not load", "out of memory")
	go func() { errs <- m.Start(t.Context()) }()
	_, _ = fmt.Fprintln(next(), "ok")
	must(t, <-errs)
}

func TestOneCallerGivingUpDoesNotFailAnother(t *testing.T) {
	m, next := open(t, standIn(t)), holdLoading(t)
	ctx, cancel := context.WithCancel(t.Context())
	first, second := make(chan error), make(chan error)
	go func() { first <- m.Start(ctx) }()
	server := next()
	go func() { second <- m.Start(t.Context()) }()
	cancel()
	if err := <-first; !errors.Is(err, context.Canceled) {
		t.Errorf("the first caller got %v", err)
	}
	awaitExit(t, server)
	_, _ = fmt.Fprintln(next(), "ok")
	must(t, <-second)
}

func TestServerOutlivesTheContextThatStartedIt(t *testing.T) {
	m := open(t, standIn(t))
	ctx, cancel := context.WithCancel(t.Context())
	var err error
	for _, err = range m.Generate(ctx, saying("hang")) {
		cancel()
	}
	cancel()
	if !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
	first := m.latest
	if ask(t, m, saying("hi")); m.latest != first {
		t.Error("the server was started again")
	}
}

func TestClose(t *testing.T) {
	path := standIn(t)
	wantClosed := func(t *testing.T, m *Model, err error) {
		t.Helper()
		for _, err := range []error{err, m.Start(t.Context())} {
			if !errors.Is(err, ErrClosed) {
				t.Errorf("got %v, want ErrClosed", err)
			}
		}
	}
	t.Run("before use", func(t *testing.T) {
		m := open(t, path)
		must(t, m.Close())
		_, err := troupe.Collect(m.Generate(t.Context(), saying("hi")))
		wantClosed(t, m, err)
	})
	t.Run("while loading", func(t *testing.T) {
		m, next, errs := open(t, path), holdLoading(t), make(chan error)
		go func() { errs <- m.Start(t.Context()) }()
		server := next()
		must(t, m.Close())
		awaitExit(t, server)
		wantClosed(t, m, <-errs)
	})
	t.Run("during a reply", func(t *testing.T) {
		m := open(t, path)
		var err error
		for _, err = range m.Generate(t.Context(), saying("hang")) {
			must(t, m.Close())
		}
		wantClosed(t, m, err)
	})
}

func TestServerDoesNotOutliveAKilledOwner(t *testing.T) {
	owner, next := exec.Command(os.Args[0], "own", standIn(t)), holdLoading(t)
	t.Setenv("TMPDIR", t.TempDir())
	must(t, owner.Start())
	server := next()
	_, _ = fmt.Fprintln(server, "ok")
	must(t, owner.Process.Kill())
	_ = owner.Wait()
	awaitExit(t, server)
}

func TestWrongSettingsFailBeforeAnyDownload(t *testing.T) {
	standIn(t)
	hub := hubtest.Start(t, nil)
	hub.Close()
	for want, option := range map[string]Option{
		"context size is -1":     WithContextSize(-1),
		"context size is 8;":     WithContextSize(8),
		"parallel is 1000":       WithParallel(1000),
		"troupe-no-such-program": WithServer("troupe-no-such-program"),
	} {
		wantLine(t, open(t, "", option).Start(t.Context()), want)
	}
}

func TestConversationsThatTakeTurnsInOneSlotHaveTheirCachesSaved(t *testing.T) {
	path := standIn(t)
	for slots, want := range map[int]string{1: "0.9", 2: ""} {
		if got := ask(t, open(t, path, WithParallel(slots)), saying("hi")).flag("--slot-prompt-similarity"); got != want {
			t.Errorf("with %d slots the similarity is %q, want %q", slots, got, want)
		}
	}
}
