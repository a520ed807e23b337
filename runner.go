package troupe

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"math"
	"sync/atomic"
	"time"
)

// A Runner holds conversations with an agent. It alone appends an agent's
// events, and it keeps nothing between calls, so any number of runners, in any
// number of processes, can share a store. It is safe for concurrent use.
type Runner struct {
	agent  Agent
	store  Store
	logger *slog.Logger
	lease  time.Duration

	turnLimit  int
	drain      time.Duration
	dispatcher atomic.Pointer[Dispatcher] // set while Work runs
}

// An Option configures a [Runner].
type Option func(*Runner)

// WithStore keeps conversations in a store, instead of in memory.
func WithStore(store Store) Option { return func(r *Runner) { r.store = store } }

// WithLogger replaces the default logger. Turns are logged at debug level, the notices
// of an [Ask] as warnings and panics as errors, without the text of messages.
func WithLogger(logger *slog.Logger) Option { return func(r *Runner) { r.logger = logger } }

// WithLease sets how long a run that has gone silent keeps its conversation.
// The default is 30 seconds, and the least is 100 milliseconds.
func WithLease(ttl time.Duration) Option {
	return func(r *Runner) { r.lease = max(ttl, 100*time.Millisecond) }
}

// NewRunner returns a runner whose conversations begin with agent.
func NewRunner(agent Agent, options ...Option) *Runner {
	r := &Runner{agent: agent, logger: slog.Default(), lease: 30 * time.Second}
	for _, option := range options {
		option(r)
	}
	if r.store == nil {
		r.store = NewMemoryStore()
	}
	return r
}

// Store returns the store that holds the runner's conversations.
func (r *Runner) Store() Store { return r.store }

// Send adds inputs to a conversation, which it creates if the id is new, and runs
// the agent until they are dealt with. It yields every stored event from its
// inputs on, with the deltas between them. If another run holds the
// conversation, Send follows that run's stored events until its own turn comes.
//
// The last event is an [EventTurnEnd], unless there was nothing to do. An error
// follows it if the turn failed or ctx ended; to wait is no error. Breaking out of
// the loop, or ending ctx, cancels the turn, except with the cause [ErrShutdown].
// If Send is only following another run, that run goes on and the inputs stay pending.
//
// The turn pauses while the loop's body runs. So the body may call Send on the same
// conversation only at an [EventTurnEnd]; before that, it would wait for itself.
// [Runner.Submit] is safe at any time, also in a tool.
func (r *Runner) Send(ctx context.Context, id string, inputs ...Input) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		receipt, err := r.submit(ctx, id, "", inputs)
		if err != nil {
			yield(Event{}, err)
			return
		}
		if !receipt.wakes {
			for _, event := range receipt.events {
				if !yield(event, nil) {
					return
				}
			}
			return
		}
		r.serve(ctx, receipt.conversation, &listener{yield: yield, heard: receipt.seq - int64(len(receipt.events)), goal: receipt.seq})
	}
}

// Submit adds inputs as Send does, and returns the last one's seq, but runs
// nothing: [Runner.Work] or [Runner.Resume] does that, in this process or another.
// A key that is not empty makes it safe to repeat: see [Store.Submit].
func (r *Runner) Submit(ctx context.Context, id, key string, inputs ...Input) (int64, error) {
	receipt, err := r.submit(ctx, id, key, inputs)
	if err == nil {
		r.wake(receipt)
	}
	return receipt.seq, err
}

// Resume does all of a conversation's pending work: it finishes a turn that was
// interrupted, and answers what was submitted. It yields as Send does.
func (r *Runner) Resume(ctx context.Context, id string) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		conversation, err := r.store.Get(ctx, id)
		if err != nil {
			yield(Event{}, fmt.Errorf("conversation %q: %w", id, err))
			return
		}
		r.serve(ctx, conversation, &listener{yield: yield, heard: conversation.Seq, goal: everything})
	}
}

// everything is the goal of a listener that stays until no work is left.
const everything = math.MaxInt64

// serve takes one turn after another, each under its own lease.
func (r *Runner) serve(ctx context.Context, conversation Conversation, l *listener) {
	ctx, l.stop = context.WithCancel(ctx)
	defer l.stop()
	writes, stopWrites := outlive(ctx)
	defer stopWrites()

	known := new(eventLog)
	var changed <-chan struct{}
	for {
		run := &run{Runner: r, conversation: conversation, listener: l, writes: writes, log: known}
		err := run.takeTurn(ctx)
		log := known.recent
		// The lease is free by now, so a listener may answer the turn's end with Send.
		l.deliver(log)
		busy := errors.Is(err, ErrBusy)
		if !busy && lastSeq(log)-known.from > 4*checkpointGap { // turns that follow one another would pile up
			known = new(eventLog)
		}
		switch {
		case err != nil && !busy:
			l.fail(err)
			return
		case l.served || !busy && !l.wants(turnStateOf(log)):
			l.conclude(ctx, log)
			return
		case ctx.Err() != nil && (busy || l.goal == everything):
			l.fail(context.Cause(ctx))
			return
		case busy && changed == nil:
			changed, err = r.store.Watch(writes, conversation.ID)
			if err != nil {
				l.fail(err)
				return
			}
		case busy:
			select {
			case <-changed:
			case <-time.After(min(r.lease/4, time.Second)): // a dead holder sends no signal
			case <-ctx.Done():
			}
		}
	}
}

// outlive returns a context for writes. It ends some time after ctx, so that a
// cancelled turn can still be closed, and a store that hangs is still left.
func outlive(ctx context.Context) (context.Context, func()) {
	writes, cancel := context.WithCancel(context.WithoutCancel(ctx))
	stop := context.AfterFunc(ctx, func() {
		_ = sleep(writes, closingTimeout)
		cancel()
	})
	return writes, func() { stop(); cancel() }
}

// Preview returns the first request that a model would get, after all middleware,
// if the inputs were sent. It calls no model, runs no tool and stores nothing.
// The conversation need not exist.
func (r *Runner) Preview(ctx context.Context, id string, inputs ...Input) (*Request, error) {
	events, err := inputEvents(ctx, inputs)
	if err != nil {
		return nil, err
	}
	run := &run{Runner: r, writes: ctx, dry: true, started: time.Now().UTC(), log: new(eventLog)}
	ctx, run.stop = context.WithCancelCause(ctx)
	defer run.stop(nil)
	run.conversation, err = r.store.Get(ctx, id)
	if err == nil {
		err = run.log.load(ctx, r.store, id, run.conversation.Seq)
	} else if errors.Is(err, ErrNotFound) {
		run.conversation, run.log.from, err = Conversation{ID: id}, 1, nil
	}
	if err != nil {
		return nil, err
	}
	run.log.add(events...)
	s := turnStateOf(run.log.recent)
	run.log.add(Event{Type: EventTurnStart, Takes: s.takes()})
	turn := run.turn(lastSeq(run.log.recent))
	for event, err := range r.agent.Run(ctx, turn) {
		if request := run.previewed.Load(); request != nil {
			return request, context.Cause(ctx)
		}
		if err != nil {
			return nil, err
		}
		if turn.stamp(&event); event.Type == EventToolStart {
			break
		} else if !event.has(unstored) {
			run.log.add(event)
		}
	}
	return nil, fmt.Errorf("the agent %q would not call a model", turn.agent)
}
