package answer

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/wire"
)

var (
	callReasons = []string{"tool_calls", "tool_call", "function_call", "tool_use"}
	stopReasons = []string{"stop", "end_turn", "stop_sequence", "eos", "eos_token", "end", "done", "normal", "complete", "completed", "finished", "success"}
)

// AbnormalFinish returns how a reason in any provider's words cuts a reply short, or "".
// Gateways pass on the words of the provider behind them.
func AbnormalFinish(reason string) troupe.Finish {
	switch reason = strings.ToLower(reason); {
	case wire.ContainsAny(reason, "malformed", "unexpected_tool_call", "too_many_tool_calls"):
		return troupe.FinishMalformed
	case wire.ContainsAny(reason, "length", "max_tokens", "max_output", "token_limit", "context_window", "continuation", "pause_turn"):
		return troupe.FinishLength
	case wire.ContainsAny(reason, "filter", "safety", "sensitive", "refusal", "recitation", "prohibited", "guardrail", "blocklist",
		"spii", "language", "escalation", "model_armor", "pup_"):
		return troupe.FinishFiltered
	}
	return ""
}

// Finish reads a server's reason for ending the reply. One that it does not know
// is a loss, and one that tells of a failure is an error.
func (w *Writer) Finish(reason string, client *wire.Client) (troupe.Finish, error) {
	lower := strings.ToLower(reason)
	if calls := slices.Contains(callReasons, lower); calls || slices.Contains(stopReasons, lower) {
		w.promisedCall = w.promisedCall || calls
		return troupe.FinishStop, nil
	}
	if finish := AbnormalFinish(reason); finish != "" {
		return finish, nil
	}
	if wire.ContainsAny(lower, "error", "fail", "abort", "cancel", "insufficient", "timeout", "overload") {
		return "", client.GaveUp(reason)
	}
	if !slices.Contains(w.losses, UnknownFinish) {
		w.Emit(troupe.Chunk{Notice: fmt.Sprintf("the provider's reason for ending the reply is %q", client.Quote(reason))})
	}
	w.Lose(UnknownFinish)
	return troupe.FinishStop, w.err
}
