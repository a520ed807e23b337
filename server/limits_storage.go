package server

import (
	"context"
	"errors"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
)

// maxQueued bounds the messages that wait for a conversation's next turn, which takes them all.
const maxQueued = 8 << 20

// An intake is what some inputs add to a conversation.
type intake struct {
	events, files int64
	// speaks says that there is a message. wakes is for any input that gives the agent work.
	speaks, wakes bool
	// settles says that all are decisions, results, cancels or takeovers.
	settles bool
}

func intakeOf(inputs []troupe.Input) intake {
	in := intake{settles: true}
	for _, input := range inputs {
		e, isEvent := input.(troupe.Event)
		if !isEvent {
			e = troupe.Event{Type: troupe.EventMessage, Message: input.(troupe.Message)}
		}
		in.events += logpage.Size(&e)
		for _, part := range e.Parts {
			in.files += int64(len(part.Data))
		}
		in.speaks, in.wakes = in.speaks || isUserMessage(&e), in.wakes || e.Wakes()
		in.settles = in.settles && e.Wakes() && e.Type != troupe.EventMessage && e.Type != troupe.EventBegin
	}
	return in
}

func isUserMessage(e *troupe.Event) bool {
	return e.Type == troupe.EventMessage && e.Role == troupe.RoleUser
}

// admitInputs checks that inputs fit in their conversation, and in the caller's storage.
// Call done once they are stored.
func (s *Server) admitInputs(r *request, inputs []troupe.Input) (done func(), err error) {
	in := intakeOf(inputs)
	if in.settles && in.events+in.files <= smallInput {
		return func() {}, nil
	}
	hold, err := s.takeAs(r, s.rooms.inputs, r.conversation.ID, 0, in.events)
	c := r.conversation
	if hold != nil {
		c, err = s.store.Get(r.Context(), c.ID) // others may have gone first
	}
	if err == nil {
		err = s.checkStorage(r, in.events+in.files)
	}
	if err == nil {
		err = s.checkLog(r, c, in)
	}
	if err != nil {
		hold.Release()
		return nil, err
	}
	return hold.Release, nil
}

func (s *Server) checkStorage(r *request, more int64) error {
	store, counts := s.store.(interface {
		OwnerSize(ctx context.Context, owner string) (int64, error)
	})
	if !counts || r.caller.Admin || s.settings.UserStorageMB == noLimit {
		return nil
	}
	size, err := store.OwnerSize(r.Context(), r.caller.ID)
	if err == nil && size+more > int64(s.settings.UserStorageMB)<<20 {
		return tooLarge("this would take your conversations over your limit of %d MiB of storage (userStorageMB); delete some of them", s.settings.UserStorageMB)
	}
	return err
}

// mostInMemory is the size of a conversation's log, if it has no files.
func mostInMemory(c troupe.Conversation) int64 { return c.Size + c.Seq*logpage.PerEvent }

// checkLog bounds what a turn has to load. It reads only logs that may be too large.
func (s *Server) checkLog(r *request, c troupe.Conversation, in intake) error {
	limited, limit := !r.caller.Admin && s.settings.UserLogMB != noLimit, int64(s.settings.UserLogMB)<<20
	if limited && r.user.measuredSize(c)+in.events > limit {
		return s.logIsFull()
	}
	most := mostInMemory(c) + in.events
	mayQueue := in.speaks && c.Status != troupe.StatusIdle
	if most > maxQueued && (mayQueue || limited && in.wakes) || limited && most > limit {
		log, err := s.outline(r, c)
		if err != nil {
			return err
		} else if limited {
			r.user.measured.Store(&measure{c.UID, log.size})
		}
		switch most = log.size + in.events; {
		case limited && most > limit:
			return s.logIsFull()
		case in.speaks && log.queued > 0 && log.queued+in.events > maxQueued:
			return tooMany(2, "the messages that wait for this conversation's next turn would pass their limit of %d MiB; send this one when they are answered, or cancel the turn", maxQueued>>20)
		}
	}
	if !limited || !in.wakes || most <= smallWork {
		return nil
	}
	return s.checkRunningLogs(r, limit-most)
}

func (s *Server) logIsFull() error {
	return tooLarge("this would take the conversation over its limit of %d MiB of text and state (userLogMB); start a new conversation", s.settings.UserLogMB)
}

// A measure is the size that a log had. Logs only grow, so a full one is refused without another read.
type measure struct {
	uid  string
	size int64
}

func (u *user) measuredSize(c troupe.Conversation) int64 {
	if last := u.measured.Load(); last != nil && last.uid == c.UID {
		return last.size
	}
	return 0
}

// checkRunningLogs refuses if the caller's other running conversations take more than is left.
func (s *Server) checkRunningLogs(r *request, left int64) error {
	others, err := s.store.List(r.Context(), troupe.Query{Owner: r.caller.ID, Status: troupe.StatusRunning, Limit: scanPage})
	others = slices.DeleteFunc(others, func(c troupe.Conversation) bool { return c.ID == r.conversation.ID })
	for _, c := range others {
		left -= mostInMemory(c)
	}
	for i := 0; i < len(others) && left < 0; i++ {
		log, err := s.outline(r, others[i])
		if err != nil && !errors.Is(err, troupe.ErrNotFound) {
			return err
		}
		left += mostInMemory(others[i]) - log.size
	}
	if left < 0 {
		return tooMany(2, "your running conversations would pass your limit of %d MiB of text together (userLogMB); wait for one to end, or cancel it", s.settings.UserLogMB)
	}
	return err
}
