package feed

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
)

// An inbox joins deltas once it holds joinFrom items, and is emptied at maxItems.
const (
	joinFrom  = 16
	maxJoined = 4 << 10
	maxItems  = 256
	// maxStored bounds the bytes of its stored events. The listener reads the rest from the store.
	maxStored = 256 << 10
)

// An inbox holds what one listener has yet to take. Its topic's lock guards it.
type inbox struct {
	items  []item
	stored int64
	// overflowed says that items were lost.
	overflowed bool
	ready      chan struct{}
}

type item struct {
	troupe.Event
	place
}

func (in *inbox) add(e *troupe.Event, at place) {
	if e.Seq > 0 {
		in.stored += logpage.Size(e)
	}
	switch n := len(in.items); {
	case in.overflowed, e.Seq > 0 && in.stored > maxStored:
	case n >= joinFrom && in.items[n-1].continuedBy(e, at):
		in.items[n-1].Text += e.Text
		in.items[n-1].Reasoning += e.Reasoning
	case n == maxItems:
		in.items, in.overflowed = nil, true
	default:
		in.items = append(in.items, item{*e, at})
	}
	select {
	case in.ready <- struct{}{}:
	default:
	}
}

func (it *item) continuedBy(e *troupe.Event, at place) bool {
	size := sizeOf(&it.Event)
	return (e.Type == troupe.EventDelta && at.Offset == it.Offset+size || e.Type == troupe.EventCallDelta) &&
		it.Type == e.Type && it.Path == e.Path && it.Name == e.Name && size < maxJoined
}

// take empties an inbox. After an overflow it gives the drafts in place of what was lost.
func (t *topic) take(in *inbox) (items []item, overflowed bool) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if overflowed, in.overflowed = in.overflowed, false; overflowed {
		t.replay(func(e *troupe.Event, at place) { in.items = append(in.items, item{*e, at}) })
	}
	items, in.items, in.stored = in.items, nil, 0
	return items, overflowed
}
