package troupe_test

import (
	"context"
	"errors"
	"iter"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/troupe/troupe"
)

// A deafStore fails renewals for a while, as if the process or the database had paused.
type deafStore struct {
	troupe.Store
	deaf atomic.Bool
}

func (s *deafStore) Renew(ctx context.Context, lease troupe.Lease, ttl time.Duration) error {
	if s.deaf.Load() {
		return errStore
	}
	return s.Store.Renew(ctx, lease, ttl)
}

func TestNoToolStartsUnderALapsedLease(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		r := newRig(t, call("pay", "{}"), say("Paid."))
		hooked := r.hook()
		store := &deafStore{Store: hooked}
		r.store = store
		hooked.afterAppend = func(e troupe.Event) error {
			if e.Type == troupe.EventTurnStart {
				store.deaf.Store(true)
			}
			return nil
		}
		r.Model = troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
			time.Sleep(45 * time.Second)
			store.deaf.Store(false)
			return r.model.Generate(ctx, request)
		})
		r.toolDoing("pay", func(ctx context.Context) (troupe.Result, error) {
			if _, err := store.Claim(ctx, id, time.Second); !errors.Is(err, troupe.ErrBusy) {
				t.Errorf("another run's claim during the call gave %v, want ErrBusy", err)
			}
			return troupe.Result{Text: "paid"}, nil
		})
		r.ask("go")
		r.wantRan("pay")
	})
}
