package feed

import (
	"context"
	"errors"
	"iter"
	"slices"

	"github.com/troupe/troupe"
)

// pageSize bounds the stored events that a listener holds at once.
const pageSize = 256

var errLeft = errors.New("the listener left")

// ErrClosed follows the last event after [Hub.Close].
var ErrClosed = errors.New("the feed is closed")

// A Log is one conversation's stored events.
type Log interface {
	// Page returns at most limit events after a seq, and whether more are stored.
	Page(ctx context.Context, after int64, limit int) (events []troupe.Event, more bool, err error)
	// Watch is as a store's.
	Watch(ctx context.Context) (<-chan struct{}, error)
}

// Follow yields the events after a seq until ctx ends, the store fails or the
// conversation is deleted, and then that error. Whenever it is about to wait, it
// yields nil, which is the time to flush.
func (h *Hub) Follow(ctx context.Context, log Log, c troupe.Conversation, after int64) iter.Seq2[*troupe.Event, error] {
	return func(yield func(*troupe.Event, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		f := &follower{hub: h, log: log, conversation: c, seq: after, yield: yield, topic: h.join(c.ID), drafts: map[string]int{}}
		defer h.leave(c.ID, f.topic)
		if err := f.run(ctx); !errors.Is(err, errLeft) {
			yield(nil, err)
		}
	}
}

type follower struct {
	hub          *Hub
	topic        *topic
	log          Log
	conversation troupe.Conversation
	yield        func(*troupe.Event, error) bool
	// seq is that of the last stored event given, and settled of the last that ended a draft.
	seq, settled int64
	// drafts holds, by path, how much the listener has of each.
	drafts map[string]int
	// elsewhere says that a turn has begun which another node may be running.
	elsewhere bool
}

func (f *follower) run(ctx context.Context) error {
	changed, err := f.log.Watch(ctx)
	if err != nil {
		return err
	}
	in := &inbox{ready: make(chan struct{}, 1)}
	f.subscribe(in)
	defer f.unsubscribe(in)
	f.elsewhere = f.conversation.Status == troupe.StatusRunning
	for read, closed := true, false; ; {
		if read, err = f.step(ctx, in, read); err != nil {
			return err
		} else if read {
			continue
		}
		if f.elsewhere {
			f.hub.want(f.conversation.ID)
			f.elsewhere = false
		}
		if !f.yield(nil, nil) {
			return errLeft
		} else if closed {
			return ErrClosed
		}
		select {
		case <-f.hub.closed:
			read, closed = true, true
		case <-in.ready:
		case <-changed:
			read = true
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
}

func (f *follower) subscribe(in *inbox) {
	t := f.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inboxes = append(t.inboxes, in)
	t.replay(in.add)
}

func (f *follower) unsubscribe(in *inbox) {
	t := f.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	t.inboxes = slices.DeleteFunc(t.inboxes, func(other *inbox) bool { return other == in })
}

// step reads before it takes the inbox, so that the deltas of any message that it
// has read are in hand, and go first.
func (f *follower) step(ctx context.Context, in *inbox, read bool) (again bool, err error) {
	var page []troupe.Event
	if read {
		if page, again, err = f.log.Page(ctx, f.seq, pageSize); err != nil {
			return false, err
		}
	}
	items, overflowed := f.topic.take(in)
	if overflowed {
		f.elsewhere = true
		for path := range f.drafts {
			if err := f.give(&troupe.Event{Type: troupe.EventReset, Path: path}); err != nil {
				return false, err
			}
		}
	}
	for i := range items {
		it := &items[i]
		before := it.After
		if it.Seq > 0 {
			before = it.Seq - 1
		}
		if err := f.catchUp(ctx, page, before); err != nil {
			return false, err
		}
		// A delta from another node can come after its whole message, or without the one before.
		if it.Seq > 0 || it.After >= f.settled && (it.Type != troupe.EventDelta || it.Offset == f.drafts[it.Path]) {
			if err := f.give(&it.Event); err != nil {
				return false, err
			}
		}
	}
	return overflowed || again, f.giveStored(page, f.seq+pageSize)
}

// catchUp gives the stored events up to a seq.
func (f *follower) catchUp(ctx context.Context, page []troupe.Event, seq int64) error {
	err := f.giveStored(page, seq)
	for err == nil && f.seq < seq {
		if page, _, err = f.log.Page(ctx, f.seq, int(min(seq-f.seq, pageSize))); err == nil && len(page) == 0 {
			return troupe.ErrNotFound // the run was of an earlier conversation with this id
		} else if err == nil {
			err = f.giveStored(page, seq)
		}
	}
	return err
}

func (f *follower) giveStored(page []troupe.Event, last int64) error {
	for i := 0; i < len(page) && page[i].Seq <= last; i++ {
		e := &page[i]
		f.elsewhere = f.elsewhere || e.Seq > f.seq && (e.Type == troupe.EventTurnStart || e.Type == troupe.EventTurnResume)
		if err := f.give(e); err != nil {
			return err
		}
	}
	return nil
}

func (f *follower) give(e *troupe.Event) error {
	if e.Seq > 0 && e.Seq <= f.seq {
		return nil
	}
	switch {
	case e.Type == troupe.EventDelta:
		f.drafts[e.Path] += sizeOf(e)
	case endsAllDrafts(e):
		clear(f.drafts)
		f.settled = e.Seq
	case endsDraft(e) || e.Type == troupe.EventReset:
		delete(f.drafts, e.Path)
		f.settled = max(f.settled, e.Seq)
	}
	if f.seq = max(f.seq, e.Seq); !f.yield(e, nil) {
		return errLeft
	}
	return nil
}
