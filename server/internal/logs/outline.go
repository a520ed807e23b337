package logs

import (
	"cmp"
	"context"
	"maps"
	"math"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/server/internal/chat"
)

// An outliner is a store whose Read leaves out what was said, and state that a later event
// replaces. That is enough to tell where a conversation stands, and takes little memory
// however large the events are. It serves one reading of one conversation.
type outliner struct {
	troupe.Store
	// The events after smallAfter are few enough to be read as they are, perhaps from a cache.
	smallAfter int64
	// needsCheckpoints is false for a reading from the start, where they would only repeat state.
	needsCheckpoints bool
	// messages has, by seq, the full size of each message and offer that a caller sent.
	messages map[int64]int64
	// setters has, for each variable, the latest event that was seen to set it.
	setters map[string]setter
}

type sized struct{ seq, size int64 }

type setter struct {
	seq   int64
	state troupe.State
}

func newOutliner(store troupe.Store, smallAfter int64) *outliner {
	return &outliner{Store: store, smallAfter: smallAfter, messages: map[int64]int64{}, setters: map[string]setter{}}
}

func (o *outliner) Read(ctx context.Context, id string, after int64, limit int) (events []troupe.Event, err error) {
	if after >= o.smallAfter {
		return o.Store.Read(ctx, id, after, limit)
	}
	err = eachPage(ctx, o.Store, id, after, limit, func(page []troupe.Event) {
		events = append(events, page...)
		for i := len(events) - len(page); i < len(events); i++ {
			o.strip(&events[i])
		}
	})
	return events, err
}

// eachPage reads what [troupe.Store.Read] would return, a page at a time.
func eachPage(ctx context.Context, store troupe.Store, id string, after int64, limit int, do func([]troupe.Event)) error {
	for left := cmp.Or(limit, math.MaxInt); left > 0; {
		page, err := logpage.Read(ctx, store, id, after, min(left, MaxEventPage), PageBytes)
		if err != nil || len(page) == 0 {
			return err
		}
		do(page)
		after, left = LastSeq(page), left-len(page)
	}
	return nil
}

func (o *outliner) strip(e *troupe.Event) {
	if IsUserMessage(e) || e.Type == chat.EventOffer {
		o.messages[e.Seq] = logpage.Size(e)
	}
	if e.Type != troupe.EventToolWait {
		e.Text = ""
	}
	e.Reasoning, e.Parts, e.Native, e.Data, e.Output = "", nil, nil, nil, nil
	if !o.needsCheckpoints {
		e.Checkpoint = nil
	}
	if e.Type == troupe.EventClientResult { // it counts only as the tool_result that copies it
		e.State = nil
	}
	e.State = maps.Clone(e.State)
	for key := range e.State {
		// Pages are read backwards, so the other event may be the later one.
		if other := o.setters[key]; other.seq > e.Seq {
			delete(e.State, key)
		} else {
			delete(other.state, key)
			o.setters[key] = setter{e.Seq, e.State}
		}
	}
}

// IsUserMessage reports whether an event is a message from the user.
func IsUserMessage(e *troupe.Event) bool {
	return e.Type == troupe.EventMessage && e.Role == troupe.RoleUser
}
