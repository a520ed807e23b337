package troupe

import (
	"cmp"
	"context"
)

func (l *loop) bareRequest(s *setup, messages []Message) *Request {
	return &Request{
		Instruction: s.instruction, Messages: messages, Tools: s.tools, Settings: s.Settings,
		Turn: l.turn, DryRun: l.turn.run.dry,
	}
}

// request returns the next request, made to fit the model's window.
func (l *loop) request(ctx context.Context, s *setup) (*Request, error) {
	request := l.bareRequest(s, l.turn.history(s.Samples, l.floor, everything))
	if budget := cmp.Or(l.tokenBudget(s), maxRequestTokens); requestTokens(request) > budget {
		return request, l.compact(ctx, s, request, budget)
	}
	return request, l.loadFiles(ctx, s, request.Messages)
}
