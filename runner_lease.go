package troupe

import (
	"context"
	"errors"
	"time"
)

// keepLease holds the lease until ctx ends, and stops the turn on a cancel or a
// deletion that comes while the agent is silent. Call end when the turn is over.
func (r *run) keepLease(ctx context.Context) (end func()) {
	due := r.leased.Add(r.lease / 3)
	r.keeper.Add(1)
	// A short turn needs no goroutine: its own writes find any cancel.
	start := time.AfterFunc(watchDelay, func() {
		defer r.keeper.Done()
		r.watch(ctx, due)
	})
	return func() {
		if r.stop(nil); !start.Stop() {
			r.keeper.Wait()
		}
	}
}

func (r *run) watch(ctx context.Context, due time.Time) {
	renewal := time.NewTimer(time.Until(due))
	defer renewal.Stop()
	var changed <-chan struct{}
	for {
		if changed == nil {
			changed, _ = r.store.Watch(ctx, r.held.ID) // tried again at the next renewal
		}
		news, err := r.store.Read(ctx, r.held.ID, lastSeq(r.log.snapshot()), 0)
		if errors.Is(err, ErrNotFound) {
			r.stop(storeFault{ErrLeaseLost})
		}
		r.stopIfCancelled(news)
		select {
		case <-ctx.Done():
			return
		case <-changed:
			// Most signals are the run's own writes, which come in bursts.
			if sleep(ctx, watchDelay) != nil {
				return
			}
			select {
			case <-changed:
			default:
			}
		case <-renewal.C:
			renewal.Reset(r.lease / 3)
			// Other errors may pass before the lease lapses, and Append checks it anyway.
			if err := r.store.Renew(ctx, r.held, r.lease); errors.Is(err, ErrLeaseLost) {
				r.stop(storeFault{err})
			}
		}
	}
}

func (r *run) stopIfCancelled(news []Event) {
	for i := range news {
		if news[i].cancels() {
			r.stop(errCancelled)
		}
	}
}
