package limits

import (
	"cmp"
	"errors"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/logpage"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/logs"
	"github.com/troupe/troupe/server/internal/memory"
)

// maxQueued bounds the messages that wait for a conversation's next turn, which takes them all.
const maxQueued = 8 << 20

// maxRunningLogs is how many of a user's running conversations are counted.
const maxRunningLogs = 500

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
		in.speaks, in.wakes = in.speaks || logs.IsUserMessage(&e), in.wakes || e.Wakes()
		in.settles = in.settles && e.Wakes() && e.Type != troupe.EventMessage && e.Type != troupe.EventBegin
	}
	return in
}

// AdmitInputs checks that inputs fit in their conversation, and in the caller's storage.
// Call done once they are stored.
func (l *Limiter) AdmitInputs(r *api.Request, inputs []troupe.Input) (done func(), err error) {
	in := intakeOf(inputs)
	if in.settles && in.events+in.files <= memory.SmallInput {
		return func() {}, nil
	}
	hold, err := l.Memory.TakeAs(r, l.Memory.Inputs, r.Conversation.ID, 0, in.events)
	c := r.Conversation
	if hold != nil {
		c, err = l.Store.Get(r.Context(), c.ID) // others may have gone first
	}
	if err == nil {
		err = l.CheckStorage(r, in.events+in.files)
	}
	if err == nil {
		err = l.checkLog(r, c, in)
	}
	if err != nil {
		hold.Release()
		return nil, err
	}
	return hold.Release, nil
}

// CheckStorage refuses a user whose conversations have no room for so many more bytes.
func (l *Limiter) CheckStorage(r *api.Request, more int64) error {
	store := troupe.ExtrasOf(l.Store).OwnerSizer
	if store == nil || r.Caller.Admin || l.Settings.UserStorageMB == None {
		return nil
	}
	size, err := store.OwnerSize(r.Context(), r.Caller.ID)
	if err == nil && size+more > int64(l.Settings.UserStorageMB)<<20 {
		return api.TooLarge("this would take your conversations over your limit of %d MiB of storage (userStorageMB); delete some of them", l.Settings.UserStorageMB)
	}
	return err
}

// checkLog bounds what a turn may have to load. It measures a log only if that may be too large.
func (l *Limiter) checkLog(r *api.Request, c troupe.Conversation, in intake) error {
	limited := !r.Caller.Admin && l.Settings.UserLogMB != None
	left := int64(l.Settings.UserLogMB)<<20 - in.events
	if limited {
		if fits, err := l.fit(r, left, c); err != nil || !fits {
			return cmp.Or(err, api.TooLarge("this would take the conversation over its limit of %d MiB of text and state (userLogMB); start a new conversation", l.Settings.UserLogMB))
		}
	}
	most := logs.MostInMemory(c) + in.events
	if in.speaks && c.Status != troupe.StatusIdle && most > maxQueued {
		if queued, err := l.Logs.Queued(r, c); err != nil || queued > 0 && queued+in.events > maxQueued {
			return cmp.Or(err, api.TooMany(2, "the messages that wait for this conversation's next turn would pass their limit of %d MiB; send this one when they are answered, or cancel the turn", maxQueued>>20))
		}
	}
	if !limited || !in.wakes || most <= memory.SmallWork {
		return nil
	}
	return l.checkRunningLogs(r, c, in, left)
}

// checkRunningLogs refuses a large turn if its log, with those of the caller's other running
// conversations, takes more than is left.
func (l *Limiter) checkRunningLogs(r *api.Request, c troupe.Conversation, in intake, left int64) error {
	running, err := l.Store.List(r.Context(), troupe.Query{Owner: r.Caller.ID, Status: troupe.StatusRunning, Limit: maxRunningLogs})
	if err != nil {
		return err
	}
	running = slices.DeleteFunc(running, func(other troupe.Conversation) bool { return other.ID == c.ID })
	if fits, err := l.fit(r, left, append(running, c)...); err != nil || fits {
		return err
	}
	// Most of its size may have been files.
	if size, err := l.Logs.Size(r, c); err != nil || size+in.events <= memory.SmallWork {
		return err
	}
	return api.TooMany(2, "your running conversations would pass your limit of %d MiB of text together (userLogMB); wait for one to end, or cancel it", l.Settings.UserLogMB)
}

// fit reports whether some logs together take no more than is left.
func (l *Limiter) fit(r *api.Request, left int64, all ...troupe.Conversation) (bool, error) {
	for _, c := range all {
		left -= logs.MostInMemory(c)
	}
	for i := 0; i < len(all) && left < 0; i++ {
		size, err := l.Logs.Size(r, all[i])
		if err != nil && !errors.Is(err, troupe.ErrNotFound) {
			return false, err
		}
		left += logs.MostInMemory(all[i]) - size
	}
	return left >= 0, nil
}
