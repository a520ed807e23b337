package middleware

import (
	"context"
	"fmt"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/relay"
)

// RateLimit lets at most so many model calls start in any period. The others wait
// in order. All that use the returned value share the limit, within one process.
// To count an assistant's retries too, wrap its Model. RateLimit panics unless both
// arguments are positive.
func RateLimit(calls int, period time.Duration) troupe.ModelMiddleware {
	if calls <= 0 || period <= 0 {
		panic(fmt.Sprintf("middleware.RateLimit(%d, %v): both must be positive", calls, period))
	}
	// A token bucket would let nearly twice as many through in its first period.
	recent := make(chan struct{}, calls)
	return func(next troupe.Model) troupe.Model {
		return around(next, func(ctx context.Context, request *troupe.Request, yield func(troupe.Chunk, error) bool) {
			select {
			case recent <- struct{}{}:
				time.AfterFunc(period, func() { <-recent })
				relay.All(next.Generate(ctx, request), yield)
			case <-ctx.Done():
				yield(troupe.Chunk{}, context.Cause(ctx))
			}
		})
	}
}
