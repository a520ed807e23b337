package troupe_test

import (
	"context"
	"errors"
	"iter"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
)

func TestASilentTurnKeepsItsLeaseAndHearsOfChanges(t *testing.T) {
	silent := troupe.NewAgent(troupe.Profile{Name: "silent"}, func(ctx context.Context, _ *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(func(troupe.Event, error) bool) { <-ctx.Done() }
	})
	submit := func(event troupe.Event) func(context.Context, troupe.Store) error {
		return func(ctx context.Context, store troupe.Store) error {
			_, err := store.Submit(ctx, id, "", event)
			return err
		}
	}
	for name, c := range map[string]struct {
		change func(context.Context, troupe.Store) error
		status troupe.Status
		err    error
	}{
		"a cancel":   {change: submit(troupe.Cancel()), status: troupe.StatusCancelled},
		"a takeover": {change: submit(troupe.TakeOver("ann")), status: troupe.StatusCancelled},
		"a deletion": {change: func(ctx context.Context, store troupe.Store) error { return store.Delete(ctx, id) }, err: troupe.ErrLeaseLost},
	} {
		t.Run(name, func(t *testing.T) {
			store := troupe.NewMemoryStore()
			synctest.Test(t, func(t *testing.T) {
				const silence = time.Hour + time.Second
				time.AfterFunc(silence, func() {
					if _, err := store.Claim(t.Context(), id, time.Minute); !errors.Is(err, troupe.ErrBusy) {
						t.Errorf("a claim got %v", err)
					}
					if err := c.change(t.Context(), store); err != nil {
						t.Error(err)
					}
				})
				began := time.Now()
				var last troupe.Event
				var err error
				for event, failure := range troupe.NewRunner(silent, troupe.WithStore(store)).Send(t.Context(), id, troupe.User("Hello")) {
					last, err = event, failure
				}
				if late := time.Since(began) - silence; last.Status != c.status || !errors.Is(err, c.err) || late < 0 || late > 50*time.Millisecond {
					t.Errorf("ended as %q with %v, %v after the change", last.Status, err, late)
				}
			})
		})
	}
}

func TestACancelledRunThatHangsLosesItsLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		runner := troupe.NewRunner(&troupe.Assistant{}, troupe.WithLease(time.Second))
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		for event := range runner.Send(ctx, id, troupe.User("Hello")) {
			if event.Type != troupe.EventTurnStart {
				continue
			}
			time.Sleep(time.Minute)
			cancel()
			for _, want := range []error{troupe.ErrBusy, nil} {
				time.Sleep(700 * time.Millisecond)
				if _, err := runner.Store().Claim(t.Context(), id, time.Minute); !errors.Is(err, want) {
					t.Errorf("a claim got %v, want %v", err, want)
				}
			}
		}
	})
}
