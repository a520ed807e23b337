package troupe

import (
	"context"
	"sync/atomic"
)

// A memoryOwner sums up one owner's conversations.
type memoryOwner struct {
	logs int // guarded by the store's lock
	size atomic.Int64
}

func (s *memoryStore) joinOwner(name string) *memoryOwner {
	if s.owners[name] == nil {
		s.owners[name] = new(memoryOwner)
	}
	s.owners[name].logs++
	return s.owners[name]
}

func (s *memoryStore) leaveOwner(log *memoryLog) {
	log.owner.size.Add(-log.Size)
	if log.owner.logs--; log.owner.logs == 0 {
		delete(s.owners, log.Owner)
	}
}

func (l *memoryLog) grow(bytes int) {
	l.Size += int64(bytes)
	l.owner.size.Add(int64(bytes))
}

func (s *memoryStore) OwnerSize(ctx context.Context, name string) (int64, error) {
	s.mu.RLock()
	defer s.mu.RUnlock()
	if owner := s.owners[name]; owner != nil && ctx.Err() == nil {
		return owner.size.Load(), nil
	}
	return 0, ctx.Err()
}

func (s *memoryStore) ReadPage(ctx context.Context, id string, after int64, limit, maxBytes int) ([]Event, error) {
	events, err := s.Read(ctx, id, after, limit)
	for i := 0; i < len(events) && maxBytes > 0; i++ {
		if maxBytes -= events[i].size(); maxBytes <= 0 {
			events = firstOf(events, i+1)
		}
	}
	return events, err
}

func (*memoryStore) Writable(ctx context.Context) error { return ctx.Err() }

// size estimates the bytes of an event's JSON, which would be slow to write out.
func (e *Event) size() int {
	const perEvent, perItem = 100, 8 // for the time, the keys and the punctuation
	size := perEvent + len(e.Data) + perItem*len(e.Takes)
	add := func(texts ...string) {
		size += perItem
		for _, text := range texts {
			size += len(text)
		}
	}
	add(string(e.Type), e.Path, e.Agent, e.CallID, e.Name, e.Text, e.Reasoning, e.By)
	add(e.Reveal...)
	add(e.Omits...)
	for _, part := range e.Parts {
		add(part.Text, part.MediaType, part.Name, part.URL, part.Blob)
		size += len(part.Data)
	}
	for _, call := range e.Calls {
		add(call.ID, call.Name, call.Problem)
		size += len(call.Arguments)
	}
	for key, value := range e.State {
		add(key, value)
	}
	for name := range e.Switches {
		add(name)
	}
	if e.Checkpoint != nil {
		size += sizeOf(e.Checkpoint.Kept) + len(e.Checkpoint.Calls)
	}
	if e.Native != nil {
		size += len(e.Native.Data)
	}
	if e.Output != nil {
		size += len(e.Output.JSON())
	}
	return size
}
