package troupe

import (
	"context"
)

func (s *memoryStore) FindEvents(ctx context.Context, id string, filter EventFilter) ([]int64, error) {
	log, err := s.lock(ctx, id)
	if err != nil {
		return nil, err
	}
	defer log.mu.Unlock()
	return log.find(filter), nil
}

func (l *memoryLog) holds(filter EventFilter) bool {
	if filter.Type == "" {
		return true
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	return len(l.find(filter)) > 0
}

func (l *memoryLog) find(filter EventFilter) (seqs []int64) {
	for i := range l.events {
		if e := &l.events[i]; filter.Selects(e) {
			seqs = append(seqs, e.Seq)
		}
	}
	return seqs
}
