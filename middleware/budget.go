package middleware

import (
	"context"
	"errors"
	"fmt"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/relay"
)

// ErrBudget is the cause of a turn that [TokenBudget] has failed.
var ErrBudget = errors.New("the conversation's token budget is spent")

// TokenBudget refuses model calls once a conversation has used so many tokens, of
// input and output, over all of its agents and summaries. The count is read from the
// log, so it survives restarts. The call that crosses the limit still finishes. A
// request that belongs to no conversation is let through.
func TokenBudget(tokens int) troupe.ModelMiddleware {
	return func(next troupe.Model) troupe.Model {
		return around(next, func(ctx context.Context, request *troupe.Request, yield func(troupe.Chunk, error) bool) {
			if request.Turn != nil {
				if used := tokensIn(request.Turn.Log()); used >= tokens {
					yield(troupe.Chunk{}, fmt.Errorf("%w (%d of %d); raise it, or start a new conversation", ErrBudget, used, tokens))
					return
				}
			}
			relay.All(next.Generate(ctx, request), yield)
		})
	}
}

func tokensIn(log []troupe.Event) (tokens int) {
	for i := range log {
		if usage := log[i].Usage; usage != nil {
			tokens += usage.Input + usage.Output
		}
	}
	return tokens
}
