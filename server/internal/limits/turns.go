package limits

import (
	"errors"
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/api"
)

// Admit checks that the caller may begin a turn, and holds its place until done is
// called. One that joins a running conversation needs no place on the node.
func (l *Limiter) Admit(r *api.Request) (done func(), err error) {
	if l.Dispatcher.Draining() {
		return nil, api.ErrDraining
	}
	if err := l.checkTokens(r); err != nil {
		return nil, err
	}
	release := func() {}
	if r.Conversation.Status != troupe.StatusRunning {
		release, err = l.reserve()
	}
	u := l.userOf(r)
	if err != nil || u == nil {
		return release, err
	}
	u.admitting.Lock()
	done = func() {
		u.admitting.Unlock()
		release()
	}
	if err := l.checkTurns(r, u); err != nil {
		done()
		return nil, err
	}
	return done, nil
}

// AdmitUnstored is [Limiter.Admit] for a turn that is not stored. It holds the place for the whole turn.
func (l *Limiter) AdmitUnstored(r *api.Request) (done func(), err error) {
	r.Linger()
	if err := l.checkTokens(r); err != nil {
		return nil, err
	}
	release, err := l.reserve()
	u := l.userOf(r)
	if err != nil || u == nil {
		return release, err
	}
	u.admitting.Lock()
	defer u.admitting.Unlock()
	if err := l.checkTurns(r, u); err != nil {
		release()
		return nil, err
	}
	u.unstored++
	return func() {
		u.admitting.Lock()
		defer u.admitting.Unlock()
		u.unstored--
		release()
	}, nil
}

func (l *Limiter) reserve() (release func(), err error) {
	release, err = l.Dispatcher.Reserve()
	if errors.Is(err, troupe.ErrFull) {
		return nil, api.TooMany(1, "the server is running its limit of %d turns (maxTurns); try again shortly", l.Settings.MaxTurns)
	} else if err != nil {
		return nil, api.ErrDraining
	}
	return release, nil
}

func (l *Limiter) checkTurns(r *api.Request, u *user) error {
	most := l.Settings.UserTurns
	if most == None {
		return nil
	}
	running, err := l.Store.List(r.Context(), troupe.Query{Owner: r.Caller.ID, Status: troupe.StatusRunning, Limit: most})
	// Not by r.Conversation.Status, which is from before the body arrived.
	joins := slices.ContainsFunc(running, func(c troupe.Conversation) bool { return c.ID == r.Conversation.ID })
	if err == nil && !joins && len(running)+u.unstored >= most {
		return api.TooMany(1, "you have your limit of %d turns running; wait for one to end, or cancel it", most)
	}
	return err
}
