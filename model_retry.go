package troupe

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"math/rand/v2"
	"time"
)

// Retry tries a call again, up to retries times, after a temporary [ModelError].
// It waits as the provider asks (up to two minutes), else for a time that
// doubles from half a second. An [Assistant] does this for its own model.
func Retry(retries int) ModelMiddleware {
	return func(next Model) Model { return retrier{next, retries} }
}

type retrier struct {
	next    Model
	retries int
}

func (r retrier) Unwrap() Model { return r.next }

func (r retrier) Generate(ctx context.Context, request *Request) iter.Seq2[Chunk, error] {
	return func(yield func(Chunk, error) bool) {
		for attempt := 0; ; attempt++ {
			var failure error
			for chunk, err := range r.next.Generate(ctx, request) {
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
			cause, ok := errors.AsType[*ModelError](failure)
			if !ok || !cause.Temporary || cause.RetryAfter > maxRetryAfter || attempt >= r.retries || ctx.Err() != nil {
				yield(Chunk{}, failure)
				return
			}
			wait := cause.RetryAfter
			if wait <= 0 {
				wait = backoff(attempt)
			}
			notice := fmt.Sprintf("%v (trying again in %v)", failure, wait.Round(100*time.Millisecond))
			if !yield(Chunk{Reset: true, Model: new(DescribeModel(r.next)), Notice: notice}, nil) {
				return
			}
			if err := sleep(ctx, wait); err != nil {
				yield(Chunk{}, err)
				return
			}
		}
	}
}

// backoff has jitter so that conversations that failed together do not return together.
func backoff(attempt int) time.Duration {
	wait := 500 * time.Millisecond << min(attempt, 6)
	return wait - rand.N(wait/4)
}

func sleep(ctx context.Context, d time.Duration) error {
	select {
	case <-time.After(d):
		return nil
	case <-ctx.Done():
		return context.Cause(ctx)
	}
}
