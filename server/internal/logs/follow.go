package logs

import (
	"cmp"
	"context"
	"errors"
	"iter"
	"net/http"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
	"github.com/troupe/troupe/server/internal/feed"
)

// Follow is [feed.Hub.Follow] for as long as the server runs and the caller's token lasts.
func (l *Reader) Follow(r *api.Request, after int64) iter.Seq2[*troupe.Event, error] {
	return func(yield func(*troupe.Event, error) bool) {
		ctx := r.Context()
		if !r.Caller.Expires.IsZero() {
			var stop context.CancelFunc
			ctx, stop = context.WithDeadlineCause(ctx, r.Caller.Expires, api.Refuse(http.StatusUnauthorized, "the token has expired"))
			defer stop()
		}
		r.Linger()
		source := l.NewPager(r, PageBytes)
		defer source.Release()
		for event, err := range l.Hub.Follow(ctx, source, r.Conversation, after) {
			if event == nil { // the page has been passed on
				source.Release()
			}
			if errors.Is(err, feed.ErrClosed) {
				err = api.ErrDraining
			} else if err != nil {
				err = cmp.Or(context.Cause(ctx), err)
			}
			if !yield(event, err) {
				return
			}
		}
	}
}
