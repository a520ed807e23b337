package guide

import (
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/recorded"
)

// Steps says how a guide divides the work of a turn.
type Steps string

// Without a choice, the steps are separate if the model is small: see [troupe.ModelInfo].
const (
	// SingleStep has the model do everything in one call of take_turn.
	SingleStep Steps = "single"
	// SeparateSteps asks the model one thing at a time: what the user said, what comes next, and what to say.
	SeparateSteps Steps = "separate"
)

// How often a field is asked for in separate steps, before the guide goes on without it.
const optionalAsks, requiredAsks = 1, 3

// readBack stands among the asked fields for the question whether the form is right.
const readBack = ""

func (r *run) isStepwise(ctx context.Context) (bool, error) {
	if r.Steps != "" {
		return r.Steps == SeparateSteps, nil
	}
	own, err := r.resolve(ctx, r.turn)
	if own == nil || err != nil {
		return false, err
	}
	return recorded.Value(ctx, "whether the model of "+r.Describe().Name+" is small", func() bool { return troupe.DescribeModel(own.Model).Small }), nil
}

// An interview is a turn in separate steps. The assistant only speaks, in plain text; the
// steps before that are requests of their own. They store nothing, so a resumed turn asks them again.
type interview struct {
	*draft
	heard map[string]bool
	// changed says that this turn has changed the form, and act is what a message did that gave no answer.
	changed bool
	act     act
	planned bool
}

func (r *run) talkInSteps(ctx context.Context) (*draft, troupe.Event, error) {
	v := &interview{draft: r.newDraft(), heard: map[string]bool{}}
	utility := &troupe.Utility{Name: utilityName, Prompt: troupe.Text(r.withRules(speakerInstruction))}
	for event, err := range r.assistant(utility, v.steer).Run(ctx, r.turn) {
		if err != nil {
			return v.draft, troupe.Say(""), err
		}
		if event.IsAnswer() && (event.Path == r.turn.Path() || event.Path == "") {
			return v.draft, event, nil
		}
		if err := r.emit(event); err != nil {
			return v.draft, troupe.Say(""), err
		}
	}
	return v.draft, troupe.Say(""), nil
}

func (v *interview) steer(next troupe.Model) troupe.Model {
	return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		if request.Summary {
			return next.Generate(ctx, request)
		}
		return func(yield func(troupe.Chunk, error) bool) {
			plain := *request
			plain.Messages = withoutTurnCalls(request.Messages)
			if !request.DryRun && !request.Trial {
				if err := v.prepare(ctx, step{next, &plain, v.draft}); err != nil {
					yield(troupe.Chunk{}, err)
					return
				}
			}
			next.Generate(ctx, plain.WithNote(v.speakerNote()))(yield)
		}
	})
}

// withoutTurnCalls drops what another model wrote in single steps. Each message is also there as text.
func withoutTurnCalls(messages []troupe.Message) (kept []troupe.Message) {
	for _, m := range messages {
		calls := len(m.Calls)
		m.Calls = slices.DeleteFunc(slices.Clone(m.Calls), func(call troupe.Call) bool { return call.Name == TurnTool })
		if (m.Role != troupe.RoleTool || m.Name != TurnTool) && (calls == 0 || len(m.Calls) > 0) {
			kept = append(kept, m)
		}
	}
	return kept
}

// prepare takes the steps that come before speaking. After a tool's result, only that is new.
func (v *interview) prepare(ctx context.Context, s step) error {
	if err := v.listen(ctx, s); err != nil {
		return err
	}
	if err := v.choose(ctx, s); err != nil || !v.ends() {
		return err
	}
	return v.writeOwnFields(ctx, s)
}

