package guide

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/evidence"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/modelstate"
)

// wordlessFarewell ends, in any language, a last turn for which the model writes no message.
const wordlessFarewell = "👋"

var errStopped = errors.New("stopped")

// A run is one go at a turn. The turn's calls are in the log, and its draft is a fold
// over them, so a run that resumes gets the same one.
type run struct {
	*Guide
	form    *form
	sources *evidence.Sources
	turn    *troupe.Turn
	yield   func(troupe.Event, error) bool

	before    Progress
	remaining int
	last      bool
}

func (r *run) emit(event troupe.Event) error {
	if !r.yield(event, nil) {
		return errStopped
	}
	return nil
}

// take stores the turn's progress before its message, so that a listener who leaves
// at the answer loses nothing.
func (r *run) take(ctx context.Context) error {
	stored, _ := r.turn.Last(EventGuide)
	r.before, _ = ProgressOf(stored)
	if stored.Seq > r.turn.Since() {
		if _, said := r.turn.Answer(); said {
			return nil
		}
		answer := troupe.Say(stored.Text)
		answer.Finish = stored.Finish
		return r.say(answer, r.before.Ended)
	}
	if r.before.Ended && r.turn.Path() == "" {
		return ErrEnded
	}
	if r.before.Ended || r.before.Turns == 0 {
		r.before = Progress{Started: r.turn.Started(), FormSince: stored.Seq}
	}
	r.remaining, r.last = r.Budget.remaining(r.before.Turns, r.turn.Started().Sub(r.before.Started))

	stepwise, err := r.isStepwise(ctx)
	if err != nil {
		return err
	}
	talk := r.talkInOneStep
	if stepwise {
		talk = r.talkInSteps
	}
	d, answer, err := talk(ctx)
	gaveUp := errors.Is(err, troupe.ErrNoAnswer)
	if gaveUp && answer.Text == "" && r.last {
		answer.Text = wordlessFarewell
	}
	if err != nil && (!gaveUp || answer.Text == "") {
		return err
	}
	if answer.Text == "" && len(answer.Parts) == 0 { // a tool has ended the turn, as a hand-over does
		return nil
	}

	// With the message as its Text, the event is all that a resumed turn needs.
	event := troupe.Event{Type: EventGuide, Message: troupe.Message{Text: answer.Text}, Usage: d.usage, Meta: troupe.Meta{Finish: answer.Finish, Public: true}}
	if d.ends() && !stepwise {
		if event.Usage, err = r.review(ctx, d); err != nil {
			return err
		}
	}
	if d.ends() {
		if err := r.reportUnsupported(d.unsupported()); err != nil {
			return err
		}
		event.State, event.Untrusted = r.stateOf(d.form.ordered(d.answers)), true
	}
	if event.Data, err = json.Marshal(d.progress()); err != nil {
		return err
	}
	if err := r.emit(event); err != nil {
		return err
	}
	return r.say(answer, d.ends())
}

// reportUnsupported keeps a field that the guide was meant to write from being lost in silence.
func (r *run) reportUnsupported(fields []string) error {
	if len(fields) == 0 {
		return nil
	}
	text := fmt.Sprintf("the form is left without %s, because the model's value was not in the user's words; "+
		"if the guide is meant to write a field itself, give it %s: true", strings.Join(fields, ", "), evidence.Keyword)
	return r.emit(troupe.Event{Type: troupe.EventNotice, Message: troupe.Message{Text: text}, Meta: troupe.Meta{Lasting: true}})
}

func (r *run) say(answer troupe.Event, ended bool) error {
	if ended {
		answer.End = troupe.EndHandBack
	}
	return r.emit(answer)
}

// draft folds the turn's calls of take_turn that have a result, and then the call
// that is running, whose problems it returns.
func (r *run) draft(running string) (d *draft, problems []string) {
	d = r.newDraft()
	var calls []troupe.Call
	apply := func(id string) []string {
		i := slices.IndexFunc(calls, func(call troupe.Call) bool { return call.ID == id && call.Name == TurnTool && call.Problem == "" })
		if i < 0 {
			return nil
		}
		return d.apply(calls[i].Arguments)
	}
	for event := range r.turn.Own() {
		if event.Type == troupe.EventMessage {
			calls = event.Calls
		} else if event.Type == troupe.EventToolResult && event.Outcome == "" {
			apply(event.CallID)
		}
	}
	return d, apply(running)
}

