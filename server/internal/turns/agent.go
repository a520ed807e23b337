package turns

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/chat"
	"github.com/troupe/troupe/server/internal/logs"
	"github.com/troupe/troupe/server/internal/memory"
)

// served is an agent as the server runs it: with the credential and the tools that its
// caller sent, and within its owner's share of memory.
type served struct {
	troupe.Agent
	// credentials is nil if any credential is in the context already.
	credentials *credentials
	meter       *Meter
}

func (a served) Run(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
	if a.credentials != nil {
		ctx = troupe.WithCredential(ctx, a.credentials.forTurn(turn))
	}
	turn = chat.LendTo(turn)
	m := a.meter
	if m.conversation.Owner == "" {
		return a.Agent.Run(ctx, turn)
	}
	return func(yield func(troupe.Event, error) bool) {
		size, unmeasured := measureHistory(turn)
		bytes := size.text + size.otherFiles
		if unmeasured != nil {
			bytes = max(bytes, turn.Conversation().Size)
		}
		// A user's large turn waits until their other turns leave room for it.
		budget := m.worker.Memory
		hold, err := budget.Turns.Take(ctx, m.conversation.Owner, budget.UserShare(), memory.Copies*min(bytes, logs.LargestFile))
		if err != nil {
			yield(troupe.Event{}, err)
			return
		}
		defer hold.Release()
		m.offered.Add(size.text)
		m.unmeasured.Store(unmeasured)
		defer m.unmeasured.Store(nil)
		a.Agent.Run(ctx, turn)(yield)
	}
}

// maxMeasured is how many events are read just to measure a history. An agent that never
// summarises may not look at the older ones at all.
const maxMeasured = 1000

// A seqRange is the events after one seq, up to another.
type seqRange struct{ after, last int64 }

// A historySize is what some events add to a model's request. Text files count as text.
type historySize struct{ text, otherFiles int64 }

func (s *historySize) add(e *troupe.Event) {
	s.text += int64(len(e.Text))
	for _, part := range e.Parts {
		if s.text += int64(len(part.Text)); strings.HasPrefix(part.MediaType, "text/") {
			s.text += int64(part.Size)
		} else {
			s.otherFiles += int64(cmp.Or(part.ScaledSize, part.Size))
		}
	}
}

// measureHistory measures what an agent is about to show its model, which is all that the
// last summary does not stand in for. It also returns the events that it has left out, or nil.
func measureHistory(turn *troupe.Turn) (size historySize, unmeasured *seqRange) {
	recent := turn.Recent()
	var after int64
	for i := range recent {
		if e := &recent[i]; e.Type == troupe.EventSummary && e.Before > after {
			after = e.Before - 1
		}
	}
	last := logs.LastSeq(recent)
	if horizon := last - max(maxMeasured, int64(len(recent))); horizon > after {
		unmeasured, after = &seqRange{after, horizon}, horizon
	}
	for e := range turn.LogAfter(after) {
		size.add(e)
	}
	return size, unmeasured
}
