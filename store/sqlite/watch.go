package sqlite

import (
	"context"
	"errors"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/troupe/troupe"
)

const (
	// pollInterval is how late a watcher may hear of another process's write.
	pollInterval = 25 * time.Millisecond
	// With many conversations watched, the poller rests for this many times as long
	// as it took to check them.
	pollRest = 5
)

// watchers hear of this store's writes from its writer, and of others' from one
// poller, which runs only while somebody watches.
type watchers struct {
	store   *Store
	pollers sync.WaitGroup

	mu          sync.Mutex
	byID        map[string]*watched
	stopPolling context.CancelFunc
}

type watched struct {
	channels []chan struct{}
	seen     *mark // nil until first read
}

// A mark differs after anything that a watcher must hear of. It is zero for a
// conversation that does not exist.
type mark struct {
	uid                string
	seq, epoch, holder int64
}

// Watch implements [troupe.Store].
func (s *Store) Watch(ctx context.Context, id string) (<-chan struct{}, error) {
	// Joining before reading leaves no moment in which a write could go unheard.
	signals, entry := s.watchers.join(id)
	now, err := s.readMark(ctx, id)
	if err != nil {
		s.watchers.leave(id, signals)
		return nil, err
	}
	s.watchers.mu.Lock()
	if entry.seen == nil {
		entry.seen = &now
	}
	s.watchers.mu.Unlock()
	context.AfterFunc(ctx, func() { s.watchers.leave(id, signals) })
	return signals, nil
}

func (s *Store) readMark(ctx context.Context, id string) (mark, error) {
	var m mark
	err := s.queryOne(ctx, []any{&m.uid, &m.seq, &m.epoch, &m.holder},
		`SELECT uid, seq, epoch, holder FROM conversations WHERE id = ?`, id)
	return m, err
}

func (w *watchers) join(id string) (chan struct{}, *watched) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if len(w.byID) == 0 {
		ctx, cancel := context.WithCancel(w.store.life)
		if w.stopPolling = cancel; ctx.Err() == nil {
			w.pollers.Go(func() { w.poll(ctx) })
		}
	}
	entry := w.byID[id]
	if entry == nil {
		entry = &watched{}
		w.byID[id] = entry
	}
	signals := make(chan struct{}, 1)
	entry.channels = append(entry.channels, signals)
	return signals, entry
}

func (w *watchers) leave(id string, signals chan struct{}) {
	w.mu.Lock()
	defer w.mu.Unlock()
	entry := w.byID[id]
	i := slices.Index(entry.channels, signals)
	if entry.channels = slices.Delete(entry.channels, i, i+1); len(entry.channels) == 0 {
		delete(w.byID, id)
	}
	if len(w.byID) == 0 {
		w.stopPolling()
	}
}

// wait returns once polling has ended with the store's life. It wakes the
// watchers, whose next read tells them that the store is closed.
func (w *watchers) wait() {
	w.mu.Lock()
	for _, entry := range w.byID {
		entry.signal()
	}
	w.mu.Unlock()
	w.pollers.Wait()
}

func (w *watchers) signal(id string) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if entry := w.byID[id]; entry != nil {
		entry.signal()
	}
}

func (e *watched) signal() {
	for _, signals := range e.channels {
		select {
		case signals <- struct{}{}:
		default:
		}
	}
}

func (w *watchers) poll(ctx context.Context) {
	for checked, rest := int64(-1), pollInterval; ; {
		select {
		case <-time.After(rest):
		case <-ctx.Done():
			return
		}
		// On the writer's connection, only other stores' commits change this.
		// After a failure, the next tick tries again.
		var version int64
		err := w.store.writer.pragma(`PRAGMA data_version`, &version)
		start := time.Now()
		if err == nil && version != checked && w.compareMarks(ctx) == nil {
			checked = version
		}
		rest = min(max(pollRest*time.Since(start), pollInterval), time.Second)
	}
}

func (w *watchers) compareMarks(ctx context.Context) error {
	w.mu.Lock()
	entries := maps.Clone(w.byID)
	w.mu.Unlock()
	for id, entry := range entries {
		now, err := w.store.readMark(ctx, id)
		if err != nil && !errors.Is(err, troupe.ErrNotFound) {
			return err
		}
		w.mu.Lock()
		if entry.seen == nil || *entry.seen != now {
			entry.seen = &now
			entry.signal()
		}
		w.mu.Unlock()
	}
	return nil
}
