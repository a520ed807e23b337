package middleware

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/troupe/troupe"
)

// Fallback returns a model that asks first, and each of the others in turn while
// they fail. Listeners are told, and drop what a failed model had written. A request
// that is too long does not fall back, since an assistant shortens it.
// Its [troupe.ModelInfo] is that of first.
//
// It is a model, and no [troupe.ModelMiddleware], so that the others get the request
// only after all middleware has had its say.
func Fallback(first troupe.Model, others ...troupe.Model) troupe.Model {
	models := slices.Concat([]troupe.Model{first}, others)
	return around(first, func(ctx context.Context, request *troupe.Request, yield func(troupe.Chunk, error) bool) {
		var failures error
		for i, model := range models {
			var failure error
			for chunk, err := range model.Generate(ctx, request) {
				if failure = err; err != nil {
					break
				}
				if !yield(chunk, nil) {
					return
				}
			}
			if failure == nil {
				return
			}
			if ctx.Err() != nil || errors.Is(failure, troupe.ErrContextExceeded) {
				yield(troupe.Chunk{}, failure)
				return
			}
			failures = join(failures, failure)
			notice := fmt.Sprintf("%v (trying the next model)", failure)
			if i < len(others) && !yield(troupe.Chunk{Reset: true, Model: new(troupe.DescribeModel(others[i])), Notice: notice}, nil) {
				return
			}
		}
		yield(troupe.Chunk{}, failures)
	})
}

// join puts a temporary failure first, because that is the one that [troupe.Retry] finds.
func join(earlier, latest error) error {
	if earlier == nil {
		return latest
	}
	if cause, ok := errors.AsType[*troupe.ModelError](earlier); !ok || !cause.Temporary {
		earlier, latest = latest, earlier
	}
	return fmt.Errorf("%w; %w", earlier, latest)
}
