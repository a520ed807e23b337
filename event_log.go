package troupe

import (
	"context"
	"iter"
	"slices"
	"sort"
	"sync"
)

// An eventLog is a run's copy of its conversation: the recent events, and older ones
// once they are asked for.
type eventLog struct {
	// recent is as from [ReadRecent]. The run's own goroutine alone writes it, and so
	// reads it without the lock.
	mu     sync.Mutex
	recent []Event
	// from is the seq from which recent has no gaps, or 0 until the log is loaded.
	from  int64
	calls callFilter
	// lacksCheckpoint says that the store has no checkpoint yet, although the log is long.
	lacksCheckpoint bool

	olderMu sync.Mutex
	// older ends just before from, and joined is a copy of it with the events from there on.
	older, joined []Event
}

func (l *eventLog) load(ctx context.Context, store Store, id string, seq int64) error {
	events, checkpoint, err := readToCheckpoint(ctx, store, id, seq)
	if err != nil {
		return err
	}
	if checkpoint == nil {
		checkpoint = missingCheckpoint(events, seq)
		l.lacksCheckpoint = checkpoint != nil
	}
	if l.from = 1; checkpoint != nil {
		l.from, l.calls, l.older = checkpoint.From, checkpoint.Calls, before(events, checkpoint.From)
		tail := after(events, l.from-1)
		events = append(append(make([]Event, 0, len(checkpoint.Kept)+len(tail)+eventsInATurn), checkpoint.Kept...), tail...)
	}
	l.recent = events
	return nil
}

func (l *eventLog) snapshot() []Event {
	l.mu.Lock()
	defer l.mu.Unlock()
	return slices.Clip(l.recent)
}

// add numbers events, and appends them to this copy alone.
func (l *eventLog) add(events ...Event) {
	recent := append(l.recent, events...) //nolint:gocritic // it is assigned under the lock
	for i, seq := len(l.recent), lastSeq(l.recent); i < len(recent); i++ {
		seq++
		recent[i].Seq = seq
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	l.recent = recent
}

// spanAfter returns every event after a seq. If the store fails it stops the run, which
// can then neither store an event nor start a tool, and returns what it has.
func (r *run) spanAfter(seq int64) span {
	l := r.log
	tail := after(l.snapshot(), max(seq, l.from-1))
	if seq = max(seq, 0); seq >= l.from-1 {
		return span{nil, tail}
	}
	l.olderMu.Lock()
	defer l.olderMu.Unlock()
	if known := l.from - 1 - int64(len(l.older)); seq < known {
		// To read the few known ones again is cheaper than to copy the many new ones.
		older, err := readRange(r.writes, r.store, r.conversation.ID, seq, l.from-1)
		if err != nil {
			r.stop(storeFault{err})
		} else {
			l.older, l.joined = older, nil
		}
	}
	return span{after(l.older, seq), tail}
}

// eventsAfter is spanAfter in one piece.
func (r *run) eventsAfter(seq int64) []Event {
	events := r.spanAfter(seq)
	if len(events[0]) == 0 {
		return events[1]
	}
	l := r.log
	l.olderMu.Lock()
	defer l.olderMu.Unlock()
	if l.joined == nil {
		l.joined = slices.Clone(l.older)
	}
	l.joined = append(l.joined, after(events[1], lastSeq(l.joined))...)
	return slices.Clip(after(l.joined, seq))
}

// A span is a run of events in two pieces, so that the older one need not be copied.
type span [2][]Event

func (s span) after(seq int64) span  { return span{after(s[0], seq), after(s[1], seq)} }
func (s span) before(seq int64) span { return span{before(s[0], seq), before(s[1], seq)} }

func (s span) at(seq int64) *Event {
	if e := eventAt(s[1], seq); e != nil {
		return e
	}
	return eventAt(s[0], seq)
}

func (s span) all() iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		for _, piece := range s {
			for i := range piece {
				if !yield(&piece[i]) {
					return
				}
			}
		}
	}
}

func (s span) backward() iter.Seq[*Event] {
	return func(yield func(*Event) bool) {
		for _, piece := range [2][]Event{s[1], s[0]} {
			for i := len(piece) - 1; i >= 0; i-- {
				if !yield(&piece[i]) {
					return
				}
			}
		}
	}
}

func lastSeq(log []Event) int64 {
	if len(log) == 0 {
		return 0
	}
	return log[len(log)-1].Seq
}

// after returns the part of a log that follows seq.
func after(log []Event, seq int64) []Event {
	// The end of a log has no gaps, unless it is a view.
	if i := int64(len(log)) - (lastSeq(log) - seq); i > 0 && i <= int64(len(log)) && log[i-1].Seq == seq {
		return log[i:]
	}
	return log[sort.Search(len(log), func(i int) bool { return log[i].Seq > seq }):]
}

// before returns the part of a log that precedes seq.
func before(log []Event, seq int64) []Event {
	return slices.Clip(log[:len(log)-len(after(log, seq-1))])
}

// eventAt returns the event with this seq, or nil.
func eventAt(log []Event, seq int64) *Event {
	if rest := after(log, seq-1); len(rest) > 0 && rest[0].Seq == seq {
		return &rest[0]
	}
	return nil
}
