package mcp

import (
	"context"
	"errors"
	"fmt"
	"strings"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/internal/apicall"
)

// call runs a tool. It sends the request again only if the server cannot have seen it.
func (s *Server) call(ctx context.Context, name string, call *troupe.Invocation) (troupe.Result, error) {
	s.mu.Lock()
	if s.closed {
		s.mu.Unlock()
		return troupe.Result{}, fmt.Errorf("%w, so the call did not run", errClosed)
	}
	s.calls.Add(1)
	l := s.enter(ctx)
	s.mu.Unlock()
	defer func() {
		s.mu.Lock()
		l.leave()
		s.mu.Unlock()
		s.calls.Done()
	}()
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	defer context.AfterFunc(s.life, func() { cancel(errClosed) })()

	o := l.call(ctx, name, call)
	if o.unseen && ctx.Err() == nil && !errors.Is(o.err, errUnavailable) {
		o = l.call(ctx, name, call)
	}
	if o.result != nil {
		return resultOf(o.result)
	}
	if said := cut(strings.ToValidUTF8(o.said, "\ufffd"), maxQuotedBytes); said != "" {
		o.err = fmt.Errorf("%w; it said: %s", o.err, said)
	}
	switch {
	case isRefusal(o.err):
		return troupe.Result{}, o.err
	case o.unseen:
		return troupe.Result{}, apicall.Harmless(fmt.Errorf("%w, so the call did not run", o.err))
	}
	return troupe.Result{}, apicall.Unanswered(o.err)
}

// call sends the request once. It takes the lock itself.
func (l *link) call(ctx context.Context, name string, call *troupe.Invocation) outcome {
	mu := &l.server.mu
	mu.Lock()
	s, err := l.hold(ctx)
	mu.Unlock()
	if err != nil {
		return outcome{err: err, unseen: true}
	}
	defer s.users.Done()

	token, stop := s.followProgress(call)
	defer stop()
	params := &sdk.CallToolParams{Name: name, Meta: sdk.Meta{"progressToken": token}}
	if len(call.Arguments) > 0 {
		params.Arguments = call.Arguments
	}
	if call.Key != "" {
		params.Meta["troupe/idempotencyKey"] = call.Key
	}
	calling, x := withExchange(ctx)
	_, err = s.client.CallTool(calling, params)
	o := x.outcome(err)
	if o.result == nil && o.err == nil {
		o.err = errors.New("the answer is empty")
	}

	mu.Lock()
	defer mu.Unlock()
	switch {
	case o.result != nil:
		l.failures = 0
	case isRefusal(o.err):
	case ctx.Err() != nil:
		o.err = context.Cause(ctx)
		if errors.Is(o.err, context.DeadlineExceeded) {
			s.stale.Store(true) // The next list shows whether the server is stuck.
		}
	case o.unseen:
		l.retire(s)
	default:
		s.stale.Store(true)
	}
	return o
}
