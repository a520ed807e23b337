package tape

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"reflect"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// An outcome is a call that a replay does not run, and what came of it.
type outcome struct {
	Caller string `json:"caller"`
	// Number counts the caller's calls, and tells apart those that are alike.
	Number    int         `json:"number"`
	Tool      string      `json:"tool"`
	Arguments jsonx.Value `json:"arguments,omitzero"`

	Text      string        `json:"text,omitempty"`
	Parts     []troupe.Part `json:"parts,omitempty"`
	Error     bool          `json:"error,omitempty"`
	State     troupe.State  `json:"state,omitempty"`
	Untrusted bool          `json:"untrusted,omitempty"`
	End       troupe.Ending `json:"end,omitempty"`
	Reveal    []string      `json:"reveal,omitempty"`

	// Failed says that the tool returned an error, and Text is its message.
	Failed bool `json:"failed,omitempty"`
	// Unknown says that the call may have taken effect all the same.
	Unknown bool `json:"unknown,omitempty"`
}

// Call runs a tool, or answers from the recording. A replay runs only tools that change
// nothing, and only up to the first change: after that, they would read a world in
// which the change has not happened.
func (t *Tape) Call(ctx context.Context, call *troupe.Invocation, run troupe.ToolFunc) (troupe.Result, error) {
	t.Hide(call.Key, "CALL-KEY")
	if call.Tool.Contained {
		return run(ctx, call)
	}
	if t.replays {
		return t.replayCall(ctx, call, run)
	}
	t.mu.Lock()
	t.changed = t.changed || !call.Tool.ReadOnly
	changed := t.changed
	t.mu.Unlock()
	if !changed {
		return run(ctx, call)
	}
	// Without the tape, since a replay will not make the tool's own model calls.
	result, err := run(With(ctx, nil), call)
	o := t.outcomeOf(call)
	result = o.setResult(result, err, t.hider())
	t.mu.Lock()
	defer t.mu.Unlock()
	if t.outcomes = append(t.outcomes, o); err != nil && ctx.Err() != nil {
		t.fault = cmp.Or(t.fault, fmt.Errorf("the tool %s was stopped, so its result cannot be recorded: %w", call.Name, context.Cause(ctx)))
	}
	return result, err
}

func (t *Tape) replayCall(ctx context.Context, call *troupe.Invocation, run troupe.ToolFunc) (troupe.Result, error) {
	asked := t.outcomeOf(call)
	t.mu.Lock()
	i := slices.IndexFunc(t.outcomes, asked.sameCall)
	if i < 0 && call.Tool.ReadOnly {
		t.mu.Unlock()
		return run(ctx, call)
	}
	defer t.mu.Unlock()
	if i < 0 {
		t.fault = cmp.Or(t.fault, t.lacks(asked))
		return troupe.Result{}, t.fault
	}
	recorded := t.outcomes[i]
	t.outcomes = slices.Delete(t.outcomes, i, i+1) // a retry gets the next
	return recorded.result()
}

func (t *Tape) lacks(asked outcome) error {
	for _, o := range t.outcomes {
		if o.Caller == asked.Caller && o.Number == asked.Number && o.Tool == asked.Tool {
			return t.outdated("the input of " + o.Tool + " " + contrast(o.Arguments.String(), asked.Arguments.String()))
		}
	}
	return fmt.Errorf("the recording has no result of %s, and a replay runs no tool that may change things; "+
		"renew %s with --record, stub the tool, or mark it as read-only if it is", asked.Tool, t.path)
}

func (t *Tape) outcomeOf(call *troupe.Invocation) outcome {
	o := outcome{Caller: callerOf(call.Turn), Number: numberOf(call), Tool: call.Name}
	text := t.hider()(string(call.Arguments))
	var err error
	if o.Arguments, err = jsonx.Parse([]byte(text)); err != nil { // a secret stood outside of a string
		o.Arguments = jsonx.NewString(text)
	}
	return o
}

func numberOf(call *troupe.Invocation) (number int) {
	for _, event := range call.Turn.Log() {
		if event.Path != call.Turn.Path() {
			continue
		}
		for _, made := range event.Calls {
			if number++; made.ID == call.ID {
				return number
			}
		}
	}
	return number
}

func (o *outcome) sameCall(other outcome) bool {
	return o.Caller == other.Caller && o.Number == other.Number && o.Tool == other.Tool && jsonx.Equal(o.Arguments, other.Arguments)
}

// setResult returns the result with its files as they are recorded, since requests name them by their hashes.
func (o *outcome) setResult(r troupe.Result, err error, hide func(string) string) troupe.Result {
	if err != nil {
		timed, ok := errors.AsType[timeout](err)
		o.Text, o.Failed, o.Unknown = hide(err.Error()), true, errors.Is(err, troupe.ErrUnknownOutcome) || ok && timed.Timeout()
		return r
	}
	o.Text, o.Error, o.State, o.Untrusted, o.End, o.Reveal = hide(r.Text), r.Error, maps.Clone(r.State), r.Untrusted, r.End, r.Reveal
	for key, value := range o.State {
		o.State[key] = hide(value)
	}
	for _, part := range r.Parts {
		if part.Text, part.Name, part.URL = hide(part.Text), hide(part.Name), hide(part.URL); part.Data != nil {
			part.Data = []byte(hide(string(part.Data)))
		}
		o.Parts = append(o.Parts, part)
	}
	r.Parts = slices.Clone(o.Parts)
	return r
}

func (o *outcome) result() (troupe.Result, error) {
	if o.Failed {
		return troupe.Result{}, recordedError{o.Text, o.Unknown}
	}
	return troupe.Result{Text: o.Text, Parts: o.Parts, Error: o.Error, State: o.State, Untrusted: o.Untrusted, End: o.End, Reveal: o.Reveal}, nil
}

type timeout interface {
	error
	Timeout() bool
}

type recordedError struct {
	text    string
	unknown bool
}

func (e recordedError) Error() string { return e.text }

func (e recordedError) Is(target error) bool { return e.unknown && target == troupe.ErrUnknownOutcome }

func sameOutcome(a, b outcome) bool {
	sameCall := a.sameCall(b)
	a.Arguments, b.Arguments = jsonx.Value{}, jsonx.Value{}
	return sameCall && reflect.DeepEqual(a, b)
}

// inOrder does not depend on which of several parallel calls was the first to finish.
func inOrder(outcomes []outcome) []outcome {
	return slices.SortedStableFunc(slices.Values(outcomes), func(a, b outcome) int {
		return cmp.Or(cmp.Compare(a.Caller, b.Caller), cmp.Compare(a.Number, b.Number), jsonx.Compare(a.Arguments, b.Arguments))
	})
}
