package server

import (
	"context"
	"maps"
	"math"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"golang.org/x/time/rate"

	"github.com/troupe/troupe"
)

const (
	noLimit = math.MaxInt32
	maxSent = 32
	// forgetAfter is long enough for a user's allowance of requests to be whole again.
	forgetAfter = 2 * time.Minute
)

// limit reads a setting whose zero is a default, and whose negative is none.
func limit(value, fallback int) int {
	switch {
	case value < 0:
		return noLimit
	case value == 0:
		return fallback
	}
	return value
}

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
	// measured is the last of their logs that was read for its size.
	measured atomic.Pointer[measure]
}

// A sentMessage is one of the last maxSent that a user has sent with a key.
type sentMessage struct {
	uid, key string
	seq      int64
}

func (us *users) remember(r *request, key string, seq int64) {
	if u := r.user; u != nil && key != "" {
		us.mu.Lock()
		defer us.mu.Unlock()
		u.sent = append(u.sent[max(len(u.sent)+1-maxSent, 0):], sentMessage{r.conversation.UID, key, seq})
	}
}

// recall returns the seq of the message that had this key, or 0.
func (us *users) recall(r *request, key string) int64 {
	if r.user == nil {
		return 0
	}
	us.mu.Lock()
	defer us.mu.Unlock()
	for _, sent := range r.user.sent {
		if sent.uid == r.conversation.UID && sent.key == key {
			return sent.seq
		}
	}
	return 0
}

// enter counts a request against the user's rate, and must be paired with leave.
func (us *users) enter(id string, perMinute int) (*user, error) {
	us.mu.Lock()
	defer us.mu.Unlock()
	now := time.Now()
	if now.Sub(us.forgot) > forgetAfter {
		maps.DeleteFunc(us.byID, func(_ string, u *user) bool { return u.open == 0 && now.Sub(u.seen) > forgetAfter })
		us.forgot = now
	}
	u := us.byID[id]
	if u == nil {
		u = &user{requests: rate.NewLimiter(rate.Limit(perMinute)/60, perMinute)}
		us.byID[id] = u
	}
	if u.seen = now; !u.requests.AllowN(now, 1) {
		return nil, tooMany(60/perMinute+1, "you have made your limit of %d requests a minute; slow down", perMinute)
	}
	u.open++
	return u, nil
}

func (us *users) leave(u *user) {
	us.mu.Lock()
	defer us.mu.Unlock()
	u.open--
}

// openStream counts a stream against its user's limit.
func (s *Server) openStream(r *request) (closeStream func(), err error) {
	add := func(n int) bool {
		s.users.mu.Lock()
		defer s.users.mu.Unlock()
		if r.user != nil {
			if r.user.streams+n > s.settings.UserStreams {
				return false
			}
			r.user.streams += n
		}
		s.metrics.streams.Add(float64(n))
		return true
	}
	if !add(1) {
		return nil, tooMany(1, "you have your limit of %d streams open; close one", s.settings.UserStreams)
	}
	return func() { add(-1) }, nil
}

// admit checks that the caller may begin a turn, and holds its place until done is
// called. One that joins a running conversation needs no place on the node.
func (s *Server) admit(r *request) (done func(), err error) {
	if s.turns.draining.Load() {
		return nil, errDraining
	}
	if err := s.checkTokens(r); err != nil {
		return nil, err
	}
	release := func() {}
	if r.conversation.Status != troupe.StatusRunning {
		release, err = s.turns.reserve()
	}
	if err != nil || r.user == nil {
		return release, err
	}
	r.user.admitting.Lock()
	done = func() {
		r.user.admitting.Unlock()
		release()
	}
	if err := s.checkTurns(r); err != nil {
		done()
		return nil, err
	}
	return done, nil
}

// admitUnstored is admit for a turn that is kept nowhere. It holds the place for the whole turn.
func (s *Server) admitUnstored(r *request) (done func(), err error) {
	r.linger()
	if err := s.checkTokens(r); err != nil {
		return nil, err
	}
	release, err := s.turns.reserve()
	if err != nil || r.user == nil {
		return release, err
	}
	r.user.admitting.Lock()
	defer r.user.admitting.Unlock()
	if err := s.checkTurns(r); err != nil {
		release()
		return nil, err
	}
	r.user.unstored++
	return func() {
		r.user.admitting.Lock()
		defer r.user.admitting.Unlock()
		r.user.unstored--
		release()
	}, nil
}

func (s *Server) checkTurns(r *request) error {
	most := s.settings.UserTurns
	if most == noLimit {
		return nil
	}
	running, err := s.store.List(r.Context(), troupe.Query{Owner: r.caller.ID, Status: troupe.StatusRunning, Limit: most})
	// Not by r.conversation.Status, which is from before the body arrived.
	joins := slices.ContainsFunc(running, func(c troupe.Conversation) bool { return c.ID == r.conversation.ID })
	if err == nil && !joins && len(running)+r.user.unstored >= most {
		return tooMany(1, "you have your limit of %d turns running; wait for one to end, or cancel it", most)
	}
	return err
}

func (s *Server) checkTokens(r *request) error {
	if r.caller.Admin || s.settings.UserTokensPerDay == noLimit {
		return nil
	}
	now := time.Now().UTC()
	spent, err := s.store.Tally(r.Context(), tallyKey(r.caller.ID), now, 0)
	if err == nil && spent >= int64(s.settings.UserTokensPerDay) {
		left := now.Truncate(24 * time.Hour).Add(24 * time.Hour).Sub(now)
		return tooMany(int(left.Seconds())+1, "you have used your limit of %d tokens for today; it starts again at midnight UTC", s.settings.UserTokensPerDay)
	}
	return err
}

func (s *Server) spend(ctx context.Context, owner string, tokens int) {
	if owner == "" || tokens <= 0 || s.settings.UserTokensPerDay == noLimit {
		return
	}
	if _, err := s.store.Tally(ctx, tallyKey(owner), time.Now(), int64(tokens)); err != nil {
		s.logger.Warn("tokens were not counted", "tokens", tokens, "error", err)
	}
}

// tallyKey does not name the user, since the count outlives their conversations.
func tallyKey(owner string) string { return troupe.BlobHash([]byte("tokens/" + owner)) }
