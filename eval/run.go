package eval

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/eval/internal/tape"
	"github.com/troupe/troupe/guide"
)

const conversationID = "eval"

// errGaveUp ends a conversation that cannot go on, after a failure has said why.
var errGaveUp = errors.New("the agent gave up")

// A run is one conversation of a case.
type run struct {
	*Case
	Result
	options Options
	agent   troupe.Agent
	runner  *troupe.Runner
	// tape is nil in a live run.
	tape *tape.Tape
	// asked says that an assistant has called its model.
	asked atomic.Bool

	mu sync.Mutex
	// scopes are the present turn and then the whole case, each with its own stubs left.
	scopes [2]step
}

// Run holds the conversation with agent, in memory, and checks it. It lasts until
// the case or ctx ends.
func (c *Case) Run(ctx context.Context, agent troupe.Agent, options Options) Result {
	r := &run{Case: c, options: options, agent: agent}
	r.Err = r.hold(ctx)
	slices.SortStableFunc(r.Failures, func(a, b Failure) int { return a.Line - b.Line })
	for _, event := range r.Log {
		r.Usage = *r.Usage.Plus(event.Usage)
	}
	return r.Result
}

func (r *run) hold(ctx context.Context) (err error) {
	if len(r.turns) == 0 && r.simulated == nil {
		return errors.New("the case is empty; get it from Load")
	}
	switch r.options.Mode {
	case Record:
		r.tape = tape.New(r.recording())
	case Replay:
		if r.tape, err = tape.Open(r.recording()); err != nil {
			return err
		}
	}
	hooks := &troupe.Utility{ModelMiddleware: []troupe.ModelMiddleware{r.watchModel}, ToolMiddleware: []troupe.ToolMiddleware{r.stubTools}}
	r.runner = troupe.NewRunner(troupe.NewAgent(r.agent.Describe(), func(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
		return r.agent.Run(ctx, turn.Lend(hooks))
	}))
	if err = r.converse(tape.With(ctx, r.tape)); errors.Is(err, errGaveUp) {
		err = nil
	}
	if r.tape == nil {
		return err
	}
	if err = cmp.Or(r.tape.Err(), err); err != nil {
		return err
	}
	return r.tape.Finish()
}

func (r *run) converse(ctx context.Context) error {
	r.enter(1, r.whole)
	if err := r.send(ctx, r.whole.settings...); err != nil {
		return err
	}
	for _, turn := range r.turns {
		if err := r.take(ctx, turn); err != nil {
			return err
		}
	}
	if r.simulated != nil {
		if err := r.simulate(ctx); err != nil {
			return err
		}
	}
	return r.check(ctx, r.whole.checks, r.Log)
}

// take sends a turn, answers each call that waits, and checks what happened.
func (r *run) take(ctx context.Context, turn step) error {
	r.enter(0, turn)
	message := troupe.User(turn.user)
	for _, path := range turn.attachments {
		data, err := os.ReadFile(path)
		if err != nil {
			return err
		}
		message.Parts = append(message.Parts, troupe.File(path, data))
	}
	inputs := append(slices.Clip(turn.settings), message)
	if turn.begin {
		inputs[len(inputs)-1] = troupe.Begin()
	}
	start := len(r.Log)
	for ; len(inputs) > 0; inputs = r.answers() {
		// These two are the agent's doing, which is what a case is to judge.
		if err := r.send(ctx, inputs...); errors.Is(err, troupe.ErrNoAnswer) || errors.Is(err, guide.ErrEnded) {
			r.fail(turn.line, "wanted an answer; %v", err)
			return errGaveUp
		} else if err != nil {
			return err
		}
	}
	return r.check(ctx, turn.checks, r.Log[start:])
}

func (r *run) send(ctx context.Context, inputs ...troupe.Input) (failure error) {
	if len(inputs) == 0 {
		return nil
	}
	began := time.Now()
	for event, err := range r.runner.Send(ctx, conversationID, inputs...) {
		if failure = err; event.Seq > 0 {
			r.Log = append(r.Log, event)
		}
		if event.Type == troupe.EventTurnEnd && event.Finish != "" { // half an answer would pass a check for what it must not say
			failure = &troupe.IncompleteError{Finish: event.Finish}
		}
	}
	r.Elapsed += time.Since(began)
	if failure == nil && r.tape != nil && r.asked.Load() && !r.tape.Used() {
		return errors.New("the agent's model is beyond the recording's reach; wrap it in eval.Recordable")
	}
	return cmp.Or(context.Cause(ctx), failure)
}

func (r *run) check(ctx context.Context, checks []check, events []troupe.Event) error {
	for _, check := range checks {
		if err := check(ctx, r, events); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil
}

func (r *run) fail(line int, format string, args ...any) {
	r.Failures = append(r.Failures, Failure{r.File, line, fmt.Sprintf(format, args...)})
}

func (r *run) watchModel(next troupe.Model) troupe.Model {
	return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		if !request.DryRun {
			r.asked.Store(true)
		}
		return next.Generate(ctx, request)
	})
}

// helper returns an assistant that works for the eval, on the record.
func (r *run) helper(name string, model troupe.Model, option, instruction string) (*troupe.Runner, error) {
	if model == nil && r.options.Mode != Replay {
		return nil, fmt.Errorf("the case needs a model for its %s; set Options.%s", name, option)
	}
	return troupe.NewRunner(&troupe.Assistant{Name: "the " + name, Model: Recordable(model), Instruction: troupe.Text(instruction)}), nil
}
