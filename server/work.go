package server

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/chat"
)

const (
	// sweepPause is how often a lone server looks for work that nobody is doing.
	sweepPause = 2 * time.Second
	// courtesy is how long a node holds back, so that the one with a caller's credential can claim the turn.
	courtesy = time.Second
	scanPage = 500
)

// errNoAgent stops a turn as a shutdown does, with no end, so that another process resumes it.
var errNoAgent = fmt.Errorf("this process lacks the agent: %w", troupe.ErrShutdown)

// submit stores inputs, and sees that the work which they call for gets done. The last
// input has the credential, if there is one.
func (s *Server) submit(ctx context.Context, id, key, credential string, inputs ...troupe.Input) (int64, error) {
	// Once it is asked for, a write does not depend on the connection.
	ctx = troupe.WithCredential(context.WithoutCancel(ctx), credential)
	runner := troupe.NewRunner(standIn("", nil), troupe.WithStore(neverCreates{s.store}))
	if credential == "" {
		seq, err := runner.Submit(ctx, id, key, inputs...)
		if err == nil && (s.cluster == nil && s.turns.count() <= s.settings.MaxTurns || s.mustEndHere(ctx, id, inputs)) {
			s.start(id)
		}
		return seq, err
	}
	wallet, release := s.wallets.hold(id)
	defer release()
	seq, err := wallet.keep(credential, func() (int64, error) { return runner.Submit(ctx, id, key, inputs...) })
	if err == nil {
		s.start(id)
	}
	return seq, err
}

// mustEndHere reports whether inputs end a turn whose agent, for all that this node knows, no node has.
func (s *Server) mustEndHere(ctx context.Context, id string, inputs []troupe.Input) bool {
	if last, _ := inputs[len(inputs)-1].(troupe.Event); !endsTurn(last) {
		return false
	}
	c, err := s.store.Get(ctx, id)
	return err == nil && !s.hasAgent(c.Agent)
}

func endsTurn(input troupe.Event) bool {
	return input.Type == troupe.EventCancel || input.Type == troupe.EventTakeover && input.Name != ""
}

// ownAgent returns the agent that a stored conversation names, or nil if this process
// lacks it or its file is broken. Another process may have it, now or later.
func (s *Server) ownAgent(name string) troupe.Agent {
	agent, err := s.catalog.agent(name)
	if err == nil && (name != "" || agent.Describe().Name == "") { // here, no name does not mean the default
		s.missingAgents.Delete(name)
		return agent
	}
	if _, told := s.missingAgents.LoadOrStore(name, nil); !told {
		s.logger.Warn("work waits for a process that has its agent", "agent", name)
	}
	return nil
}

func (s *Server) hasAgent(name string) bool { return s.ownAgent(name) != nil }

// neverCreates keeps an input from bringing back, with no owner, a conversation that
// has just been deleted.
type neverCreates struct{ troupe.Store }

func (neverCreates) Create(context.Context, troupe.Conversation) (troupe.Conversation, error) {
	return troupe.Conversation{}, troupe.ErrNotFound
}

// start does a conversation's pending work in the background. If that fails, a sweep tries again.
func (s *Server) start(id string) {
	if run, _ := s.begin(id); run != nil {
		go run() //nolint:errcheck // it logs
	}
}

// work does a conversation's pending work, unless this node is at it already.
func (s *Server) work(id string) error {
	run, err := s.begin(id)
	if run == nil {
		return err
	}
	return run()
}

func (s *Server) begin(id string) (run func() error, err error) {
	// A run holds the wallet before it counts as one, so none is lost between them.
	wallet, release := s.wallets.hold(id)
	if mine, err := s.turns.begin(id); !mine {
		release()
		return nil, err
	}
	return func() (err error) {
		defer release()
		for err = s.resume(id, wallet); !s.turns.finish(id, err == nil); {
			err = s.resume(id, wallet)
		}
		if err != nil && !errors.Is(err, troupe.ErrShutdown) {
			s.logger.Warn("a turn was interrupted, and will resume", "conversation", id, "error", err)
		}
		return err
	}, nil
}

