// Package turns runs a server's turns. It stores inputs, and does the work that the
// dispatcher hands it: it finds the agent, passes on the caller's credential, publishes
// the events to listeners, and counts what the turn costs.
package turns

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"slices"
	"sync"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/feed"
	"github.com/troupe/troupe/server/internal/limits"
	"github.com/troupe/troupe/server/internal/memory"
	"github.com/troupe/troupe/server/internal/metrics"
	"github.com/troupe/troupe/server/internal/roster"
	"github.com/troupe/troupe/server/settings"
)

// courtesy is how long a node holds back, so that the one with a caller's credential can claim the turn.
const courtesy = time.Second

// errNoAgent stops a turn as a shutdown does, with no end, so that another process resumes it.
var errNoAgent = fmt.Errorf("this process lacks the agent: %w", troupe.ErrShutdown)

// A Worker runs the turns of one server.
type Worker struct {
	Settings *settings.Server
	Store    troupe.Store
	// Dispatcher must call Resume, HasAgent and Hold.
	Dispatcher *troupe.Dispatcher
	Agents     *roster.Roster
	Hub        *feed.Hub
	Limits     *limits.Limiter
	Memory     *memory.Budget
	Metrics    *metrics.Set
	Logger     *slog.Logger

	credentials credentialTable
	// missingAgents has the names that the log has reported.
	missingAgents sync.Map
}

// Submit stores inputs, and sees that the work which they call for gets done. The last
// input has the credential, if there is one.
func (w *Worker) Submit(ctx context.Context, id, key, credential string, inputs ...troupe.Input) (int64, error) {
	// Once it is asked for, a write does not depend on the connection.
	ctx = troupe.WithCredential(context.WithoutCancel(ctx), credential)
	runner := troupe.NewRunner(standIn("", nil), troupe.WithStore(neverCreates{w.Store}))
	if credential == "" {
		seq, err := runner.Submit(ctx, id, key, inputs...)
		if err == nil && (troupe.ExtrasOf(w.Store).WorkSharer == nil && w.Dispatcher.Running() <= w.Settings.MaxTurns || w.mustEndHere(ctx, id, inputs)) {
			w.Dispatcher.Start(id)
		}
		return seq, err
	}
	held, release := w.credentials.hold(id)
	defer release()
	seq, err := held.keep(credential, func() (int64, error) { return runner.Submit(ctx, id, key, inputs...) })
	if err == nil {
		w.Dispatcher.Start(id)
	}
	return seq, err
}

// mustEndHere reports whether inputs end a turn whose agent, for all that this node knows, no node has.
func (w *Worker) mustEndHere(ctx context.Context, id string, inputs []troupe.Input) bool {
	if last, _ := inputs[len(inputs)-1].(troupe.Event); !endsTurn(last) {
		return false
	}
	c, err := w.Store.Get(ctx, id)
	return err == nil && !w.HasAgent(c.Agent)
}

func endsTurn(input troupe.Event) bool {
	return input.Type == troupe.EventCancel || input.Type == troupe.EventTakeover && input.Name != ""
}

// ownAgent returns the agent that a stored conversation names, or nil if this process
// lacks it or its file is broken. Another process may have it, now or later.
func (w *Worker) ownAgent(name string) troupe.Agent {
	agent, err := w.Agents.Agent(name)
	if err == nil && (name != "" || agent.Describe().Name == "") { // here, no name does not mean the default
		w.missingAgents.Delete(name)
		return agent
	}
	if _, told := w.missingAgents.LoadOrStore(name, nil); !told {
		w.Logger.Warn("work waits for a process that has its agent", "agent", name)
	}
	return nil
}

// HasAgent reports whether this process can run the agent that a stored conversation names.
func (w *Worker) HasAgent(name string) bool { return w.ownAgent(name) != nil }

// neverCreates keeps an input from bringing back, with no owner, a conversation that
// has just been deleted.
type neverCreates struct{ troupe.Store }

func (neverCreates) Create(context.Context, troupe.Conversation) (troupe.Conversation, error) {
	return troupe.Conversation{}, troupe.ErrNotFound
}

// Resume does a conversation's pending work. It returns nil also if a turn has failed, since that is an answer.
func (w *Worker) Resume(ctx context.Context, id string) error {
	c, err := w.Store.Get(ctx, id)
	if errors.Is(err, troupe.ErrNotFound) || err == nil && c.Status != troupe.StatusRunning {
		return nil
	} else if err != nil {
		return err
	}
	if agent := w.ownAgent(c.Agent); agent != nil {
		return w.play(ctx, c, agent)
	}
	// A turn can be cancelled without its agent. All else is left as it is.
	last, err := w.Store.Read(ctx, id, c.Seq-1, 1)
	if err == nil && slices.ContainsFunc(last, endsTurn) {
		ctx, leave := context.WithCancelCause(ctx)
		defer leave(nil)
		if err = w.play(ctx, c, standIn(c.Agent, leave)); !errors.Is(err, errNoAgent) {
			return err
		}
	}
	if sharer := troupe.ExtrasOf(w.Store).WorkSharer; sharer != nil {
		return sharer.Pass(ctx, id)
	}
	return nil
}

func (w *Worker) play(ctx context.Context, c troupe.Conversation, agent troupe.Agent) error {
	held, release := w.credentials.hold(c.ID)
	defer release()
	run := w.Hub.Begin(c.ID)
	defer run.End()
	meter := w.NewMeter(w.Store, c)
	defer meter.Charge()

	var failed, foreign bool
	for event, err := range w.Runner(served{agent, held, meter}, meter).Resume(ctx, c.ID) {
		if err != nil && (failed || errors.Is(err, troupe.ErrNotFound) || errors.Is(err, troupe.ErrLeaseLost)) {
			return nil
		} else if err != nil {
			return err
		}
		meter.Hear(&event)
		run.Publish(&event)
		failed = event.Status == troupe.StatusFailed
		foreign = foreign || event.Credential && held.at(event.Seq) == ""
		if foreign && event.Type == troupe.EventTurnEnd {
			select {
			case <-ctx.Done():
			case <-time.After(courtesy):
			}
			foreign = false
		}
	}
	return nil
}

// Runner returns a runner with the server's settings.
func (w *Worker) Runner(agent troupe.Agent, store troupe.Store) *troupe.Runner {
	return troupe.NewRunner(agent, troupe.WithStore(store), troupe.WithLease(w.Settings.Lease), troupe.WithLogger(w.Logger))
}

// standIn takes the place of an agent that is not here, and leaves any turn that needs it.
func standIn(name string, leave context.CancelCauseFunc) troupe.Agent {
	return troupe.NewAgent(troupe.Profile{Name: name}, func(context.Context, *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(func(troupe.Event, error) bool) { leave(errNoAgent) }
	})
}
