package wire

import (
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"net/url"
	"sync"
	"time"

	"github.com/troupe/troupe/model/internal/sse"
)

const (
	// A server that sends only keep-alives gets this many idle timeouts.
	keepAlivePatience = 6
	drainTimeout      = 100 * time.Millisecond
)

var readers = sync.Pool{New: func() any { return new(sse.Reader) }}

var errStalled = errors.New("stalled")

// A Stream is the body of a successful response. Its errors are io.EOF, the
// cause of its context, or a *troupe.ModelError.
type Stream struct {
	Header http.Header

	client      *Client
	parent, ctx context.Context
	cancel      context.CancelCauseFunc
	body        io.ReadCloser
	events      *sse.Reader
	idle        time.Duration
	timer       *time.Timer
	// waitingSince is when the wait for the next event began.
	waitingSince time.Time
}

// Document returns the whole body if that is not a stream of events, and else
// nil. Call it before Next.
func (s *Stream) Document() ([]byte, error) {
	document, err := s.events.Document()
	if err != nil {
		return nil, s.failure(err)
	}
	return document, nil
}

// Next returns the next event, which is valid until the next call.
func (s *Stream) Next() (sse.Event, error) {
	s.waitingSince = time.Time{}
	event, err := s.events.Next()
	if err != nil && !errors.Is(err, io.EOF) {
		err = s.failure(err)
	}
	return event, err
}

// Hurry lowers the idle timeout, for when what is left is not worth a long
// wait. Zero restores it.
func (s *Stream) Hurry(idle time.Duration) {
	if s.idle = s.client.config.IdleTimeout; idle > 0 && (s.idle <= 0 || idle < s.idle) {
		s.idle = idle
	}
}

// Drain reads what follows the last event, so that the connection can be reused.
func (s *Stream) Drain() {
	s.Hurry(drainTimeout)
	_, _ = s.Next() // at worst the connection is closed
}

// Close ends the request, and with it the server's work. The last event, or the
// document, is no longer valid.
func (s *Stream) Close() {
	s.body.Close()
	s.cancel(nil)
	if s.events != nil {
		s.events.Reset(nil)
		readers.Put(s.events)
		s.events = nil
	}
}

// The timer runs only during a read, so a slow consumer is never taken for a stalled server.
func (s *Stream) watch() {
	switch {
	case s.idle <= 0:
	case s.timer == nil:
		s.timer = time.AfterFunc(s.idle, func() { s.cancel(errStalled) })
	default:
		s.timer.Reset(s.idle)
	}
}

func (s *Stream) unwatch() {
	if s.timer != nil {
		s.timer.Stop()
	}
}

// watched reads a stream's body under the idle timeout.
type watched Stream

func (w *watched) Read(p []byte) (int, error) {
	s := (*Stream)(w)
	if s.waitingSince.IsZero() {
		s.waitingSince = time.Now()
	} else if s.idle > 0 && time.Since(s.waitingSince)/keepAlivePatience > s.idle {
		s.cancel(errStalled)
		return 0, errStalled
	}
	s.watch()
	defer s.unwatch()
	return s.body.Read(p)
}

// failure explains an error of the connection.
func (s *Stream) failure(err error) error {
	c := s.client
	if s.parent.Err() != nil {
		return context.Cause(s.parent)
	}
	if wrapper, ok := errors.AsType[*url.Error](err); ok {
		err = wrapper.Err // the wrapper repeats the URL, whose query may hold a key
	}
	dial := failedDial(err)
	_, untrusted := errors.AsType[*tls.CertificateVerificationError](err)
	switch {
	case errors.Is(context.Cause(s.ctx), errStalled):
		return c.Temporary(errStalled, fmt.Sprintf("the reply stalled for over %v", s.idle), "try again, or raise the idle timeout")
	case errors.Is(err, sse.ErrTooLarge):
		return c.Error(err, err.Error(), "set maxTokens to limit the reply")
	case untrusted:
		return c.Error(err, fmt.Sprintf("its certificate is not trusted (%v)", err), "check "+c.config.URLSetting+", or trust its issuer")
	case errors.Is(err, http.ErrSchemeMismatch):
		return c.Error(err, "the server does not speak HTTPS", "check "+c.config.URLSetting)
	case dial != nil:
		failure := c.Error(err, fmt.Sprintf("cannot connect (%v)", dial.Err), "check that the server is running, and "+c.config.URLSetting)
		failure.Temporary = c.reached.Load()
		return failure
	}
	return c.Temporary(err, fmt.Sprintf("the connection broke (%v)", err), "try again")
}

func failedDial(err error) *net.OpError {
	if op, ok := errors.AsType[*net.OpError](err); ok && (op.Op == "dial" || op.Op == "proxyconnect") {
		return op
	}
	return nil
}
