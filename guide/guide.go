// Package guide leads a conversation towards a filled-in form, within a budget.
//
//	intake, err := guide.For[patient](&troupe.Assistant{Name: "intake", Model: model})
//	intake.Rules = []string{"Give no medical advice."}
//	intake.Budget = guide.Budget{Turns: 8}
//	...send troupe.Begin(), and then the user's messages...
//	form, ended, err := guide.Result[patient](log)
//
// A turn costs one model call, to the tool take_turn, and the end costs one more to
// correct the form. Each part of a call is checked alone: the good parts are kept, and
// the bad ones go back to the model at most twice. The budget holds whatever the model says.
// A small model is asked one thing at a time instead: see [Steps].
//
// A value is kept only if the user's words or a tool's result support it. Tag a field
// that the guide writes itself with jsonschema:"generated".
package guide

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/evidence"
)

// TurnTool is the name of the one tool that a guide adds.
const TurnTool = "take_turn"

// ErrEnded fails a turn that is sent to a guide after its end.
var ErrEnded = errors.New("this guided conversation has ended; start a new conversation")

// A Guide is an agent that leads. Inside a router or a group it gives the
// conversation back at its end, and starts a new form if it is chosen again. Do not
// change it while it runs.
type Guide struct {
	// Assistant talks. Its instruction is the context and the flow, and its tools and
	// utilities work as usual.
	Assistant *troupe.Assistant
	// Artifact is the form: an object whose properties are the fields. At the end each
	// is copied to the state variable of its name, and the whole to "artifact".
	Artifact *troupe.Schema
	Rules    []string
	Budget   Budget
	Steps    Steps
	// Protected lists state that no field is copied to, besides what the caller has set.
	Protected []string
}

// For returns a guide whose form is the struct T. See [troupe.SchemaFor].
func For[T any](assistant *troupe.Assistant) (*Guide, error) {
	artifact, err := troupe.SchemaFor[T]()
	if err != nil {
		return nil, err
	}
	g := &Guide{Assistant: assistant, Artifact: artifact}
	return g, g.Validate()
}

// Describe implements [troupe.Agent].
func (g *Guide) Describe() troupe.Profile {
	profile := troupe.Profile{Name: "guide"}
	if g.Assistant != nil {
		profile = g.Assistant.Describe()
	}
	profile.Kind, profile.SpeaksFirst = "guide", true
	return profile
}

// Validate reports what would fail every turn.
func (g *Guide) Validate() error {
	_, err := g.form()
	return err
}

func (g *Guide) form() (*form, error) {
	if g.Assistant == nil {
		return nil, errors.New("a guide needs an Assistant")
	}
	if g.Steps != "" && g.Steps != SingleStep && g.Steps != SeparateSteps {
		return nil, fmt.Errorf("a guide's Steps are %q or %q, not %q", SingleStep, SeparateSteps, g.Steps)
	}
	if err := g.Budget.validate(); err != nil {
		return nil, err
	}
	return newForm(g.Artifact, g.Budget.isSet())
}

// Run implements [troupe.Agent].
func (g *Guide) Run(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
	return func(yield func(troupe.Event, error) bool) {
		r := &run{Guide: g, turn: turn, sources: evidence.Of(ctx, turn), yield: yield}
		var err error
		if r.form, err = g.form(); err == nil {
			err = r.take(ctx)
		}
		if err != nil && !errors.Is(err, errStopped) {
			yield(troupe.Event{}, err)
		}
	}
}
