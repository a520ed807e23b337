// Package logs reads conversations for requests, within the server's memory budget. It
// gives the recent events that say where a conversation stands, pages of events and files
// for a response, and the events that follow as they happen.
package logs

import (
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/feed"
	"github.com/troupe/troupe/server/internal/memory"
	"github.com/troupe/troupe/server/internal/room"
)

// smallLog is the size up to which events are read in one go, which a store may have cached.
const smallLog = 4 << 20

// A Reader reads a store's logs.
type Reader struct {
	Store  troupe.Store
	Memory *memory.Budget
	Hub    *feed.Hub

	// sizes has how much of a log was measured, and ends where a large log has lately ended.
	sizes notes[sized]
	ends  notes[[2]sized]
}

// MostInMemory is an upper bound on the memory of a conversation's whole log. It is
// too high by the size of the conversation's files.
func MostInMemory(c troupe.Conversation) int64 { return c.Size + c.Seq*logpage.PerEvent }

// Recent returns the request's conversation in the form of [troupe.ReadRecent], so its seqs
// may have gaps. If the conversation is large, the events may lack what was said in them.
func (l *Reader) Recent(r *api.Request) ([]troupe.Event, error) { return l.RecentOf(r, r.Conversation) }

// RecentOf is [Reader.Recent] for any conversation.
func (l *Reader) RecentOf(r *api.Request, c troupe.Conversation) ([]troupe.Event, error) {
	return l.from(r, c, c.Seq)
}

// UpTo is [Reader.Recent], but ends with the event at seq.
func (l *Reader) UpTo(r *api.Request, seq int64) ([]troupe.Event, error) {
	log, err := l.from(r, r.Conversation, seq)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(log, func(e troupe.Event) bool { return e.Seq == seq })
	if i < 0 {
		return nil, troupe.ErrNotFound // it was deleted, and made again
	}
	return slices.Clip(log[:i+1]), nil
}

// Whole is [Reader.Recent], but goes back to the first event.
func (l *Reader) Whole(r *api.Request) ([]troupe.Event, error) { return l.from(r, r.Conversation, 0) }

func (l *Reader) from(r *api.Request, c troupe.Conversation, seq int64) ([]troupe.Event, error) {
	if MostInMemory(c) > smallLog {
		return l.outline(r, c, seq, newOutliner(l.Store, l.smallTail(c)))
	}
	hold, err := l.Memory.Take(r, l.Memory.Logs, memory.Copies*c.Size)
	if err != nil {
		return nil, err
	}
	defer hold.Release()
	return troupe.ReadRecent(r.Context(), l.Store, c.ID, seq)
}

func (l *Reader) outline(r *api.Request, c troupe.Conversation, seq int64, o *outliner) ([]troupe.Event, error) {
	// A log without checkpoints is outlined whole.
	hold, err := l.takeForPages(r, c, c.Seq)
	if err != nil {
		return nil, err
	}
	defer hold.Release()
	o.needsCheckpoints = seq > 0
	return troupe.ReadRecent(r.Context(), o, c.ID, seq)
}

// takeForPages makes room for one page, and for the outlines of so many events.
func (l *Reader) takeForPages(r *api.Request, c troupe.Conversation, outlines int64) (*room.Hold, error) {
	return l.Memory.Take(r, l.Memory.Logs, memory.Copies*(min(c.Size, PageBytes+largestEvent)+outlines*logpage.PerEvent))
}

// LastSeq returns the seq of a log's last event, or 0.
func LastSeq(log []troupe.Event) int64 {
	if len(log) == 0 {
		return 0
	}
	return log[len(log)-1].Seq
}