func (r *run) talkInOneStep(ctx context.Context) (*draft, troupe.Event, error) {
	answer, err := r.talk(ctx)
	d, _ := r.draft("")
	if answer.Text != "" || errors.Is(err, troupe.ErrNoAnswer) || d.message != "" || d.refused != "" { // otherwise a tool has ended the turn
		answer.Text = d.spoken(answer.Text)
	}
	return d, answer, err
}

// talk runs the assistant, and returns its answer, unstored, if it gave one in plain text.
func (r *run) talk(ctx context.Context) (troupe.Event, error) {
	var stream messageStream
	var shown, hidden, stands, wrote bool
	if d, _ := r.draft(""); d.message != "" {
		stands = true
	}
	for event, err := range r.assistant(r.turnUtility(), r.turnModel()).Run(ctx, r.turn) {
		if err != nil {
			return troupe.Say(""), err
		}
		switch {
		case event.Path != r.turn.Path() && event.Path != "":
		case event.IsAnswer():
			return event, nil
		case event.Type == troupe.EventCallDelta && event.Name == TurnTool:
			if event = (troupe.Event{Type: troupe.EventDelta, Message: troupe.Message{Text: stream.add(event.Text)}}); event.Text == "" || stands || wrote || hidden {
				continue
			}
			if hidden = !shown && r.invents(string(stream.before)+`"}`); hidden {
				continue
			}
			shown = true
		case (event.Type == troupe.EventDelta || event.Type == troupe.EventReset) && stands:
			continue
		case event.Type == troupe.EventDelta:
			if hidden = hidden || !wrote && event.Text != "" && r.invents("{}"); hidden {
				continue
			}
			wrote = wrote || event.Text != ""
		case event.Type == troupe.EventReset:
			stream, shown, hidden, wrote = messageStream{}, false, false, false
		case event.Type == troupe.EventMessage:
			stream, hidden, wrote = messageStream{}, false, false
		}
		if err := r.emit(event); err != nil {
			return event, err
		}
		if event.Type != troupe.EventToolResult || event.Name != TurnTool || stands {
			continue
		}
		d, _ := r.draft("")
		if stands = d.message != ""; shown && !stands && ctx.Err() == nil {
			shown = false
			if err := r.emit(troupe.Event{Type: troupe.EventReset}); err != nil {
				return event, err
			}
		}
	}
	return troupe.Say(""), nil
}

// invents reports whether the turn has an invented value, with these arguments too. Its
// message is then not streamed, since it may read that value back.
func (r *run) invents(arguments string) bool {
	d, _ := r.draft("")
	d.fill(decoded(jsonx.NewString(arguments)))
	return len(d.invented) > 0
}

// review is the closing pass. Its reply is not stored, since it is no message.
func (r *run) review(ctx context.Context, d *draft) (*troupe.Usage, error) {
	log := r.turn.Recent()
	for event, err := range r.assistant(r.turnUtility(), r.closingModel(d)).Run(ctx, r.turn.After(log[len(log)-1].Seq)) {
		switch {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case errors.Is(err, troupe.ErrNoAnswer):
			return nil, nil
		case err != nil:
			text := fmt.Sprintf("the form is kept as it is, because its last check failed: %v", err)
			return nil, r.emit(troupe.Event{Type: troupe.EventNotice, Message: troupe.Message{Text: text}})
		case event.Type == troupe.EventMessage:
			for _, call := range event.Calls {
				if arguments, _ := jsonx.Parse(call.Arguments); call.Name == TurnTool && call.Problem == "" {
					d.fill(arguments)
				}
			}
			return event.Usage, nil
		case event.Type == troupe.EventSummary || event.Lasting:
			if err := r.emit(event); err != nil {
				return nil, err
			}
		}
	}
	return nil, nil
}

func (r *run) stateOf(answers jsonx.Value) troupe.State {
	all := answers
	if !all.Has("artifact") {
		all.Set("artifact", answers)
	}
	return modelstate.From(all, r.turn.Recent(), func(key string) bool { return !slices.Contains(r.Protected, key) })
}
