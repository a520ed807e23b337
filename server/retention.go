package server

import (
	"context"
	"errors"
	"time"

	"github.com/troupe/troupe"
)

const housekeepingPause = time.Hour

func (s *Server) erase(ctx context.Context, id string) error {
	err := s.store.Delete(ctx, id)
	if err == nil {
		s.erased.Store(true)
	}
	return err
}

func (s *Server) keepHouse(ctx context.Context) {
	every(ctx, housekeepingPause, func() {
		if err := errors.Join(s.expire(ctx), s.compact(ctx)); err != nil && ctx.Err() == nil {
			s.logger.Warn("housekeeping failed, and will be tried again", "error", err)
		}
	})
}

// expire spares a conversation with pending work, whose message must still be answered,
// unless that work has waited all this time for its agent.
func (s *Server) expire(ctx context.Context) error {
	if s.settings.Retention <= 0 {
		return nil
	}
	cutoff, expired := time.Now().Add(-s.settings.Retention), 0
	for c, err := range s.scan(ctx, troupe.Query{After: &troupe.Conversation{Updated: cutoff}}) {
		if err == nil {
			c, err = s.store.Get(ctx, c.ID) // the page may be old by now
		}
		if err == nil && c.Updated.Before(cutoff) && (c.Status != troupe.StatusRunning || !s.hasAgent(c.Agent)) {
			err = s.erase(ctx, c.ID)
			expired++
		}
		if err != nil && !errors.Is(err, troupe.ErrNotFound) {
			return err
		}
	}
	if expired > 0 {
		s.logger.Info("deleted conversations past their retention", "count", expired)
	}
	return nil
}

// compact removes the last traces of deleted rows, when no turn would have to wait for that.
func (s *Server) compact(ctx context.Context) error {
	store, ok := s.store.(interface{ Compact(context.Context) error })
	if !ok || s.turns.count() > 0 || !s.erased.Swap(false) {
		return nil
	}
	err := store.Compact(ctx)
	if err != nil {
		s.erased.Store(true)
	}
	return err
}
