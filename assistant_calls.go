package troupe

import (
	"context"
	"errors"
	"slices"
)

// A settler gives the calls of one reply their results.
type settler struct {
	*loop
	setup *setup
	// batch holds the calls that may overlap and have not been started.
	batch []readyCall
	// waiting is set once any call waits, and held once a call waits that later ones
	// must not overtake.
	waiting, held bool
}

type readyCall struct {
	*callState
	tool *Tool
}

// overlaps reports whether the tool's calls may run out of order.
func (t *Tool) overlaps() bool { return t != nil && (t.ReadOnly || t.Parallel) }

// settle returns nil when every call has a result, and ErrWaiting when the rest
// must wait. s is nil if an earlier run asked for the reply.
func (l *loop) settle(ctx context.Context, s *setup, calls []callState) (err error) {
	if s == nil {
		if s, err = l.reloadTools(ctx, calls); err != nil {
			return err
		}
	}
	st := settler{loop: l, setup: s}
	for i := range calls {
		if calls[i].result == nil {
			if err := st.take(ctx, &calls[i]); err != nil {
				return err
			}
		}
	}
	if err := st.runBatch(ctx); err != nil {
		return err
	}
	if st.waiting {
		return ErrWaiting
	}
	return nil
}

// reloadTools finds the tools for an earlier run's calls. They may have changed since,
// so it checks the calls again.
func (l *loop) reloadTools(ctx context.Context, calls []callState) (*setup, error) {
	s, err := l.resolve(ctx)
	if err != nil {
		return nil, err
	}
	if slices.ContainsFunc(calls, func(call callState) bool { return call.Name == pagesTool }) {
		if err := l.offerPages(s); err != nil {
			return nil, err
		}
	}
	if len(s.modelMiddleware) > 0 {
		request := l.bareRequest(s, l.turn.History())
		request.DryRun = true
		if sent := s.dryRun(ctx, request); sent != nil {
			s.tools = sent.Tools
		}
	}
	for i := range calls {
		if call := &calls[i]; call.result == nil && call.Problem == "" {
			checkCall(&call.Call, s.tools, false)
		}
	}
	return s, nil
}

func (s *settler) take(ctx context.Context, call *callState) error {
	tool := findTool(s.setup.tools, call.Name)
	if result, ok := call.decided(); ok {
		if tool != nil {
			tool.applyEnding(&result)
		}
		return s.emit(result)
	}
	if call.waits() {
		s.waiting, s.held = true, s.held || !tool.overlaps()
		return nil
	}
	// What comes before runs first: it may set the state that this call is bound to.
	if !tool.overlaps() {
		if err := s.runBatch(ctx); err != nil {
			return err
		}
	}
	if tool.binds != nil {
		filled, err := tool.binds.fill(call.asRun(), call.asRun(), s.turn.Recent())
		switch {
		case err == nil:
			call.filled = []Call{filled}
		case s.held && !tool.overlaps():
			return nil
		default:
			call.Problem = "The call did not run: " + err.Error()
			return s.take(ctx, call)
		}
	}
	if need, why := call.needs(ctx, tool, s.turn); need != "" {
		s.waiting, s.held = true, s.held || !tool.overlaps()
		// What comes before runs first, so that nobody acts on the wait too early.
		if err := s.runBatch(ctx); err != nil {
			return err
		}
		return s.emit(Event{Type: EventToolWait, Message: Message{CallID: call.ID, Name: call.Name, Text: why, Calls: call.filled}, Needs: need})
	}
	if tool.overlaps() {
		s.batch = append(s.batch, readyCall{call, tool})
		return nil
	}
	if s.held {
		return nil
	}
	s.batch = append(s.batch, readyCall{call, tool})
	return s.runBatch(ctx)
}

// decided returns the result of a call that will not run now.
func (c *callState) decided() (Event, bool) {
	if result, ok := c.answered(); ok {
		return result, true
	}
	switch {
	case c.start != nil && !c.start.ReadOnly && (!c.start.Idempotent || c.Problem != ""):
		return c.errorResult(OutcomeUnknown, "The call was interrupted, so "+unknownOutcome), true
	case c.Problem != "" && !c.waits():
		return c.errorResult(OutcomeInvalid, c.Problem), true
	}
	return Event{}, false
}

func (s *settler) runBatch(ctx context.Context) error {
	batch := s.batch
	if len(batch) == 0 {
		return nil
	}
	s.batch = nil
	var err error
	if len(batch) > 1 || batch[0].tool.nested {
		err = s.runTogether(ctx, batch)
	} else if err = s.start(ctx, batch[0]); err == nil {
		err = s.execute(ctx, batch[0], s.emit)
	}
	if errors.Is(err, ErrWaiting) { // an agent that runs as a tool
		s.waiting, s.held = true, s.held || !batch[0].tool.overlaps()
		return nil
	}
	return err
}

func (s *settler) runTogether(ctx context.Context, batch []readyCall) error {
	return s.turn.run.merge(ctx, s.emit, len(batch), max(setting(s.setup.MaxParallel, 8), 1), func(i int) (job, error) {
		return func(ctx context.Context, emit emitter) error { return s.execute(ctx, batch[i], emit) }, s.start(ctx, batch[i])
	})
}

// start stores the event without which a call may not run.
func (s *settler) start(ctx context.Context, call readyCall) error {
	if err := context.Cause(ctx); err != nil {
		return err
	}
	return s.emit(Event{
		Type: EventToolStart, Message: Message{CallID: call.ID, Name: call.Name, Text: call.tool.Indication, Calls: call.filled},
		ReadOnly: call.tool.ReadOnly, Idempotent: call.tool.Idempotent, Meta: Meta{Contained: call.tool.Contained},
	})
}
