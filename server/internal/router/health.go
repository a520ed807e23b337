package router

import (
	"context"
	"errors"
	"sync"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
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

func (h *router) health(r *api.Request, _ api.None) (health, error) {
	if !r.URL.Query().Has("ready") {
		return health{"ok"}, nil
	}
	if h.Dispatcher.Draining() {
		return health{}, api.ErrDraining
	}
	asked := time.Now()
	h.readiness.mu.Lock()
	defer h.readiness.mu.Unlock()
	if !h.readiness.began.After(asked) {
		h.readiness.began = time.Now()
		h.readiness.err = h.probe(h.life)
	}
	return health{"ok"}, h.readiness.err
}

func (h *router) probe(ctx context.Context) error {
	if _, err := h.Store.Get(ctx, "ready?"); err != nil && !errors.Is(err, troupe.ErrNotFound) {
		return err
	}
	if store := troupe.ExtrasOf(h.Store).WriteChecker; store != nil {
		return store.Writable(ctx)
	}
	return nil
}
