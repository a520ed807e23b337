package local

import (
	"context"
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// A small model calls the tool on offer even if it does not fit, and makes up the arguments.
// It is then less sure of its first token, and mostly admits to it when asked. The figures
// were chosen on the first 112 cases of bench/accuracy/calls; measure any change there.
const (
	// A call whose probability lies between these is in doubt.
	unlikelyCall, sureCall = 0.1, 0.8
	// minOdds is the least that the odds of the call, times the odds of a yes, may be.
	minOdds = 1.25

	doubtQuestion = "Do not call anything yet. Does my request give the values for all required parameters of the function? Answer yes or no."
	noCallNote    = "No function can be used for this message. Answer it yourself, or ask me for what is missing."
)

// isNeedless reports whether the model would answer the user with a call that it does not believe in.
func (w *writer) isNeedless(ctx context.Context, request *troupe.Request, completion jsonx.Value) (bool, error) {
	said := slices.DeleteFunc(slices.Clone(w.history), func(m troupe.Message) bool { return m.Ephemeral })
	calls := request.TextCalls
	if calls == nil || calls.Choice != (troupe.ToolChoice{}) || request.Reasoning != "none" || request.Output != nil ||
		len(said) == 0 || said[len(said)-1].Role != troupe.RoleUser || !slices.ContainsFunc(calls.Tools, needsValues) {
		return false, nil
	}
	first, err := w.client.FirstTokens(ctx, completion)
	opensCall := func(text string) bool { return text != "" && strings.HasPrefix(calls.Format.Opener(), text) }
	call := first.Probability(opensCall)
	if err != nil || call <= unlikelyCall || call >= sureCall {
		return false, err
	}
	if slices.ContainsFunc(calls.Tools, func(tool *troupe.Tool) bool { return !needsValues(tool) }) {
		if tool, err := w.toolInMind(ctx, completion, calls.Tools); tool == nil || !needsValues(tool) {
			return false, err
		}
	}
	if !opensCall(first[0].Text) { // prose may lead up to a call, so its probability says little
		call = sureCall
	}
	question, _, err := w.completion(ctx, request.WithNote(doubtQuestion))
	if err != nil {
		return false, err
	}
	answers, err := w.client.FirstTokens(ctx, question)
	odds := func(word string) float64 {
		return answers.Probability(func(text string) bool { return strings.EqualFold(strings.TrimSpace(text), word) })
	}
	return call*odds("yes") < minOdds*(1-call)*odds("no"), err
}

// needsValues reports whether the question applies to a tool. It does not to one that takes
// only a query, a path or a reason: the model words that itself, and would answer no.
func needsValues(tool *troupe.Tool) bool {
	parameters, _ := jsonx.Parse(tool.Parameters.JSON())
	required := parameters.Get("required").Items
	return len(required) > 1 || len(required) == 1 && !tool.ReadOnly && parameters.Get("properties").Get(required[0].Text).Get("type").Text != "string"
}

// toolInMind lets the model start its reply, and returns the tool that it names, if any.
func (w *writer) toolInMind(ctx context.Context, completion jsonx.Value, tools []*troupe.Tool) (*troupe.Tool, error) {
	const enoughForAName = 32
	completion.Set("n_predict", jsonx.NewInt(enoughForAName))
	var text string
	for chunk, err := range w.client.Complete(ctx, completion) {
		if err != nil {
			return nil, err
		}
		text += chunk.Text
		words := strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) && r != '_' && r != '-' })
		// The last word may be only the start of a name.
		if i := slices.IndexFunc(tools, func(tool *troupe.Tool) bool { return slices.Contains(words[:max(len(words)-1, 0)], tool.Name) }); i >= 0 {
			return tools[i], nil
		}
	}
	return nil, nil
}
