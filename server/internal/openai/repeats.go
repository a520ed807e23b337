package openai

import (
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
)

// repeatPeriod is longer than the ten minutes after which OpenAI's clients give up and
// retry. A request is remembered for the rest of its period and for the next one.
const repeatPeriod = 15 * time.Minute

var errRepeated = api.Invalid("The same request has already started a tool, and its caller got no reply. Check the tool's effect. " +
	"To run it again anyway, send the request with a new Idempotency-Key.")

// A fingerprint is the same for a request and for a client's retry of it.
type fingerprint [sha256.Size]byte

func fingerprintOf(r *api.Request) fingerprint {
	hash := sha256.New()
	fmt.Fprintf(hash, "%q %q ", r.Caller.ID, r.Header.Get("Idempotency-Key"))
	hash.Write(r.Data)
	return fingerprint(hash.Sum(nil))
}

// repeats keep a stateless request from running a tool again when its client retries
// after a timeout or a crash. The store counts the tries that have started a side effect and
// not been answered. Any of them that is not still waiting in this process was lost.
type repeats struct {
	store troupe.Store
	// Equal requests share a shard, whose lock makes the count agree with the list.
	shards [256]struct {
		sync.Mutex
		waiting []*try
	}
}

type try struct {
	fingerprint
	// caller ends when the client goes away.
	caller context.Context
	began  time.Time
}

// countedAt reports whether the try is among those that the store is asked about at a time.
func (t *try) countedAt(now time.Time) bool {
	const day = 24 * time.Hour
	return !t.began.Before(now.Truncate(repeatPeriod).Add(-repeatPeriod)) && t.began.Truncate(day).Equal(now.Truncate(day))
}

// begin is called before a request's first side effect, and end after its reply was written.
func (g *repeats) begin(caller context.Context, f fingerprint) (end func(), err error) {
	now, shard := time.Now(), &g.shards[f[0]]
	own := &try{f, caller, now}
	count := func(at time.Time, n int64) (int64, error) {
		return g.store.Tally(context.WithoutCancel(caller), fmt.Sprintf("request %x %d", f[:16], at.Truncate(repeatPeriod).Unix()), at, n)
	}
	shard.Lock()
	defer shard.Unlock()
	lost, err := count(now.Add(-repeatPeriod), 0)
	if err != nil {
		return nil, err
	}
	tries, err := count(now, 1)
	if err != nil {
		return nil, err
	}
	lost += tries - 1
	for _, other := range shard.waiting {
		if other.fingerprint == f && other.caller.Err() == nil && other.countedAt(now) {
			lost--
		}
	}
	if lost > 0 {
		_, _ = count(now, -1) // if this fails, the request is only refused for longer
		return nil, errRepeated
	}
	shard.waiting = append(shard.waiting, own)
	return func() {
		answered := caller.Err() == nil
		shard.Lock()
		defer shard.Unlock()
		if answered {
			_, _ = count(now, -1)
		}
		shard.waiting = slices.DeleteFunc(shard.waiting, func(t *try) bool { return t == own })
	}, nil
}
