package troupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe/internal/secret"
)

// A run is one claim on a conversation, for one turn.
type run struct {
	*Runner
	conversation Conversation
	listener     *listener
	// writes is the context for the store, which outlives the turn's.
	writes  context.Context
	held    Lease
	stop    context.CancelCauseFunc
	started time.Time
	// leased is when the run last claimed or renewed its lease, not counting its keeper.
	leased time.Time
	keeper sync.WaitGroup
	// fault is the first write that failed. It may have counted all the same, so
	// the run no longer knows the log, and must write no more.
	fault  error
	drafts drafts

	// A dry run stores nothing, and ends at its first request.
	dry       bool
	previewed atomic.Pointer[Request]

	log *eventLog
}

var errCancelled = fmt.Errorf("the turn was cancelled: %w", context.Canceled)

// takeTurn claims the conversation and does the work that the listener wants, up
// to the end of a turn. An agent's failure is no error: it ends the turn.
func (r *run) takeTurn(ctx context.Context) (err error) {
	r.leased = time.Now()
	if r.held, err = r.store.Claim(r.writes, r.conversation.ID, r.lease); errors.Is(err, ErrBusy) {
		return cmp.Or(r.refresh(), err)
	} else if err != nil {
		return err
	}
	status := StatusRunning
	defer func() {
		// If this fails the lease lapses, and the next run corrects the status.
		_ = r.store.Release(r.writes, r.held, status, lastSeq(r.log.recent))
	}()
	if r.held.UID != r.conversation.UID {
		return fmt.Errorf("conversation %q was deleted: %w", r.held.ID, ErrNotFound)
	}
	if err := r.refresh(); err != nil {
		return err
	}
	if s := turnStateOf(r.log.recent); r.listener.wants(s) && !r.listener.missedAnEnd(r.log.recent) {
		err = r.runTurn(ctx, s)
	}
	if err == nil {
		status = StatusOf(r.log.recent)
	}
	return err
}

// runTurn opens a turn, runs the agent and closes the turn.
func (r *run) runTurn(ctx context.Context, s turnState) error {
	if cause := context.Cause(ctx); errors.Is(cause, ErrShutdown) {
		return cause
	}
	ctx, r.stop = context.WithCancelCause(ctx)
	defer r.stop(nil)
	if err := r.record(r.opening(s)...); err != nil {
		return err
	}
	defer r.keepLease(ctx)()
	r.listener.deliver(r.log.recent)
	stuck := s.resumes && s.claims >= maxIdleClaims
	s = turnStateOf(r.log.recent)
	r.started = s.origin.Time
	if s.cancel > 0 {
		r.stop(errCancelled)
	}

	var failure error
	switch {
	case ctx.Err() != nil:
	case TakenOverBy(r.log.recent) != "":
		failure = ErrWaiting
	case r.leftNothingToSay(s.origin):
	case stuck:
		failure = fmt.Errorf("the turn was interrupted %d times without progress; send a message to start another", maxIdleClaims)
	default:
		failure = r.runAgent(ctx, r.turn(s.origin.Seq))
	}
	cause := context.Cause(ctx)
	if _, broken := errors.AsType[storeFault](cause); broken || errors.Is(cause, ErrShutdown) {
		return cause
	}
	return r.close(cause != nil, failure)
}

// A storeFault stops a run without an end, which it could not or must not write.
type storeFault struct{ error }

func (f storeFault) Unwrap() error { return f.error }

func (r *run) opening(s turnState) []Event {
	switch {
	case s.resumes && s.end == nil:
		return []Event{{Type: EventTurnResume}}
	case s.resumes:
		return []Event{{Type: EventTurnStart, Resumes: s.origin.Seq}}
	}
	var declined []Event
	if s.waits() {
		declined = closeCalls(r.log.recent, "the user sent a new message while it was waiting", OutcomeDenied)
	}
	return append(declined, Event{Type: EventTurnStart, Takes: s.takes()})
}

func (r *run) turn(since int64) *Turn {
	return &Turn{run: r, agent: r.agent.Describe().Name, since: since}
}

func (r *run) runAgent(ctx context.Context, turn *Turn) (failure error) {
	defer func() {
		if r.listener.speaking {
			return
		}
		if value := recover(); value != nil {
			failure = r.panicked("the agent", value)
		}
	}()
	for event, err := range r.agent.Run(ctx, turn) {
		if err != nil {
			return err
		}
		// After a cancel, only what tools have already done is worth keeping.
		if event.Type != EventToolResult && ctx.Err() != nil {
			return nil
		}
		turn.stamp(&event)
		r.drafts.follow(&event)
		if event.has(unstored) {
			r.listener.send(event, nil)
			continue
		}
		if err := r.checkAndRecord(event); err != nil {
			return err
		}
		r.listener.deliver(r.log.recent)
	}
	return nil
}

func (r *run) panicked(who string, value any) error {
	text := secret.Mask(fmt.Sprint(value))
	r.logger.Error(who+" panicked", "conversation", r.conversation.ID, "panic", text, "stack", string(debug.Stack()))
	return fmt.Errorf("%s panicked: %s", who, text)
}

// close ends the turn, and leaves no call open unless the turn waits.
func (r *run) close(cancelled bool, failure error) error {
	// An answer may have come since the last write.
	if (cancelled || failure != nil) && len(Waiting(r.log.recent)) > 0 {
		if err := r.refresh(); err != nil {
			return err
		}
	}
	end := Event{Type: EventTurnEnd, Status: StatusDone}
	var events []Event
	switch {
	case cancelled:
		end.Status = StatusCancelled
		events = append(closeCalls(r.log.recent, "the turn was cancelled", OutcomeNotRun), r.drafts.stopped()...)
	case errors.Is(failure, ErrWaiting):
		end.Status = StatusWaiting
		for _, wait := range Waiting(r.log.recent) {
			end.Calls = append(end.Calls, wait.Calls...)
		}
	case failure != nil:
		end.Status, end.Text = StatusFailed, failure.Error()
		if cut, ok := errors.AsType[*IncompleteError](failure); ok {
			end.Finish = cut.Finish
		}
		events = closeCalls(r.log.recent, "the turn failed", OutcomeNotRun)
	default:
		if answer := answerIn(lastTurn(r.log.recent), ""); answer != nil {
			end.Finish = answer.Finish
		}
		events = closeCalls(r.log.recent, "the turn ended", OutcomeNotRun)
	}
	end.Checkpoint = r.log.checkpoint()
	if err := r.record(append(events, end)...); err != nil {
		return err
	}
	if end.Status == StatusFailed {
		r.listener.failure, r.listener.failed = failure, turnStateOf(r.log.recent).end.Seq
	}
	r.logger.LogAttrs(r.writes, slog.LevelDebug, "turn ended", slog.String("conversation", r.conversation.ID),
		slog.String("status", string(end.Status)), slog.Duration("took", time.Since(r.started)))
	return nil
}
