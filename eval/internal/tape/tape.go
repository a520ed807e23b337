// Package tape records the model calls of one conversation in a file, with the results
// of tools that change things, and plays them back.
//
//	t := tape.New(path)
//	...ask models that are wrapped in tape.Model, with tape.With(ctx, t)...
//	err := t.Finish()
package tape

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/recorded"
)

// minSecret keeps a placeholder such as "test" from counting as a key.
const minSecret = 12

var secretName = regexp.MustCompile(`(?i)(KEY|TOKEN|SECRET|PASSWORD)$`)

// A Tape is being recorded or replayed. It is safe for concurrent use.
type Tape struct {
	path    string
	replays bool

	mu sync.Mutex
	// exchanges are those that were recorded so far, or are yet to be replayed.
	exchanges []exchange
	outcomes  []outcome
	values    map[string]jsonx.Value
	// changed says that the recording has run a tool that may change things.
	changed bool
	// hidden holds pairs of a text and what stands for it.
	hidden []string
	used   bool
	// fault is kept because some callers, such as tools, swallow a model's error.
	fault error
}

// New returns a tape that records.
func New(path string) *Tape {
	t := &Tape{path: path, values: map[string]jsonx.Value{}}
	for _, variable := range os.Environ() {
		if name, value, _ := strings.Cut(variable, "="); len(value) >= minSecret && secretName.MatchString(name) {
			t.Hide(value, "${"+name+"}")
		}
	}
	return t
}

// Open returns a tape that replays.
func Open(path string) (*Tape, error) {
	t := New(path)
	t.replays = true
	f, err := readFile(path)
	maps.Copy(t.values, f.Values)
	if t.exchanges, t.outcomes = f.Requests, f.Results; errors.Is(err, os.ErrNotExist) {
		return nil, fmt.Errorf("there is no recording %s; make it with --record", path)
	} else if err != nil {
		return nil, fmt.Errorf("cannot read the recording %s: %w; make it again with --record", path, err)
	}
	return t, nil
}

// Hide replaces a text that is secret, or differs in each run.
func (t *Tape) Hide(text, standIn string) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.hidden = append(t.hidden, text, standIn)
}

func (t *Tape) hider() func(string) string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return strings.NewReplacer(t.hidden...).Replace
}

// Used reports whether a model call has come to the tape.
func (t *Tape) Used() bool {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.used
}

// Err returns the first request or call that the recording did not hold, or cannot.
func (t *Tape) Err() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.fault
}

// Finish writes a recording, or checks that all of one was replayed.
func (t *Tape) Finish() error {
	t.mu.Lock()
	defer t.mu.Unlock()
	switch {
	case !t.replays:
		return writeFile(t.path, file{Requests: t.exchanges, Results: inOrder(t.outcomes), Values: t.values})
	case len(t.exchanges) > 0:
		return t.outdated("a recorded request of " + t.exchanges[0].Caller + " was not made")
	}
	return nil
}

func (t *Tape) outdated(difference string) error {
	return fmt.Errorf("the run differs from its recording: %s; if that is intended, renew %s with --record", difference, t.path)
}

type tapeKey struct{}

// With returns a context whose model calls go to t.
func With(ctx context.Context, t *Tape) context.Context {
	var keeper recorded.Keeper
	if t != nil {
		keeper = t.keep
	}
	return context.WithValue(recorded.With(ctx, keeper), tapeKey{}, t)
}

// Model sends next's calls to their context's tape, if there is one.
func Model(next troupe.Model) troupe.Model { return model{next} }

type model struct{ next troupe.Model }

// Describe leaves out the context window, since a replay may run without the model.
func (m model) Describe() troupe.ModelInfo {
	info := troupe.DescribeModel(m.next)
	info.ContextWindow = 0
	return info
}

func (m model) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	t, _ := ctx.Value(tapeKey{}).(*Tape)
	switch {
	case t == nil || request.DryRun:
		return m.next.Generate(ctx, request)
	case t.replays:
		return t.replay(request)
	}
	// Without the tape, so that a model that is wrapped twice is recorded once.
	return t.record(With(ctx, nil), m.next, request)
}

// record holds a reply back until it is whole, since nobody watches it stream.
func (t *Tape) record(ctx context.Context, next troupe.Model, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		hide := t.hider()
		e := exchangeOf(request, hide)
		reply, err := troupe.Collect(next.Generate(ctx, request))
		e.TooLong = errors.Is(err, troupe.ErrContextExceeded)
		if err == nil {
			e.setReply(reply, hide)
		}
		t.mu.Lock()
		if t.used = true; err == nil || e.TooLong {
			t.exchanges = append(t.exchanges, e)
		}
		t.mu.Unlock()
		if err != nil {
			yield(troupe.Chunk{}, err)
			return
		}
		stream(reply.Message(), troupe.Chunk{Usage: reply.Usage, Finish: reply.Finish}, yield)
	}
}

func (t *Tape) replay(request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		e, err := t.take(exchangeOf(request, t.hider()))
		if e.TooLong {
			err = troupe.ErrContextExceeded
		}
		if err != nil {
			yield(troupe.Chunk{}, err)
			return
		}
		stream(e.reply(), troupe.Chunk{Finish: e.Finish}, yield)
	}
}

// take matches by content, since parallel agents ask in any order.
func (t *Tape) take(asked exchange) (exchange, error) {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.used = true
	nearest := ""
	for i, e := range t.exchanges {
		if e.Caller != asked.Caller {
			continue
		}
		difference := e.difference(&asked)
		if difference == "" {
			t.exchanges = slices.Delete(t.exchanges, i, i+1)
			return e, nil
		}
		if nearest == "" {
			nearest = "for " + asked.Caller + ", " + difference
		}
	}
	if nearest == "" {
		nearest = asked.Caller + " made a request that was not recorded"
	}
	if t.fault == nil {
		t.fault = t.outdated(nearest)
	}
	return exchange{}, t.fault
}

func stream(message troupe.Message, rest troupe.Chunk, yield func(troupe.Chunk, error) bool) {
	for i, call := range message.Calls {
		piece := troupe.CallChunk{Index: i, ID: call.ID, Name: call.Name, Problem: call.Problem, Arguments: string(call.Arguments)}
		if !yield(troupe.Chunk{Call: &piece}, nil) {
			return
		}
	}
	rest.Text, rest.Reasoning, rest.Native = message.Text, message.Reasoning, message.Native
	yield(rest, nil)
}
