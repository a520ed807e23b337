package troupe

import (
	"bytes"
	"cmp"
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"sync"
	"time"
)

// NewMemoryStore returns a [Store] that keeps conversations until the process ends.
func NewMemoryStore() Store {
	return &memoryStore{logs: map[string]*memoryLog{}, owners: map[string]*memoryOwner{}}
}

// eventsInATurn is the least: a message, a start, an answer and an end.
const eventsInATurn = 4

type memoryStore struct {
	mu     sync.RWMutex // taken before a log's, never after
	logs   map[string]*memoryLog
	owners map[string]*memoryOwner

	tallyMu sync.Mutex
	day     time.Time // of the counts
	counts  map[string]int64
}

type memoryLog struct {
	mu sync.Mutex
	Conversation
	owner    *memoryOwner
	deleted  bool
	events   []Event // only ever appended to, so readers can share it
	wakeSeq  int64   // of the last submitted input that wakes
	epoch    int64
	expires  time.Time // zero while nobody holds the lease
	keys     map[string]int64
	blobs    map[string][]byte
	watchers []chan struct{}
}

// lock returns a conversation's log, locked. It heeds ctx as a database would,
// so that code tested in memory behaves the same on one.
func (s *memoryStore) lock(ctx context.Context, id string) (*memoryLog, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	s.mu.RLock()
	log := s.logs[id]
	s.mu.RUnlock()
	if log == nil {
		return nil, ErrNotFound
	}
	log.mu.Lock()
	if log.deleted {
		log.mu.Unlock()
		return nil, ErrNotFound
	}
	return log, nil
}

func (s *memoryStore) lockLeased(ctx context.Context, lease Lease) (*memoryLog, error) {
	log, err := s.lock(ctx, lease.ID)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), ErrLeaseLost)
	}
	if log.UID != lease.UID || log.epoch != lease.Epoch || log.expires.IsZero() {
		log.mu.Unlock()
		return nil, ErrLeaseLost
	}
	return log, nil
}

func (s *memoryStore) Create(ctx context.Context, c Conversation) (Conversation, error) {
	if err := ctx.Err(); err != nil {
		return Conversation{}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.logs[c.ID]
	if log == nil {
		c.UID, c.Status, c.Seq, c.Created = rand.Text(), StatusIdle, 0, time.Now().UTC()
		c.Updated, c.Size = c.Created, 0
		log = &memoryLog{Conversation: c, owner: s.joinOwner(c.Owner), events: make([]Event, 0, eventsInATurn)}
		s.logs[c.ID] = log
	}
	return log.describe(), nil
}

func (s *memoryStore) Get(ctx context.Context, id string) (Conversation, error) {
	log, err := s.lock(ctx, id)
	if err != nil {
		return Conversation{}, err
	}
	defer log.mu.Unlock()
	return log.Conversation, nil
}

func (s *memoryStore) List(ctx context.Context, query Query) ([]Conversation, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	var found []Conversation
	s.mu.RLock()
	for _, log := range s.logs {
		if c := log.describe(); query.selects(c) && log.holds(query.Event) {
			found = append(found, c)
		}
	}
	s.mu.RUnlock()
	slices.SortFunc(found, newestFirst)
	return firstOf(found, query.Limit), nil
}

func (q *Query) selects(c Conversation) bool {
	return (q.Owner == "" || q.Owner == c.Owner) &&
		(q.Agent == "" || q.Agent == c.Agent) &&
		(q.Status == "" || q.Status == c.Status) &&
		(q.After == nil || newestFirst(*q.After, c) < 0)
}

func newestFirst(a, b Conversation) int {
	return cmp.Or(b.Updated.Compare(a.Updated), cmp.Compare(b.ID, a.ID))
}

// firstOf clips its result, so that appending to it cannot write into items.
func firstOf[T any](items []T, limit int) []T {
	if limit > 0 && limit < len(items) {
		items = items[:limit]
	}
	return slices.Clip(items)
}

func (s *memoryStore) Rename(ctx context.Context, id, title string) error {
	log, err := s.lock(ctx, id)
	if err != nil {
		return err
	}
	defer log.mu.Unlock()
	log.Title = title
	return nil
}

func (s *memoryStore) Delete(ctx context.Context, id string) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	log := s.logs[id]
	if log == nil {
		return ErrNotFound
	}
	delete(s.logs, id)
	log.mu.Lock()
	defer log.mu.Unlock()
	s.leaveOwner(log)
	log.deleted, log.events, log.keys, log.blobs = true, nil, nil, nil
	log.signal()
	return nil
}

func (s *memoryStore) Submit(ctx context.Context, id, key string, events ...Event) (int64, error) {
	if err := checkStorable(events); err != nil {
		return 0, err
	}
	log, err := s.lock(ctx, id)
	if err != nil {
		return 0, err
	}
	defer log.mu.Unlock()
	if seq, seen := log.keys[key]; seen {
		return seq, ErrDuplicate
	}
	for i := range events {
		if events[i].Wakes() {
			log.Status, log.wakeSeq = StatusRunning, log.Seq+int64(i)+1
		}
	}
	log.add(events)
	if key != "" {
		if log.keys == nil {
			log.keys = map[string]int64{}
		}
		log.keys[key] = log.Seq
	}
	return log.Seq, nil
}

