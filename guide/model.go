package guide

import (
	"context"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// maxTries is the turn's one model call and its two repairs.
const maxTries = 3

var errNoTries = fmt.Errorf("%w: it wrote no usable message in %d tries", troupe.ErrNoAnswer, maxTries)

func (r *run) turnUtility() *troupe.Utility {
	return &troupe.Utility{Name: utilityName, Prompt: troupe.Text(r.withRules(turnInstruction)), Tools: []*troupe.Tool{{
		Name: TurnTool, Description: "Fill in the form, and speak to the user.", Parameters: r.form.parameters,
		Unchecked: true, Idempotent: true, Contained: true, End: troupe.EndQuietly, Run: r.takeTurn,
	}}}
}

func (g *Guide) resolve(ctx context.Context, turn *troupe.Turn) (*troupe.Assistant, error) {
	if g.Assistant.Resolve == nil {
		return g.Assistant, nil
	}
	return g.Assistant.Resolve(ctx, turn)
}

// assistant returns the guide's, with a utility and with steer around all else.
func (r *run) assistant(utility *troupe.Utility, steer troupe.ModelMiddleware) *troupe.Assistant {
	return &troupe.Assistant{Resolve: func(ctx context.Context, turn *troupe.Turn) (*troupe.Assistant, error) {
		own, err := r.resolve(ctx, turn)
		if own == nil || err != nil {
			return nil, err
		}
		guided := *own
		guided.Utilities = append(slices.Clip(own.Utilities), utility)
		guided.ModelMiddleware = append(slices.Clip(own.ModelMiddleware), steer)
		return &guided, nil
	}}
}

func (r *run) takeTurn(_ context.Context, call *troupe.Invocation) (troupe.Result, error) {
	d, problems := r.draft(call.ID)
	if lacking := unanswered(d.inventedFields(), d.answers); len(problems) == 0 && len(lacking) > 0 {
		return troupe.Result{Text: "ok, without " + strings.Join(lacking, ", ")}, nil
	} else if len(problems) == 0 {
		return troupe.Result{Text: "ok"}, nil
	}
	text := strings.Join(problems, "\n") + "\nThe rest is kept. Call " + TurnTool + " again with only that corrected."
	if d.message != "" {
		text += " Your first message stands."
	}
	return troupe.Result{Text: text, Error: true}, nil
}

// turnModel allows maxTries replies, apart from those that use a utility.
func (r *run) turnModel() troupe.ModelMiddleware {
	earlier, _ := r.replies() // from before a crash or a wait
	return steering("", func(got int) (string, error) {
		// A reply that is unusable is never stored, so the log alone cannot count them.
		if _, withUtility := r.replies(); earlier+got-withUtility >= maxTries {
			return "", errNoTries
		}
		d, _ := r.draft("")
		return d.note(), nil
	})
}

// closingModel allows one reply, which must not be spent on a utility.
func (r *run) closingModel(d *draft) troupe.ModelMiddleware {
	return steering(TurnTool, func(got int) (string, error) {
		if got > 0 {
			return "", errNoTries
		}
		return d.closingNote(), nil
	})
}

func (r *run) replies() (all, withUtility int) {
	for event := range r.turn.Own() {
		if event.Type == troupe.EventMessage {
			all++
			if slices.ContainsFunc(event.Calls, func(call troupe.Call) bool { return call.Name != TurnTool && call.Problem == "" }) &&
				!slices.ContainsFunc(event.Calls, func(call troupe.Call) bool { return call.Name == TurnTool }) {
				withUtility++
			}
		}
	}
	return all, withUtility
}

// steering ends each request in a note and asks for a call, of tool if it is set. note is
// told how many replies there have been, and may refuse another.
func steering(tool string, note func(got int) (string, error)) troupe.ModelMiddleware {
	got := 0
	return func(next troupe.Model) troupe.Model {
		return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
			if request.Summary {
				return next.Generate(ctx, request)
			}
			return func(yield func(troupe.Chunk, error) bool) {
				text, err := note(got)
				if err != nil && !request.DryRun {
					yield(troupe.Chunk{}, err)
					return
				}
				steered := *request
				steered.Messages = withoutEchoes(request.Messages)
				if !request.ToolChoice.None {
					steered.ToolChoice = troupe.ToolChoice{Required: true, Name: tool}
					if len(request.Tools) == 1 { // a call that is forced by name is made once
						steered.ToolChoice.Name = request.Tools[0].Name
					}
				}
				for chunk, err := range next.Generate(ctx, steered.WithNote(text)) {
					if !yield(chunk, err) || err != nil {
						return
					}
				}
				if !request.DryRun {
					got++
				}
			}
		})
	}
}

// withoutEchoes drops the answers that only repeat a call's message. They would cost
// tokens, and teach the model to answer without the tool. Where the call is padded
// with blank fields, it goes instead: a small model would copy it for ever.
func withoutEchoes(messages []troupe.Message) []troupe.Message {
	kept := make([]troupe.Message, 0, len(messages))
	for i, m := range messages {
		if m.Role != troupe.RoleAssistant || len(m.Calls) > 0 || i == 0 || messages[i-1].Name != TurnTool || messages[i-1].Error {
			kept = append(kept, m)
		} else if n := len(kept) - 2; n >= 0 && isPadded(kept[n].Calls) {
			kept = append(kept[:n], m)
		}
	}
	return kept
}

func isPadded(calls []troupe.Call) bool {
	if len(calls) != 1 {
		return false
	}
	arguments, _ := jsonx.Parse(calls[0].Arguments)
	return slices.ContainsFunc(arguments.Get("artifact").Members, func(m jsonx.Member) bool {
		return m.Value.Kind == jsonx.String && m.Value.Text == ""
	})
}
