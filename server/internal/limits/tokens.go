package limits

import (
	"context"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
)

func (l *Limiter) checkTokens(r *api.Request) error {
	if r.Caller.Admin || l.Settings.UserTokensPerDay == None {
		return nil
	}
	now := time.Now().UTC()
	spent, err := l.Store.Tally(r.Context(), tallyKey(r.Caller.ID), now, 0)
	if err == nil && spent >= int64(l.Settings.UserTokensPerDay) {
		left := now.Truncate(24 * time.Hour).Add(24 * time.Hour).Sub(now)
		return api.TooMany(int(left.Seconds())+1, "you have used your limit of %d tokens for today; it starts again at midnight UTC", l.Settings.UserTokensPerDay)
	}
	return err
}

// Spend counts tokens against an owner's daily limit.
func (l *Limiter) Spend(ctx context.Context, owner string, tokens int) {
	if owner == "" || tokens <= 0 || l.Settings.UserTokensPerDay == None {
		return
	}
	if _, err := l.Store.Tally(ctx, tallyKey(owner), time.Now(), int64(tokens)); err != nil {
		l.Logger.Warn("tokens were not counted", "tokens", tokens, "error", err)
	}
}

// tallyKey does not name the user, since the count outlives their conversations.
func tallyKey(owner string) string { return troupe.BlobHash([]byte("tokens/" + owner)) }
