package logs

import (
	"math"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/server/internal/api"
)

// Size returns the memory that a conversation's whole log takes. It reads the events that this
// node has not measured before, so call it only if [MostInMemory] is not good enough.
func (l *Reader) Size(r *api.Request, c troupe.Conversation) (int64, error) {
	known := l.sizes.get(c.UID)
	if known.seq >= c.Seq {
		return known.size, nil
	}
	hold, err := l.takeForPages(r, c, 0)
	if err != nil {
		return 0, err
	}
	defer hold.Release()
	known = l.sizes.get(c.UID) // another request may have measured it meanwhile
	err = eachPage(r.Context(), l.Store, c.ID, known.seq, 0, func(page []troupe.Event) {
		known = sized{LastSeq(page), known.size + logpage.Sum(page)}
	})
	l.sizes.set(c.UID, known)
	return known.size, err
}

// smallTail returns a seq after which a conversation's events are known to be small together,
// because it has grown little since this node saw it end there.
func (l *Reader) smallTail(c troupe.Conversation) int64 {
	now, ends := sized{c.Seq, MostInMemory(c)}, l.ends.get(c.UID)
	// Two are kept so that one of them is usually from before the last checkpoint.
	if now.size-ends[1].size > smallLog/2 {
		ends = [2]sized{ends[1], now}
		l.ends.set(c.UID, ends)
	}
	if now.size-ends[0].size <= smallLog {
		return ends[0].seq
	}
	return ends[1].seq
}

// Queued returns the size of the messages that no turn has taken yet.
func (l *Reader) Queued(r *api.Request, c troupe.Conversation) (size int64, err error) {
	o := newOutliner(l.Store, math.MaxInt64)
	log, err := l.outline(r, c, c.Seq, o)
	var taken int64
	for i := range log {
		if takes := log[i].Takes; len(takes) > 0 {
			taken = takes[len(takes)-1]
		}
	}
	for seq, bytes := range o.messages {
		if seq > taken {
			size += bytes
		}
	}
	return size, err
}