func (s *memoryStore) Append(ctx context.Context, lease Lease, events ...Event) (int64, error) {
	if err := checkStorable(events); err != nil {
		return 0, err
	}
	log, err := s.lockLeased(ctx, lease)
	if err != nil {
		return 0, err
	}
	defer log.mu.Unlock()
	log.add(events)
	return log.Seq, nil
}

// checkStorable refuses the Data that a database would, so that an agent's fault
// shows in its tests. Other events are not worth encoding only to check them.
func checkStorable(events []Event) error {
	for i := range events {
		if len(events[i].Data) == 0 {
			continue
		}
		if _, err := events[i].MarshalJSON(); err != nil {
			return fmt.Errorf("cannot store a %q event: %w", events[i].Type, err)
		}
	}
	return nil
}

func (s *memoryStore) Read(ctx context.Context, id string, after int64, limit int) ([]Event, error) {
	log, err := s.lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer log.mu.Unlock()
	return firstOf(log.events[min(max(after, 0), log.Seq):], limit), nil
}

func (s *memoryStore) Watch(ctx context.Context, id string) (<-chan struct{}, error) {
	log, err := s.lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer log.mu.Unlock()
	signals := make(chan struct{}, 1)
	log.watchers = append(log.watchers, signals)
	context.AfterFunc(ctx, func() {
		log.mu.Lock()
		defer log.mu.Unlock()
		i := slices.Index(log.watchers, signals)
		log.watchers = slices.Delete(log.watchers, i, i+1)
	})
	return signals, nil
}

func (s *memoryStore) Claim(ctx context.Context, id string, ttl time.Duration) (Lease, error) {
	log, err := s.lock(ctx, id)
	if err != nil {
		return Lease{}, err
	}
	defer log.mu.Unlock()
	now := time.Now()
	if now.Before(log.expires) {
		return Lease{}, ErrBusy
	}
	log.epoch++
	log.expires = now.Add(ttl)
	return Lease{ID: id, UID: log.UID, Epoch: log.epoch}, nil
}

func (s *memoryStore) Renew(ctx context.Context, lease Lease, ttl time.Duration) error {
	log, err := s.lockLeased(ctx, lease)
	if err != nil {
		return err
	}
	defer log.mu.Unlock()
	log.expires = time.Now().Add(ttl)
	return nil
}

func (s *memoryStore) Release(ctx context.Context, lease Lease, status Status, seen int64) error {
	log, err := s.lockLeased(ctx, lease)
	if err != nil {
		return err
	}
	defer log.mu.Unlock()
	log.expires = time.Time{}
	if log.wakeSeq <= seen {
		log.Status = status
	}
	log.signal()
	return nil
}

func (s *memoryStore) PutBlob(ctx context.Context, id string, data []byte) (string, error) {
	hash := BlobHash(data)
	log, err := s.lock(ctx, id)
	if err != nil {
		return "", err
	}
	defer log.mu.Unlock()
	if log.blobs == nil {
		log.blobs = map[string][]byte{}
	}
	if _, kept := log.blobs[hash]; !kept {
		log.blobs[hash] = slices.Clip(bytes.Clone(data))
		log.grow(len(data))
	}
	return hash, nil
}

func (s *memoryStore) Blob(ctx context.Context, id, hash string) ([]byte, error) {
	log, err := s.lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer log.mu.Unlock()
	data, kept := log.blobs[hash]
	if !kept {
		return nil, ErrNotFound
	}
	return data, nil
}

func (s *memoryStore) Tally(ctx context.Context, key string, day time.Time, n int64) (int64, error) {
	if err := ctx.Err(); err != nil {
		return 0, err
	}
	day = day.Truncate(24 * time.Hour)
	s.tallyMu.Lock()
	defer s.tallyMu.Unlock()
	if n != 0 && (s.counts == nil || day.After(s.day)) {
		s.day, s.counts = day, map[string]int64{}
	}
	if !day.Equal(s.day) {
		return n, nil
	}
	if n != 0 {
		s.counts[key] += n
	}
	return s.counts[key], nil
}

func (l *memoryLog) describe() Conversation {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.Conversation
}

func (l *memoryLog) add(events []Event) {
	if len(events) == 0 {
		return
	}
	l.events = append(l.events, events...)
	for i := range events {
		l.grow(events[i].size())
		l.events[l.Seq].Seq = l.Seq + 1
		l.Seq++
	}
	l.Updated = time.Now().UTC()
	l.signal()
}

func (l *memoryLog) signal() {
	for _, signals := range l.watchers {
		select {
		case signals <- struct{}{}:
		default:
		}
	}
}
