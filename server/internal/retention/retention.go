// Package retention deletes conversations, on request or when they are old, and then has
// the store remove their last traces.
package retention

import (
	"context"
	"errors"
	"log/slog"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe"
)

const pause = time.Hour

// A Janitor looks after one server's store.
type Janitor struct {
	Store troupe.Store
	// MaxAge is how long a conversation is kept after its last event. Zero is for ever.
	MaxAge     time.Duration
	Dispatcher *troupe.Dispatcher
	Logger     *slog.Logger

	// erased says that something was deleted since the store was last compacted.
	erased atomic.Bool
}

// Erase deletes a conversation.
func (j *Janitor) Erase(ctx context.Context, id string) error {
	err := j.Store.Delete(ctx, id)
	if err == nil {
		j.erased.Store(true)
	}
	return err
}

// Run tidies the store at once and then every hour, until ctx ends.
func (j *Janitor) Run(ctx context.Context) {
	for ctx.Err() == nil {
		if err := errors.Join(j.expire(ctx), j.compact(ctx)); err != nil && ctx.Err() == nil {
			j.Logger.Warn("housekeeping failed, and will be tried again", "error", err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(pause):
		}
	}
}

// expire spares a conversation with pending work, whose message must still be answered,
// unless that work has waited all this time for its agent.
func (j *Janitor) expire(ctx context.Context) error {
	if j.MaxAge <= 0 {
		return nil
	}
	cutoff, expired := time.Now().Add(-j.MaxAge), 0
	for c, err := range troupe.ListAll(ctx, j.Store, troupe.Query{After: &troupe.Conversation{Updated: cutoff}}) {
		if err == nil {
			c, err = j.Store.Get(ctx, c.ID) // the page may be old by now
		}
		if err == nil && c.Updated.Before(cutoff) && (c.Status != troupe.StatusRunning || !j.Dispatcher.Has(c.Agent)) {
			err = j.Erase(ctx, c.ID)
			expired++
		}
		if err != nil && !errors.Is(err, troupe.ErrNotFound) {
			return err
		}
	}
	if expired > 0 {
		j.Logger.Info("deleted conversations past their retention", "count", expired)
	}
	return nil
}

// compact removes the last traces of deleted rows, when no turn would have to wait for that.
func (j *Janitor) compact(ctx context.Context) error {
	store := troupe.ExtrasOf(j.Store).Compactor
	if store == nil || j.Dispatcher.Running() > 0 || !j.erased.Swap(false) {
		return nil
	}
	err := store.Compact(ctx)
	if err != nil {
		j.erased.Store(true)
	}
	return err
}