// resume returns nil also if a turn has failed, since that is an answer.
func (s *Server) resume(id string, wallet *wallet) error {
	c, err := s.store.Get(s.life, id)
	if errors.Is(err, troupe.ErrNotFound) || err == nil && c.Status != troupe.StatusRunning {
		return nil
	} else if err != nil {
		return err
	}
	if agent := s.ownAgent(c.Agent); agent != nil {
		return s.play(s.life, c, agent, wallet)
	}
	// A turn can be cancelled without its agent. All else is left as it is.
	last, err := s.store.Read(s.life, id, c.Seq-1, 1)
	if err == nil && slices.ContainsFunc(last, endsTurn) {
		ctx, leave := context.WithCancelCause(s.life)
		defer leave(nil)
		if err = s.play(ctx, c, standIn(c.Agent, leave), wallet); !errors.Is(err, errNoAgent) {
			return err
		}
	}
	if s.cluster != nil {
		return s.cluster.Pass(s.life, id)
	}
	return nil
}

func (s *Server) play(ctx context.Context, c troupe.Conversation, agent troupe.Agent, wallet *wallet) error {
	run := s.hub.Begin(c.ID)
	defer run.End()
	meter := s.newMeter(s.store, c)
	defer meter.settle()

	var failed, foreign bool
	for event, err := range s.runner(served{agent, wallet, meter}, meter).Resume(ctx, c.ID) {
		if err != nil && (failed || errors.Is(err, troupe.ErrNotFound) || errors.Is(err, troupe.ErrLeaseLost)) {
			return nil
		} else if err != nil {
			return err
		}
		meter.hear(&event)
		run.Publish(&event)
		failed = event.Status == troupe.StatusFailed
		foreign = foreign || event.Credential && wallet.at(event.Seq) == ""
		if foreign && event.Type == troupe.EventTurnEnd {
			sleep(s.life, courtesy)
			foreign = false
		}
	}
	return nil
}

func (s *Server) runner(agent troupe.Agent, store troupe.Store) *troupe.Runner {
	return troupe.NewRunner(agent, troupe.WithStore(store), troupe.WithLease(s.settings.Lease), troupe.WithLogger(s.logger))
}

// served gives an agent what its callers have sent with the turn. Without a wallet, any
// credential is in the context already.
type served struct {
	troupe.Agent
	wallet *wallet
	meter  *meter
}

func (a served) Run(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
	if a.wallet != nil {
		ctx = troupe.WithCredential(ctx, a.wallet.forTurn(turn))
	}
	return a.meter.run(ctx, a.Agent, chat.LendTo(turn))
}

// standIn takes the place of an agent that is not here, and leaves any turn that needs it.
func standIn(name string, leave context.CancelCauseFunc) troupe.Agent {
	return troupe.NewAgent(troupe.Profile{Name: name}, func(context.Context, *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return func(func(troupe.Event, error) bool) { leave(errNoAgent) }
	})
}

// sweep takes up work that a crash, a failing store or a full server has left.
func (s *Server) sweep(ctx context.Context) {
	var age time.Duration
	every(ctx, sweepPause, func() {
		has := map[string]bool{} // looking an agent up checks all of the workspace's files
		for c, err := range s.scan(ctx, troupe.Query{Status: troupe.StatusRunning}) {
			if err != nil || s.turns.count() >= s.settings.MaxTurns {
				break
			}
			if time.Since(c.Updated).Abs() < age || s.turns.has(c.ID) {
				continue
			}
			if _, known := has[c.Agent]; !known {
				has[c.Agent] = s.hasAgent(c.Agent)
			}
			if has[c.Agent] {
				s.start(c.ID)
			}
		}
		age = sweepPause // a command line that shares the store gets to claim its own turn
	})
}

// scan yields all the conversations that a query selects, a page at a time.
func (s *Server) scan(ctx context.Context, query troupe.Query) iter.Seq2[troupe.Conversation, error] {
	if query.Limit == 0 {
		query.Limit = scanPage
	}
	return func(yield func(troupe.Conversation, error) bool) {
		for {
			page, err := s.store.List(ctx, query)
			if err != nil {
				yield(troupe.Conversation{}, err)
				return
			}
			for _, c := range page {
				if !yield(c, nil) {
					return
				}
			}
			if len(page) < query.Limit {
				return
			}
			query.After = &page[len(page)-1]
		}
	}
}
