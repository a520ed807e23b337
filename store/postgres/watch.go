package postgres

import (
	"context"
	"crypto/sha256"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/troupe/troupe"
)

// A topic stands for a conversation's ID in signals.
type topic [12]byte

func topicOf(id string) topic {
	sum := sha256.Sum256([]byte(id))
	return topic(sum[:])
}

// selectMark gives a value that differs after anything that a watcher must hear of.
const selectMark = `SELECT id, concat_ws(' ', number, seq, epoch, expires IS NULL) FROM troupe.conversations`

// watchers hear of this store's writes at once, and of others' by a signal.
// A poll makes up for signals that are lost, as when a writer dies.
type watchers struct {
	mu      sync.Mutex
	byTopic map[topic]*audience
}

// An audience is the watchers of one conversation.
type audience struct {
	id      string
	mark    string // as last read; empty if there was no such conversation
	members map[chan struct{}]struct{}
}

// Watch implements [troupe.Store].
func (s *Store) Watch(ctx context.Context, id string) (<-chan struct{}, error) {
	signals := make(chan struct{}, 1)
	joined, leave := s.watchers.join(id, signals)
	var mark string
	if err := s.db.row(ctx, troupe.ErrNotFound, []any{nil, &mark}, selectMark+` WHERE id = $1`, []byte(id)); err != nil {
		leave()
		return nil, err
	}
	s.watchers.mu.Lock()
	defer s.watchers.mu.Unlock()
	if len(joined.members) == 1 { // for others, the change to this mark may be news
		joined.mark = mark
	}
	context.AfterFunc(ctx, leave)
	return signals, nil
}

// changed tells every store's watchers of a write that has been committed.
func (s *Store) changed(id string) {
	t := topicOf(id)
	s.watchers.signal(t)
	s.outbox.announceChange(t)
}

func (w *watchers) join(id string, signals chan struct{}) (joined *audience, leave func()) {
	t := topicOf(id)
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.byTopic == nil {
		w.byTopic = map[topic]*audience{}
	}
	if joined = w.byTopic[t]; joined == nil {
		joined = &audience{id: id, members: map[chan struct{}]struct{}{}}
		w.byTopic[t] = joined
	}
	joined.members[signals] = struct{}{}
	return joined, func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if delete(joined.members, signals); len(joined.members) == 0 {
			delete(w.byTopic, t)
		}
	}
}

func (a *audience) signal() {
	for member := range a.members {
		nudge(member)
	}
}

func nudge(signals chan<- struct{}) {
	select {
	case signals <- struct{}{}:
	default:
	}
}

func (w *watchers) signal(t topic) {
	w.mu.Lock()
	defer w.mu.Unlock()
	if a := w.byTopic[t]; a != nil {
		a.signal()
	}
}

func (w *watchers) signalAll() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for _, a := range w.byTopic {
		a.signal()
	}
}

func (w *watchers) poll(ctx context.Context, conn *pgx.Conn) error {
	var ids [][]byte
	var audiences []*audience
	w.mu.Lock()
	for _, a := range w.byTopic {
		ids, audiences = append(ids, []byte(a.id)), append(audiences, a)
	}
	w.mu.Unlock()

	marks := make(map[string]string, len(ids))
	var id, mark string
	rows, _ := conn.Query(ctx, selectMark+` WHERE id = ANY($1)`, ids)
	_, err := pgx.ForEachRow(rows, []any{text(&id), &mark}, func() error {
		marks[id] = mark
		return nil
	})
	if err != nil {
		return err
	}

	w.mu.Lock()
	defer w.mu.Unlock()
	for _, a := range audiences {
		if mark := marks[a.id]; mark != a.mark {
			a.mark = mark
			a.signal()
		}
	}
	return nil
}
