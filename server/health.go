package server

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/troupe/troupe"
)

type health struct {
	Status string `json:"status"`
}

// readiness is the last probe of the store. Requests that come together share one, since
// they need no token and a probe writes.
type readiness struct {
	mu    sync.Mutex
	began time.Time
	err   error
}

func (s *Server) health(r *request, _ none) (health, error) {
	if !r.URL.Query().Has("ready") {
		return health{"ok"}, nil
	}
	if s.turns.draining.Load() {
		return health{}, errDraining
	}
	asked := time.Now()
	s.readiness.mu.Lock()
	defer s.readiness.mu.Unlock()
	if !s.readiness.began.After(asked) {
		s.readiness.began = time.Now()
		s.readiness.err = s.probe(s.life)
	}
	return health{"ok"}, s.readiness.err
}

func (s *Server) probe(ctx context.Context) error {
	if _, err := s.store.Get(ctx, "ready?"); err != nil && !errors.Is(err, troupe.ErrNotFound) {
		return err
	}
	if store, ok := s.store.(interface{ Writable(context.Context) error }); ok {
		return store.Writable(ctx)
	}
	return nil
}
