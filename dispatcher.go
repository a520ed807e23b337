package troupe

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"runtime/debug"
	"slices"
	"sync"
	"time"

	"github.com/troupe/troupe/internal/secret"
)

const (
	defaultTurnLimit = 100
	defaultDrain     = 20 * time.Second
	// sweepPause is how often a dispatcher looks for work that nobody is doing.
	sweepPause = 2 * time.Second
)

// A Dispatcher does a store's pending work: it answers the inputs that were submitted, and
// finishes the turns that were interrupted. For one agent, [Runner.Work] is all that you need.
//
// It runs each conversation once at a time. Any number of dispatchers may share a store,
// because a conversation's lease decides which of them runs a turn. Set the fields before
// the first call of a method. The methods are safe for concurrent use.
type Dispatcher struct {
	Store Store
	// Run does all of one conversation's pending work, as [Runner.Resume] does. If it returns
	// an error or panics, it is called again within a few seconds, here or in another process.
	Run func(ctx context.Context, id string) error
	// Has reports whether this process has the agent that [Conversation.Agent] names. Work
	// for other agents waits for a process that has them. If Has is nil, all work is done here.
	Has func(agent string) bool
	// Limit is the most turns that run at once. The default is 100.
	Limit int
	// Drain is how long turns may go on after Work's context ends. The default is 20 seconds.
	Drain time.Duration
	// Hold, if it is set, keeps what a run needs in memory, such as a caller's credential. It
	// is called before Start returns, and release when the run is over. Neither may call the dispatcher.
	Hold func(id string) (release func())
	// Logger is the default logger if it is nil.
	Logger *slog.Logger

	once sync.Once
	life context.Context
	end  context.CancelCauseFunc
	idle chan struct{} // closed when a drain has left no place taken

	mu       sync.Mutex
	draining bool
	taken    int // places, by runs and by Reserve
	states   map[string]runState
	queue    []string // of conversations that wait for a place, oldest first
}

// A runState says what a dispatcher is doing about a conversation.
type runState uint8

const (
	runQueued runState = iota + 1
	runActive
	// runAgain is an active run that may have missed an input.
	runAgain
)

func (d *Dispatcher) init(ctx context.Context) {
	d.once.Do(func() {
		d.life, d.end = context.WithCancelCause(context.WithoutCancel(ctx))
		d.idle, d.states = make(chan struct{}), map[string]runState{}
	})
}

func (d *Dispatcher) lock() {
	d.init(context.Background())
	d.mu.Lock()
}

func (d *Dispatcher) limit() int { return cmp.Or(d.Limit, defaultTurnLimit) }

func (d *Dispatcher) has(agent string) bool { return d.Has == nil || d.Has(agent) }

func (d *Dispatcher) logger() *slog.Logger { return cmp.Or(d.Logger, slog.Default()) }

// Work does pending work until ctx ends. It looks through the store every two seconds,
// unless the store is a [WorkSharer], which hands work out itself. Call it only once.
//
// When ctx ends, Work drains: it starts nothing new, and waits for the running turns. After
// the time Drain, it stops them with [ErrShutdown], so that they resume later or in another
// process. Then it returns nil. It outlasts any outage of the store.
func (d *Dispatcher) Work(ctx context.Context) (err error) {
	if d.Store == nil || d.Run == nil || d.Limit < 0 {
		return errors.New("a Dispatcher needs a Store, a Run function and a Limit that is not negative")
	}
	d.init(ctx)
	ctx, stop := context.WithCancel(ctx)
	var finding sync.WaitGroup
	finding.Go(func() {
		defer stop()
		if sharer := ExtrasOf(d.Store).WorkSharer; sharer != nil {
			err = sharer.WorkFor(ctx, d.limit(), d.has, d.runShared)
			return
		}
		// After the first sweep, whoever has just submitted an input gets time to run the turn itself.
		for age := time.Duration(0); ctx.Err() == nil; age = sweepPause {
			d.sweep(ctx, age)
			_ = sleep(ctx, sweepPause)
		}
	})
	<-ctx.Done()
	d.drain()
	finding.Wait()
	return err
}

// sweep wakes the conversations whose work has waited for at least age, oldest first.
func (d *Dispatcher) sweep(ctx context.Context, age time.Duration) {
	if d.Running() >= d.limit() {
		return
	}
	var found []string
	has := map[string]bool{} // Has may be slow
	for c, err := range ListAll(ctx, d.Store, Query{Status: StatusRunning}) {
		if err != nil {
			d.logger().Debug("cannot look for pending work", "error", err)
			break
		}
		if time.Since(c.Updated).Abs() < age || d.knows(c.ID) {
			continue
		}
		if _, asked := has[c.Agent]; !asked {
			has[c.Agent] = d.has(c.Agent)
		}
		if has[c.Agent] {
			found = append(found, c.ID)
		}
	}
	for _, id := range slices.Backward(found) {
		d.Wake(id)
	}
}

func (d *Dispatcher) knows(id string) bool {
	d.lock()
	defer d.mu.Unlock()
	return d.states[id] != 0
}

