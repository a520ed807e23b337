package logs

import (
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/server/internal/api"
)

// maxSizes is how many conversations' sizes a node remembers.
const maxSizes = 10_000

// sizes remembers how large logs were, by their UIDs, so that only new events need be measured.
type sizes struct {
	mu    sync.Mutex
	byUID map[string]sized
}

func (s *sizes) get(uid string) sized {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.byUID[uid]
}

func (s *sizes) set(uid string, size sized) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.byUID == nil {
		s.byUID = map[string]sized{}
	}
	for other := range s.byUID {
		if len(s.byUID) < maxSizes {
			break
		}
		delete(s.byUID, other)
	}
	s.byUID[uid] = size
}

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

// Queued returns the size of the messages that no turn has taken yet.
func (l *Reader) Queued(r *api.Request, c troupe.Conversation) (size int64, err error) {
	o := newOutliner(l.Store)
	log, err := l.outline(r, c, c.Seq, o)
	var taken int64
	for i := range log {
		if takes := log[i].Takes; len(takes) > 0 {
			taken = takes[len(takes)-1]
		}
	}
	for _, message := range o.messages {
		if message.seq > taken {
			size += message.size
		}
	}
	return size, err
}
