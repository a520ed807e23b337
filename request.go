package troupe

import (
	"context"
	"errors"
	"fmt"
	"slices"
)

func (l *loop) bareRequest(s *setup, messages []Message) *Request {
	return &Request{
		Instruction: s.instruction, Messages: messages, Tools: s.tools, Settings: s.Settings,
		Turn: l.turn, DryRun: l.turn.run.dry,
	}
}

// request returns the next request, made to fit the model's window.
func (l *loop) request(ctx context.Context, s *setup) (*Request, error) {
	request := l.bareRequest(s, l.turn.history(l.turn.Log(), s.Samples, l.floor, everything))
	if budget := l.tokenBudget(s); budget > 0 && requestTokens(request) > budget {
		if err := l.compact(ctx, s, request, budget); err != nil {
			return nil, err
		}
	}
	return request, l.loadFiles(ctx, request.Messages)
}

// loadFiles puts the content of stored files back into messages.
func (l *loop) loadFiles(ctx context.Context, messages []Message) error {
	for i := range messages {
		m := &messages[i]
		if len(m.Parts) == 0 {
			continue
		}
		m.Parts = slices.Clone(m.Parts)
		for j := range m.Parts {
			part := &m.Parts[j]
			if part.Blob == "" || part.Data != nil {
				continue
			}
			if part.Data = l.files[part.Blob]; part.Data != nil {
				continue
			}
			var err error
			if part.Data, err = l.turn.Open(ctx, *part); errors.Is(err, ErrNotFound) {
				*part = Part{Text: fmt.Sprintf("[The file %q is missing.]", part.Name)}
				continue
			} else if err != nil {
				return fmt.Errorf("reading the file %q: %w", part.Name, err)
			}
			if l.files == nil {
				l.files = map[string][]byte{}
			}
			l.files[part.Blob] = part.Data
		}
	}
	return nil
}
