package mcp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troupe/troupe"
)

// A link keeps one caller connected, from session to session. Its methods need
// the server's lock, unless they say otherwise.
type link struct {
	server     *Server
	credential string
	life       context.Context
	end        context.CancelFunc
	users      int
	used       time.Time
	expiry     *time.Timer

	session      *session // nil while there is none
	tools        []*troupe.Tool
	instructions string
	problem      error
	listed       time.Time // zero until an attempt has ended

	attempt *attempt // nil unless one is running
	// slow says that the last attempt kept a model waiting in vain, so the next must not.
	slow     bool
	failures int
	retryAt  time.Time
}

// An attempt connects, if it must, and lists the tools, in the background.
type attempt struct {
	done chan struct{}
	// patience is when model calls stop waiting for it.
	patience time.Time
}

func newLink(s *Server, credential string) *link {
	l := &link{server: s, credential: credential}
	l.life, l.end = context.WithCancel(s.life)
	if credential != "" {
		l.expiry = time.AfterFunc(idleLifetime, func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			if l.users == 0 {
				l.remove()
			}
		})
	}
	return l
}

func (l *link) leave() {
	l.users--
	l.used = time.Now()
	if l.expiry != nil && l.life.Err() == nil {
		l.expiry.Reset(idleLifetime)
	}
}

func (l *link) remove() {
	if l.server.links[l.credential] == l {
		delete(l.server.links, l.credential)
	}
	if l.expiry != nil {
		l.expiry.Stop()
	}
	l.end()
	l.retire(l.session)
}

func (l *link) discover(ctx context.Context) ([]*troupe.Tool, error) {
	switch {
	case l.attempt != nil || time.Now().Before(l.retryAt):
	case l.listed.IsZero():
		l.begin(l.server.config.StartTimeout)
	case l.session == nil || l.session.stale.Load():
		if l.slow {
			l.begin(0)
		} else {
			l.begin(min(briefWait, l.server.config.StartTimeout))
		}
	case l.server.config.URL != "" && time.Since(l.listed) > listLifetime:
		l.begin(0)
	}
	if a := l.attempt; a != nil && time.Now().Before(a.patience) {
		l.wait(ctx, a.done, time.Until(a.patience))
	}
	if l.listed.IsZero() {
		return nil, errors.New("the server has not answered yet; its tools join when it does (startTimeout sets the wait)")
	}
	return l.tools, l.problem
}

// wait lets go of the lock for as long as it waits.
func (l *link) wait(ctx context.Context, done <-chan struct{}, limit time.Duration) {
	l.server.mu.Unlock()
	defer l.server.mu.Lock()
	select {
	case <-done:
	case <-ctx.Done():
	case <-l.life.Done():
	case <-time.After(limit):
	}
}

// hold returns a session, which stays open until its users are done. If there is
// none, it tries once to get one.
func (l *link) hold(ctx context.Context) (*session, error) {
	for tried := false; ; {
		switch pause := time.Until(l.retryAt); {
		case ctx.Err() != nil:
			return nil, context.Cause(ctx)
		case l.life.Err() != nil:
			return nil, errClosed
		case l.session != nil:
			l.session.users.Add(1)
			return l.session, nil
		case l.attempt != nil:
			l.wait(ctx, l.attempt.done, handshakeTimeout)
		case tried || pause > l.server.config.StartTimeout:
			return nil, errUnavailable
		case pause > 0:
			l.wait(ctx, nil, pause)
		default:
			tried = true
			l.begin(0)
		}
	}
}

func (l *link) begin(patience time.Duration) {
	began, old := time.Now(), l.session
	a := &attempt{done: make(chan struct{}), patience: began.Add(patience)}
	if l.attempt = a; old != nil {
		old.users.Add(1)
	}
	l.server.work.Go(func() {
		defer close(a.done)
		s, list, err := l.fetch(old)
		var tools []*troupe.Tool
		var skipped error
		if err == nil {
			tools, skipped = l.server.toolsOf(list)
		}

		l.server.mu.Lock()
		defer l.server.mu.Unlock()
		l.attempt, l.listed, l.slow = nil, time.Now(), time.Since(began) > max(patience, briefWait)
		if s != old {
			l.retire(old)
			l.adopt(s)
		}
		if err != nil {
			l.tools, l.problem = nil, err
			l.backOff(max(l.failures+1, 2))
			return
		}
		l.tools, l.problem, l.instructions = tools, skipped, s.instructions
	})
}

// fetch lists the tools, in a new session if the old one does not answer. It runs
// without the lock. A session comes with an error if it only refused to list.
func (l *link) fetch(old *session) (*session, []listing, error) {
	config := &l.server.config
	if old != nil {
		list, err := old.list(l.life, config.Timeout)
		old.users.Done()
		if err == nil || isRefusal(err) {
			return old, list, err
		}
	}
	s, err := connect(l.life, config, l.credential)
	if err != nil {
		return nil, nil, err
	}
	list, err := s.list(l.life, handshakeTimeout)
	if err != nil && !isRefusal(err) {
		return nil, nil, s.fail(err)
	}
	return s, list, err
}

// adopt makes s the link's session, for as long as it lives.
func (l *link) adopt(s *session) {
	if l.session = s; s == nil {
		return
	}
	if l.life.Err() != nil {
		l.retire(s)
		return
	}
	began := time.Now()
	l.server.work.Go(func() {
		cause := s.wait()
		l.server.mu.Lock()
		defer l.server.mu.Unlock()
		if l.session != s {
			return
		}
		l.retire(s)
		l.problem = fmt.Errorf("%w; it will be tried again", cause)
		if time.Since(began) > maxBackoff {
			l.failures = 0
		}
		l.backOff(l.failures + 1)
	})
}

// retire closes s, once its calls are done, if it is still the link's session.
func (l *link) retire(s *session) {
	if s == nil || l.session != s {
		return
	}
	l.session = nil
	l.server.work.Go(func() {
		s.users.Wait()
		s.close()
	})
}

// backOff allows a new attempt at once after one failure, then after 1, 2, 4... seconds.
func (l *link) backOff(failures int) {
	l.failures, l.retryAt = failures, time.Now()
	if failures > 1 {
		l.retryAt = l.retryAt.Add(min(time.Second<<min(failures-2, 10), maxBackoff))
	}
}
