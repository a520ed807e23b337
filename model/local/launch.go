package local

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/troupe/troupe"
)

// exitLag is how long after its connections close a dying server may take to be seen as dead.
const exitLag = 500 * time.Millisecond

// A launch is one attempt to start the server. All who need the model meanwhile
// share its outcome.
type launch struct {
	cancel context.CancelCauseFunc
	done   chan struct{}

	// These are set before done is closed.
	loaded    *loaded
	err       error
	abandoned bool // its caller gave up, which is no failure for the others
}

// spent reports whether the launch failed or its server has died since.
func (l *launch) spent() bool {
	select {
	case <-l.done:
		return l.err != nil || l.loaded.server.Err() != nil
	default:
		return false
	}
}

func (l *launch) release() {
	if l.loaded != nil {
		l.loaded.server.Close()
	}
}

// ready returns the running model, and starts it if there is none.
func (m *Model) ready(ctx context.Context) (*loaded, error) {
	for ctx.Err() == nil {
		current, run := m.join(ctx)
		if current == nil {
			return nil, m.fail(ErrClosed)
		}
		if run != nil {
			run()
		}
		select {
		case <-current.done:
			if !current.abandoned {
				return current.loaded, current.err
			}
		case <-ctx.Done():
		}
	}
	return nil, ctx.Err()
}

// join returns the launch to wait for, or nil once the model is closed. If the
// launch is new, the caller must run it.
func (m *Model) join(ctx context.Context) (current *launch, run func()) {
	m.mu.Lock()
	defer m.mu.Unlock()
	switch {
	case m.closed:
		return nil, nil
	case m.latest != nil && !m.latest.spent():
		return m.latest, nil
	case m.latest != nil:
		m.latest.release()
	}
	ctx, cancel := context.WithCancelCause(ctx)
	current = &launch{cancel: cancel, done: make(chan struct{})}
	m.latest = current
	return current, func() {
		defer close(current.done)
		defer cancel(nil)
		var err error
		if current.loaded, err = load(ctx, m.ref, m.settings); err != nil {
			current.err, current.abandoned = m.fail(err), ctx.Err() != nil
			return
		}
		m.large.Store(current.loaded.size >= largeFile)
		m.window.Store(int64(current.loaded.window))
	}
}

// diagnose replaces the error of a broken connection with why the server left.
func (m *Model) diagnose(ctx context.Context, running *loaded, err error) error {
	if failure, ok := errors.AsType[*troupe.ModelError](err); ok && failure.Temporary && failure.Status == 0 {
		select {
		case <-running.server.Done():
		case <-ctx.Done():
		case <-time.After(exitLag):
		}
	}
	m.mu.Lock()
	closed := m.closed
	m.mu.Unlock()
	switch exit := running.server.Err(); {
	case ctx.Err() != nil:
		return err
	case closed:
		return m.fail(ErrClosed)
	case exit != nil:
		failure := m.fail(fmt.Errorf("llama-server stopped (%w); if memory is short, lower the context size", exit))
		failure.Temporary = true
		return failure
	}
	return err
}