// choose settles what the message is to be about, or that it is the farewell.
func (v *interview) choose(ctx context.Context, s step) (err error) {
	if v.planned && (v.exact || len(v.asking) == 0 || !v.answers.Has(v.asking[0])) {
		return nil
	}
	v.asking = nil
	open := v.worthAsking()
	switch confirming := slices.Equal(v.lastAsked(), []string{readBack}); {
	case v.last || v.act == quits:
		v.end = true
	case v.exact && len(v.plan) == 0:
		err = v.planTopics(ctx, s)
	case v.exact:
	case len(open) == 0 && confirming && !v.changed && v.act == agrees:
		v.end = true
	case len(open) == 0:
		v.asking = []string{readBack}
	case len(open) == 1:
		v.asking = open
	default:
		var answer jsonx.Value
		answer, err = s.askAside(ctx, v.formNote()+"\nWhich field should you ask for next?", objectOf("field", oneOf(open...)))
		v.asking = []string{open[max(slices.Index(open, answer.Get("field").Text), 0)]}
	}
	v.planned = err == nil
	return err
}

// lastAsked returns the field of the guide's last question, if it had one.
func (v *interview) lastAsked() []string { return v.before.Asked[max(len(v.before.Asked)-1, 0):] }

// worthAsking returns the required fields that may still be asked for, or else the optional ones.
func (v *interview) worthAsking() []string {
	required := v.form.missing(v.answers)
	open := slices.DeleteFunc(unanswered(v.form.fields, v.answers), func(name string) bool {
		left := optionalAsks
		if slices.Contains(required, name) {
			left = requiredAsks
		} else if v.invented[name] != nil || v.failures[name] > 0 {
			left++
		}
		for _, asked := range v.before.Asked {
			if asked == name {
				left--
			}
		}
		return left <= 0 || v.form.isGenerated(name) || v.failures[name] >= maxFailures || v.emptied[name] > 0 && !slices.Contains(required, name)
	})
	if urgent := slices.DeleteFunc(slices.Clone(open), func(name string) bool { return !slices.Contains(required, name) }); len(urgent) > 0 {
		return urgent
	}
	return open
}

// planTopics asks only for the topics, and shares the turns among them by arithmetic.
func (v *interview) planTopics(ctx context.Context, s step) error {
	const mostTopics = 8
	list := objectWith("type", jsonx.NewString("array"))
	list.Set("items", objectWith("type", jsonx.NewString("string")))
	list.Set("maxItems", jsonx.NewInt(int64(min(v.remaining, mostTopics))))
	answer, err := s.askAside(ctx, aside+"\nList the steps of this conversation that are still to come, in order, with a short title for each.", objectOf("steps", list))
	for _, title := range answer.Get("steps").Items {
		if text := strings.TrimSpace(title.Text); text != "" && len(v.plan) < mostTopics {
			v.plan = append(v.plan, Item{text, 1})
		}
	}
	v.plan = v.plan.fit(v.remaining, true)
	return err
}

// writeOwnFields stands in for the closing pass. Reading the answers again would only add mistakes.
func (v *interview) writeOwnFields(ctx context.Context, s step) error {
	own := slices.DeleteFunc(unanswered(v.form.fields, v.answers), func(name string) bool { return !v.form.isGenerated(name) })
	if len(own) == 0 {
		return nil
	}
	properties := jsonx.NewObject()
	for _, name := range own {
		properties.Set(name, v.form.property(name))
	}
	answer, err := s.askAside(ctx, aside+"\nThe conversation is over. Write these fields yourself:\n"+v.form.listing(own), v.form.withDefinitions(objectOfAll(properties)))
	v.fill(objectWith("artifact", answer))
	return err
}

func (v *interview) formNote() string {
	return aside + "\nForm so far: " + v.form.ordered(v.answers).String()
}

func (v *interview) speakerNote() string {
	task := "Reply to the user."
	switch {
	case v.ends():
		task = "This is the last turn. Ask nothing more: thank the user, and say farewell."
	case v.exact && len(v.plan) > 0:
		task = "Reply to the user, and lead on. The step for now is: " + v.plan[0].Title
	case len(v.asking) == 0:
	case v.asking[0] != readBack:
		task = "Reply to the user in a sentence or two, and ask for this one field:\n" + v.form.label(v.asking[0])
		if slices.Equal(v.asking, v.lastAsked()) {
			task += "\nTheir last message gave no answer to it that can be used."
		}
	case v.act == objects && slices.Equal(v.asking, v.lastAsked()):
		task = "Ask the user what should be corrected."
	default:
		task = "Reply to the user: read the form back in plain words, and ask whether it is right."
	}
	return v.formNote() + "\n" + task
}
