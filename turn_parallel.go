package troupe

import (
	"cmp"
	"context"
	"errors"
	"iter"
)

// An emitter yields an event, and returns errStopped once nobody takes more.
type emitter func(Event) error

// A job is work that yields events.
type job func(ctx context.Context, emit emitter) error

// stream makes a job an agent's run.
func (j job) stream(ctx context.Context) iter.Seq2[Event, error] {
	return func(yield func(Event, error) bool) {
		stopped := false
		err := j(ctx, func(event Event) error {
			if stopped = stopped || !yield(event, nil); stopped {
				return errStopped
			}
			return nil
		})
		if err != nil && !stopped {
			yield(Event{}, err)
		}
	}
}

func relay(events iter.Seq2[Event, error], emit emitter) error {
	for event, err := range events {
		if err == nil {
			err = emit(event)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// Parallel runs functions at once, each in its own goroutine, and yields their
// events from one. Each function's yield returns when the event is stored. If one
// waits, the others finish first; if one fails, the others are cancelled.
func (t *Turn) Parallel(ctx context.Context, work ...func(context.Context) iter.Seq2[Event, error]) iter.Seq2[Event, error] {
	return job(func(ctx context.Context, emit emitter) error {
		return t.run.merge(ctx, emit, len(work), len(work), func(i int) (job, error) {
			return func(ctx context.Context, emit emitter) error { return relay(work[i](ctx), emit) }, nil
		})
	}).stream(ctx)
}

// A handoff is a job's next event, or with no reply channel its end.
type handoff struct {
	event *Event
	reply chan error
	err   error
}

// merge runs count jobs, at most limit at a time. It calls begin for each in
// order, from its own goroutine, and returns only when all have ended.
func (r *run) merge(ctx context.Context, emit emitter, count, limit int, begin func(i int) (job, error)) error {
	ctx, cancel := context.WithCancel(ctx)
	handoffs := make(chan handoff)
	running := 0
	defer func() { // also when the listener panics
		cancel()
		for running > 0 {
			if h := <-handoffs; h.reply != nil {
				h.reply <- errStopped
			} else {
				running--
			}
		}
	}()

	var failure, waiting error
	var current chan error // the job whose event is being emitted
	defer func() {
		if current != nil {
			current <- errStopped
		}
	}()
	for next := 0; next < count && failure == nil || running > 0; {
		var err error
		if next < count && failure == nil && running < limit {
			var work job
			if work, err = begin(next); err == nil {
				running++
				go r.pump(ctx, work, handoffs)
			}
			next++
		} else if h := <-handoffs; h.reply != nil {
			current = h.reply
			err = emit(*h.event)
			current = nil
			h.reply <- err
		} else {
			running--
			err = h.err
		}
		if errors.Is(err, ErrWaiting) {
			waiting = err
		} else if err != nil && failure == nil {
			failure = err
			cancel()
		}
	}
	return cmp.Or(failure, waiting)
}

var errExited = errors.New("its goroutine exited")

func (r *run) pump(ctx context.Context, work job, handoffs chan<- handoff) {
	err := errExited
	defer func() {
		if value := recover(); value != nil {
			err = r.panicked("an agent", value)
		}
		handoffs <- handoff{err: err}
	}()
	reply := make(chan error)
	err = work(ctx, func(event Event) error {
		handoffs <- handoff{event: &event, reply: reply}
		return <-reply
	})
}
