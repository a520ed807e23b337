package server

import (
	"maps"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/server/internal/chat"
)

// wholeLog is the size up to which a log is read in one go, which a store may have cached.
const wholeLog = 4 << 20

// An outline is a log without what was said in it, and without state that has been replaced.
// It is enough to tell where a conversation stands, and takes little memory.
type outline struct {
	events []troupe.Event
	// size is that of the whole log, and queued of the messages that no turn has taken.
	size, queued int64

	untaken []sized
	// setters holds, for each variable, the state of the event that set it last.
	setters map[string]troupe.State
}

type sized struct{ seq, size int64 }

// log returns the request's conversation, or its outline if it is large.
func (s *Server) log(r *request) ([]troupe.Event, error) { return s.logOf(r, r.conversation) }

// logUpTo ends with an input that the request has stored.
func (s *Server) logUpTo(r *request, seq int64) ([]troupe.Event, error) {
	log, err := s.log(r)
	if err == nil && int64(len(log)) < seq {
		err = troupe.ErrNotFound // it was deleted, and made again
	}
	if err != nil {
		return nil, err
	}
	return log[:seq:seq], nil
}

func (s *Server) logOf(r *request, c troupe.Conversation) ([]troupe.Event, error) {
	if mostInMemory(c) > wholeLog {
		log, err := s.outline(r, c)
		return log.events, err
	}
	hold, err := s.take(r, s.rooms.logs, copies*c.Size)
	if err != nil {
		return nil, err
	}
	defer hold.Release()
	return s.store.Read(r.Context(), c.ID, 0, 0)
}

func (s *Server) outline(r *request, c troupe.Conversation) (outline, error) {
	hold, err := s.take(r, s.rooms.logs, copies*(min(c.Size, pageBytes+largestEvent)+c.Seq*logpage.PerEvent))
	if err != nil {
		return outline{}, err
	}
	defer hold.Release()
	o := outline{events: make([]troupe.Event, 0, c.Seq), setters: map[string]troupe.State{}}
	for {
		page, err := logpage.Read(r.Context(), s.store, c.ID, int64(len(o.events)), maxEventPage, pageBytes)
		if err != nil {
			return outline{}, err
		} else if len(page) == 0 {
			return o, nil
		}
		for _, event := range page {
			o.add(event)
		}
	}
}

func (o *outline) add(e troupe.Event) {
	size := logpage.Size(&e)
	if o.size += size; isUserMessage(&e) || e.Type == chat.EventOffer {
		o.untaken, o.queued = append(o.untaken, sized{e.Seq, size}), o.queued+size
	}
	for len(o.untaken) > 0 && len(e.Takes) > 0 && o.untaken[0].seq <= e.Takes[len(e.Takes)-1] {
		o.untaken, o.queued = o.untaken[1:], o.queued-o.untaken[0].size
	}
	if e.Type != troupe.EventToolWait {
		e.Text = ""
	}
	e.Reasoning, e.Parts, e.Native, e.Data, e.Output = "", nil, nil, nil, nil
	if e.Type == troupe.EventClientResult { // it counts only as the tool_result that copies it
		e.State = nil
	}
	e.State = maps.Clone(e.State)
	for key := range e.State {
		delete(o.setters[key], key)
		o.setters[key] = e.State
	}
	o.events = append(o.events, e)
}
