package limits

import (
	"maps"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"github.com/troupe/troupe/server/internal/api"
)

const (
	maxSent = 32
	// forgetAfter is long enough for a user's allowance of requests to be whole again.
	forgetAfter = 2 * time.Minute
)

// users holds what this node knows of those who have called lately.
type users struct {
	mu     sync.Mutex
	byID   map[string]*user
	forgot time.Time
}

type user struct {
	requests *rate.Limiter
	// These are guarded by the lock of users.
	seen          time.Time
	open, streams int
	sent          []sentMessage

	// admitting is held from counting the user's turns to adding one.
	admitting sync.Mutex
	// unstored counts turns under way that no store knows of.
	unstored int
}

// A sentMessage is one of the last maxSent that a user has sent with a key.
type sentMessage struct {
	uid, key string
	seq      int64
}

// of returns the user who makes a request, or nil for an admin. The caller holds the lock.
func (us *users) of(r *api.Request) *user {
	if r.Caller.Admin {
		return nil
	}
	return us.byID[r.Caller.ID]
}

// Enter counts a user's request against their rate. Call leave when the request is over.
func (l *Limiter) Enter(r *api.Request) (leave func(), err error) {
	us, perMinute := &l.users, l.Settings.UserRequestsPerMinute
	us.mu.Lock()
	defer us.mu.Unlock()
	now := time.Now()
	if us.byID == nil {
		us.byID = map[string]*user{}
	} else if now.Sub(us.forgot) > forgetAfter {
		maps.DeleteFunc(us.byID, func(_ string, u *user) bool { return u.open == 0 && now.Sub(u.seen) > forgetAfter })
		us.forgot = now
	}
	u := us.of(r)
	if u == nil {
		u = &user{requests: rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)}
		us.byID[r.Caller.ID] = u
	}
	if u.seen = now; !u.requests.AllowN(now, 1) {
		return nil, api.TooMany(60/perMinute+1, "you have made your limit of %d requests a minute; slow down", perMinute)
	}
	u.open++
	return func() {
		us.mu.Lock()
		defer us.mu.Unlock()
		u.open--
	}, nil
}

// Remember notes a message that a user has sent with a key, so that no limit refuses its repeat.
func (l *Limiter) Remember(r *api.Request, key string, seq int64) {
	l.users.mu.Lock()
	defer l.users.mu.Unlock()
	if u := l.users.of(r); u != nil && key != "" {
		u.sent = append(u.sent[max(len(u.sent)+1-maxSent, 0):], sentMessage{r.Conversation.UID, key, seq})
	}
}

// Recall returns the seq of the remembered message that had this key, or 0.
func (l *Limiter) Recall(r *api.Request, key string) int64 {
	l.users.mu.Lock()
	defer l.users.mu.Unlock()
	if u := l.users.of(r); u != nil {
		for _, sent := range u.sent {
			if sent.uid == r.Conversation.UID && sent.key == key {
				return sent.seq
			}
		}
	}
	return 0
}

func (l *Limiter) userOf(r *api.Request) *user {
	l.users.mu.Lock()
	defer l.users.mu.Unlock()
	return l.users.of(r)
}

// OpenStream counts a stream against its user's limit.
func (l *Limiter) OpenStream(r *api.Request) (closeStream func(), err error) {
	u := l.userOf(r)
	add := func(n int) bool {
		l.users.mu.Lock()
		defer l.users.mu.Unlock()
		if u != nil {
			if u.streams+n > l.Settings.UserStreams {
				return false
			}
			u.streams += n
		}
		l.Metrics.Streams.Add(float64(n))
		return true
	}
	if !add(1) {
		return nil, api.TooMany(1, "you have your limit of %d streams open; close one", l.Settings.UserStreams)
	}
	return func() { add(-1) }, nil
}
