package middleware

import (
	"context"
	"errors"
	"fmt"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/relay"
	"github.com/troupe/troupe/internal/tokens"
)

// ErrBudget is the cause of a turn that [TokenBudget] has failed.
var ErrBudget = errors.New("the conversation's token budget is spent")

// TokenBudget refuses model calls once a conversation has used so many tokens, of
// input and output, over all of its agents and summaries. The count is read from the
// log, so it survives restarts. The call that crosses the limit still finishes. A
// request that belongs to no conversation is let through.
func TokenBudget(limit int) troupe.ModelMiddleware {
	return func(next troupe.Model) troupe.Model {
		return around(next, func(ctx context.Context, request *troupe.Request, yield func(troupe.Chunk, error) bool) {
			if request.Turn != nil {
				if used := tokensOf(request.Turn); used >= limit {
					yield(troupe.Chunk{}, fmt.Errorf("%w (%d of %d); raise it, or start a new conversation", ErrBudget, used, limit))
					return
				}
			}
			relay.All(next.Generate(ctx, request), yield)
		})
	}
}

// tokensOf estimates if no call has reported its usage, so that such a model cannot lift the budget.
func tokensOf(turn *troupe.Turn) (used int) {
	recent := turn.Recent()
	for i := range recent {
		if usage := recent[i].Usage; usage != nil {
			used += usage.Input + usage.Output
		}
	}
	if used > 0 {
		return used
	}
	log, history := turn.Log(), 0
	for i := range log {
		if history += len(log[i].Text); log[i].Role == troupe.RoleAssistant {
			used += tokens.In(history)
		}
	}
	return used
}
