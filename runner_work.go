package troupe

import (
	"context"
	"errors"
	"slices"
	"time"
)

// WithTurnLimit sets the most turns that [Runner.Work] runs at once. The default is 100.
func WithTurnLimit(turns int) Option { return func(r *Runner) { r.turnLimit = turns } }

// WithDrain sets how long turns may go on after the context of [Runner.Work] ends.
// The default is 20 seconds.
func WithDrain(wait time.Duration) Option { return func(r *Runner) { r.drain = wait } }

// Work does the pending work of all the store's conversations with the runner's agent, until
// ctx ends. It answers what any process gave to [Runner.Submit], and finishes the turns that
// a crash interrupted. Inputs that were submitted through this runner start at once, and
// others within a few seconds. [Dispatcher.Work] says how it stops.
func (r *Runner) Work(ctx context.Context) error {
	name := r.agent.Describe().Name
	d := &Dispatcher{
		Store: r.store, Run: r.finishWork, Has: func(agent string) bool { return agent == name },
		Limit: r.turnLimit, Drain: r.drain, Logger: r.logger,
	}
	d.init(ctx)
	r.dispatcher.Store(d)
	defer r.dispatcher.CompareAndSwap(d, nil)
	return d.Work(ctx)
}

// finishWork returns an error only if work is left. A failed turn is finished: its end says why.
func (r *Runner) finishWork(ctx context.Context, id string) error {
	failed := false
	for event, err := range r.Resume(ctx, id) {
		if err != nil && !failed && !errors.Is(err, ErrNotFound) && !errors.Is(err, ErrLeaseLost) {
			return err
		}
		failed = event.Status == StatusFailed
	}
	return nil
}

// wake tells a running Work about submitted inputs. It leaves an input with a credential
// for a while to its sender, because only the sender's Resume has that credential.
func (r *Runner) wake(got receipt) {
	d := r.dispatcher.Load()
	if d != nil && got.wakes && d.has(got.conversation.Agent) && !slices.ContainsFunc(got.events, func(e Event) bool { return e.Credential }) {
		d.Wake(got.conversation.ID)
	}
}
