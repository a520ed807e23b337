package troupe_test

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
)

func ExampleRunner_Work() {
	echo := troupe.NewAgent(troupe.Profile{Name: "echo"}, func(context.Context, *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) { yield(troupe.Say("Got it."), nil) }
	})
	runner := troupe.NewRunner(echo)
	ctx, stop := context.WithCancel(context.Background())
	var working sync.WaitGroup
	working.Go(func() { _ = runner.Work(ctx) })

	// Submit returns at once, and Work runs the turn.
	seq, _ := runner.Submit(ctx, "order-7", "", troupe.User("Hello"))
	for {
		if c, _ := runner.Store().Get(ctx, "order-7"); c.Status != troupe.StatusRunning {
			break
		}
		time.Sleep(time.Millisecond)
	}
	events, _ := runner.Store().Read(ctx, "order-7", seq, 0)
	for _, event := range events {
		if event.Type == troupe.EventMessage {
			fmt.Println(event.Text)
		}
	}
	stop()
	working.Wait()
	// Output: Got it.
}

var silent = slog.New(slog.DiscardHandler)

// slowAgent takes a minute for each turn.
func slowAgent(name string) troupe.Agent {
	return troupe.NewAgent(troupe.Profile{Name: name}, func(ctx context.Context, _ *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(yield func(troupe.Event, error) bool) {
			select {
			case <-time.After(time.Minute):
				yield(troupe.Say("done"), nil)
			case <-ctx.Done():
			}
		}
	})
}

// startWork returns a function that stops the work and waits for it.
func startWork(t *testing.T, work func(context.Context) error) (stop func()) {
	ctx, cancel := context.WithCancel(t.Context())
	var working sync.WaitGroup
	working.Go(func() {
		if err := work(ctx); err != nil {
			t.Error(err)
		}
	})
	synctest.Wait()
	return func() { cancel(); working.Wait() }
}

func submitTo(t *testing.T, runner *troupe.Runner, ids ...string) {
	t.Helper()
	for _, id := range ids {
		if _, err := runner.Submit(t.Context(), id, "", troupe.User("hello")); err != nil {
			t.Fatal(err)
		}
	}
}

func wantPending(t *testing.T, store troupe.Store, want int) {
	t.Helper()
	synctest.Wait()
	if pending, err := store.List(t.Context(), troupe.Query{Status: troupe.StatusRunning}); err != nil || len(pending) != want {
		t.Fatalf("%d conversations have pending work (%v), want %d", len(pending), err, want)
	}
}

func TestWorkKeepsToItsLimitAndItsAgent(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runner := troupe.NewRunner(slowAgent("mine"), troupe.WithTurnLimit(2), troupe.WithLogger(silent))
		store := runner.Store()
		submitTo(t, troupe.NewRunner(slowAgent("other"), troupe.WithStore(store)), "foreign")
		submitTo(t, runner, "a", "b", "c")
		defer startWork(t, runner.Work)()
		submitTo(t, runner, "d", "e")
		for _, pending := range []int{4, 2, 1} { // a free place is taken at once
			time.Sleep(time.Minute)
			wantPending(t, store, pending)
		}
		submitTo(t, troupe.NewRunner(slowAgent("mine"), troupe.WithStore(store)), "from elsewhere")
		time.Sleep(time.Minute + 5*time.Second)
		wantPending(t, store, 1)
	})
}

func TestWorkDrainsAndTheNextResumes(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runner := troupe.NewRunner(slowAgent("mine"), troupe.WithDrain(30*time.Second), troupe.WithLogger(silent))
		stop := startWork(t, runner.Work)
		submitTo(t, runner, "nearly done")
		time.Sleep(45 * time.Second)
		submitTo(t, runner, "just begun")
		stop()
		wantPending(t, runner.Store(), 1)
		defer startWork(t, runner.Work)()
		time.Sleep(time.Minute)
		wantPending(t, runner.Store(), 0)
	})
}

func TestDispatcherRunsAConversationOnceAtATime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls, held atomic.Int64
		d := &troupe.Dispatcher{Store: troupe.NewMemoryStore(), Limit: 2, Logger: silent}
		d.Run = func(context.Context, string) error { calls.Add(1); time.Sleep(time.Second); return nil }
		d.Hold = func(string) func() { held.Add(1); return func() { held.Add(-1) } }
		stop := startWork(t, d.Work)
		d.Start("c")
		d.Wake("c")
		d.Start("c")
		if synctest.Wait(); calls.Load() != 1 || held.Load() != 1 {
			t.Errorf("%d calls run, with %d holds", calls.Load(), held.Load())
		}
		release, err := d.Reserve()
		if _, full := d.Reserve(); err != nil || !errors.Is(full, troupe.ErrFull) {
			t.Fatalf("the last place gave %v, and one more %v", err, full)
		}
		time.AfterFunc(5*time.Second, release)
		stop()
		if synctest.Wait(); calls.Load() != 2 || held.Load() != 0 || d.Running() != 0 {
			t.Errorf("the drain ended after %d calls, with %d holds and %d places", calls.Load(), held.Load(), d.Running())
		}
		if _, err := d.Reserve(); !errors.Is(err, troupe.ErrShutdown) || !d.Draining() || d.Context().Err() == nil {
			t.Errorf("after the drain, Reserve gave %v", err)
		}
	})
}

func TestDispatcherTriesAgain(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runner := troupe.NewRunner(slowAgent("mine"))
		submitTo(t, runner, "c")
		var calls atomic.Int64
		d := &troupe.Dispatcher{Store: runner.Store(), Logger: silent, Run: func(ctx context.Context, id string) error {
			switch calls.Add(1) {
			case 1:
				return errors.New("not now")
			case 2:
				panic("never")
			}
			return runner.Store().Delete(ctx, id)
		}}
		defer startWork(t, d.Work)()
		time.Sleep(10 * time.Second)
		wantPending(t, runner.Store(), 0)
	})
}

// A sharingStore hands out one conversation, and then fails.
type sharingStore struct{ troupe.Store }

func (sharingStore) Pass(context.Context, string) error { return nil }

func (sharingStore) WorkFor(ctx context.Context, _ int, _ func(string) bool, run func(context.Context, string) error) error {
	return errors.Join(run(ctx, "shared"), errors.ErrUnsupported)
}

func TestDispatcherLeavesTheSearchToAStoreThatSharesWork(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		store := troupe.Wrap[troupe.Store](sharingStore{troupe.NewMemoryStore()}, func(inner troupe.Store) troupe.Store { return shoutingStore{inner} })
		runner := troupe.NewRunner(slowAgent("mine"), troupe.WithStore(store), troupe.WithDrain(time.Hour), troupe.WithLogger(silent))
		submitTo(t, runner, "shared", "left")
		if err := runner.Work(t.Context()); !errors.Is(err, errors.ErrUnsupported) {
			t.Errorf("Work returned %v", err)
		}
		wantPending(t, store, 1)
	})
}
