package local

import (
	"context"
	"slices"
	"strings"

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
		len(said) == 0 || said[len(said)-1].Role != troupe.RoleUser {
		return false, nil
	}
	first, err := w.client.FirstTokens(ctx, completion)
	opensCall := func(text string) bool { return text != "" && strings.HasPrefix(calls.Format.Opener(), text) }
	call := first.Probability(opensCall)
	if err != nil || call <= unlikelyCall || call >= sureCall {
		return false, err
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