func (d *Dispatcher) drain() {
	d.lock()
	d.draining, d.queue = true, nil
	if d.taken == 0 {
		close(d.idle)
	}
	d.mu.Unlock()
	d.logger().Info("draining", "turns", d.Running())
	select {
	case <-d.idle:
	case <-time.After(cmp.Or(d.Drain, defaultDrain)):
		d.logger().Warn("stopping turns, which will resume", "turns", d.Running())
	}
	d.end(ErrShutdown)
	<-d.idle
}

// Wake says that a conversation has new work, so that it need not wait to be found. It runs
// as soon as the limit allows. Wake does nothing if the store is a [WorkSharer].
func (d *Dispatcher) Wake(id string) {
	if ExtrasOf(d.Store).WorkSharer != nil {
		return
	}
	d.lock()
	defer d.mu.Unlock()
	switch state := d.states[id]; {
	case state == runQueued:
	case state != 0 || d.taken < d.limit():
		d.start(id)
	case !d.draining:
		d.states[id], d.queue = runQueued, append(d.queue, id)
	}
}

// Start runs a conversation in this process now, even beyond the limit, unless the
// dispatcher is draining. It is for a caller that holds a place from [Dispatcher.Reserve],
// and for work that no other process can do.
func (d *Dispatcher) Start(id string) {
	d.lock()
	defer d.mu.Unlock()
	d.start(id)
}

func (d *Dispatcher) start(id string) {
	if run, _ := d.begin(id); run != nil {
		go run() //nolint:errcheck // it logs its error, and the work is found again
	}
}

func (d *Dispatcher) runShared(_ context.Context, id string) error {
	d.lock()
	run, err := d.begin(id)
	d.mu.Unlock()
	if run == nil {
		return err
	}
	return run()
}

// begin takes a place for a conversation, and returns its run. If the conversation is being
// run already, begin returns nil, and that run looks again before it ends. The caller holds the lock.
func (d *Dispatcher) begin(id string) (run func() error, err error) {
	if d.states[id] >= runActive {
		d.states[id] = runAgain
		return nil, nil
	}
	if d.draining {
		return nil, ErrShutdown
	}
	d.states[id] = runActive
	d.taken++
	release := func() {}
	if d.Hold != nil {
		release = d.Hold(id)
	}
	return func() error {
		defer release()
		err := d.runOnce(id)
		for !d.finish(id, err) {
			err = d.runOnce(id)
		}
		return err
	}, nil
}

func (d *Dispatcher) runOnce(id string) (err error) {
	defer func() {
		if value := recover(); value != nil {
			err = fmt.Errorf("the run panicked: %s", secret.Mask(fmt.Sprint(value)))
			d.logger().Error("a turn was interrupted, and will resume", "conversation", id, "error", err, "stack", string(debug.Stack()))
		}
	}()
	if err = d.Run(d.life, id); err != nil && !errors.Is(err, ErrShutdown) {
		d.logger().Warn("a turn was interrupted, and will resume", "conversation", id, "error", err)
	}
	return err
}

// finish ends a run, unless it succeeded and may have missed an input.
func (d *Dispatcher) finish(id string, err error) (finished bool) {
	d.lock()
	defer d.mu.Unlock()
	if d.states[id] == runAgain && err == nil {
		d.states[id] = runActive
		return false
	}
	delete(d.states, id)
	d.free()
	return true
}

// free gives a place up, to the next conversation in the queue if there is one.
func (d *Dispatcher) free() {
	if d.taken--; d.taken == 0 && d.draining {
		close(d.idle)
	}
	for len(d.queue) > 0 && d.taken < d.limit() {
		id := d.queue[0]
		if d.queue = d.queue[1:]; d.states[id] == runQueued {
			d.start(id)
		}
	}
}

// Reserve takes one place under the limit until release is called, and a drain waits for it.
// A server reserves a place before it accepts a message, or runs a turn by itself.
// Reserve returns [ErrFull] at the limit, and [ErrShutdown] once the dispatcher is draining.
func (d *Dispatcher) Reserve() (release func(), err error) {
	d.lock()
	defer d.mu.Unlock()
	switch {
	case d.draining:
		return nil, ErrShutdown
	case d.taken >= d.limit():
		return nil, ErrFull
	}
	d.taken++
	return sync.OnceFunc(func() {
		d.lock()
		defer d.mu.Unlock()
		d.free()
	}), nil
}

// Running counts the conversations that are being run, and the places that are reserved.
func (d *Dispatcher) Running() int {
	d.lock()
	defer d.mu.Unlock()
	return d.taken
}

// Draining reports whether the dispatcher has stopped taking new work.
func (d *Dispatcher) Draining() bool {
	d.lock()
	defer d.mu.Unlock()
	return d.draining
}

// Context returns the context that Run gets. It ends, with the cause [ErrShutdown], when the
// drain is over or its time is up. It has the values of Work's context if Work was the first method called.
func (d *Dispatcher) Context() context.Context {
	d.init(context.Background())
	return d.life
}
