package troupe

import (
	"cmp"
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"time"
)

var (
	errTimedOut = fmt.Errorf("the tool timed out: %w", context.DeadlineExceeded)
	errTooLong  = fmt.Errorf("%w", errTimedOut) // although it reported progress
)

// execute runs a started call and emits its result.
func (s *settler) execute(ctx context.Context, call readyCall, emit emitter) error {
	tool := call.tool
	if cause := context.Cause(ctx); cause != nil && !tool.repeatable() {
		return cmp.Or(emit(call.errorResult(OutcomeNotRun, "The call did not run, because the turn was stopped.")), cause)
	} else if cause != nil {
		return cause
	}
	invocation := &Invocation{Call: call.asRun(), started: call.asRun(), Tool: tool, Key: callKey(s.turn.run.conversation.UID, call.ID), Turn: s.turn}
	invocation.reports = make(chan string, progressBurst)
	if tool.nested {
		invocation.emit = emit
	}
	result, err := invocation.retry(ctx, Wrap(masked(tool.Run), s.setup.toolMiddleware...), emit)
	limit := tool.timeout()
	if errors.Is(err, errTooLong) {
		limit = tool.MaxTimeout
	}
	switch {
	case (err != nil || result.Error) && ctx.Err() != nil:
		// The failure may only echo the cancel, and says nothing of the effect.
		return context.Cause(ctx)
	case tool.nested && (errors.Is(err, ErrWaiting) || errors.Is(err, errStopped)):
		return err
	case errors.Is(err, errTimedOut) && !tool.ReadOnly:
		return emit(call.errorResult(OutcomeUnknown, fmt.Sprintf("The call timed out after %v, so %s", limit, unknownOutcome)))
	case errors.Is(err, errTimedOut):
		result = Result{Text: fmt.Sprintf("The call timed out after %v.", limit), Error: true}
	case leavesDoubt(err) && !tool.ReadOnly && !tool.nested:
		return emit(call.errorResult(OutcomeUnknown, fmt.Sprintf("The call got no answer (%s), so %s", cutText(err.Error(), 2000), unknownOutcome)))
	case err != nil:
		result = Result{Text: "Error: " + err.Error(), Error: true}
	}
	event := result.event(call.Call)
	if err := checkSize(&event); err != nil {
		event = Result{Text: "The tool ran, but its result is too large: " + err.Error(), Error: true}.event(call.Call)
	}
	tool.applyEnding(&event)
	for _, text := range result.Notices {
		if err := emit(Event{Type: EventNotice, Message: Message{Text: cutText(text, 2000)}, Meta: Meta{Lasting: true}}); err != nil {
			return err
		}
	}
	return emit(event)
}

// leavesDoubt reports whether a call that failed so may have taken effect.
func leavesDoubt(err error) bool {
	var timed interface{ Timeout() bool }
	return errors.Is(err, ErrUnknownOutcome) || errors.As(err, &timed) && timed.Timeout()
}

func callKey(uid, callID string) string {
	sum := sha256.Sum256([]byte(uid + "/" + callID))
	return hex.EncodeToString(sum[:16])
}

func (t *Tool) repeatable() bool { return t.ReadOnly || t.Idempotent }

func (t *Tool) timeout() time.Duration { return cmp.Or(t.Timeout, 5*time.Minute) }

func (t *Tool) applyEnding(result *Event) {
	if !result.Error {
		result.End = cmp.Or(result.End, t.End)
	}
}

func (call *Invocation) retry(ctx context.Context, run ToolFunc, emit emitter) (Result, error) {
	var doubt error // a later refusal does not settle it
	for attempt := 0; ; attempt++ {
		result, err := call.attempt(ctx, run, emit)
		if err == nil {
			return result, nil
		}
		if leavesDoubt(err) {
			doubt = err
		}
		if attempt >= call.Tool.Retries || !call.Tool.repeatable() || call.Tool.nested {
			return result, cmp.Or(doubt, err)
		}
		if err := sleep(ctx, backoff(attempt)); err != nil {
			return Result{}, err
		}
	}
}

// attempt runs the tool in a goroutine of its own, so that one that ignores its
// context can be left behind.
func (call *Invocation) attempt(ctx context.Context, run ToolFunc, emit emitter) (Result, error) {
	ctx = context.WithValue(ctx, invocationKey{}, call)
	ctx, extend, cancel := call.Tool.limit(ctx)
	defer cancel()
	result, err := Result{}, errExited
	done := make(chan struct{})
	go func() {
		defer close(done)
		defer func() {
			if value := recover(); value != nil {
				err = call.Turn.run.panicked("the tool "+call.Name, value)
			}
		}()
		result, err = run(ctx, call)
	}()
	call.relayProgress(ctx, done, extend, emit)
	if ctx.Err() != nil {
		var grace <-chan time.Time
		if !call.Tool.nested { // an agent is still yielding
			grace = time.After(cancelGrace)
		}
		select {
		case <-done:
		case <-grace:
			return Result{}, context.Cause(ctx)
		}
	}
	if err != nil && ctx.Err() != nil {
		return Result{}, context.Cause(ctx)
	}
	return result, err
}

// Invoke runs the tool once as an agent would, in a conversation of its own with
// this state and these files: the arguments are mended and checked, and any
// failure is an error result. It asks for no approval.
func (t *Tool) Invoke(ctx context.Context, arguments string, state State, files ...Part) Result {
	if t.Run == nil {
		return Result{Text: fmt.Sprintf("The tool %s has no implementation; a client runs it.", t.Name), Error: true}
	}
	tool := *t
	tool.Approval, tool.Hidden = "", false
	caller := ModelFunc(func(context.Context, *Request) iter.Seq2[Chunk, error] {
		return func(yield func(Chunk, error) bool) {
			yield(Chunk{Call: &CallChunk{Name: t.Name, Arguments: arguments}}, nil)
		}
	})
	runner := NewRunner(&Assistant{Model: caller, Tools: []*Tool{&tool}})
	var notices []string
	for e, err := range runner.Send(ctx, t.Name, SetState(state), User("Call "+t.Name+".", files...)) {
		if err != nil {
			return Result{Text: err.Error(), Error: true}
		}
		if e.Type == EventToolStart && e.Path == "" {
			notices = nil // the earlier ones are about the stand-in for a model
		} else if e.Type == EventNotice && e.Lasting {
			notices = append(notices, e.Text)
		}
		if e.Type != EventToolResult || e.Path != "" {
			continue
		}
		result := Result{Text: e.Text, Error: e.Error, State: e.State, End: e.End, Reveal: e.Reveal, Notices: notices}
		for _, part := range e.Parts {
			part.Data, _ = runner.store.Blob(context.WithoutCancel(ctx), t.Name, part.Blob) // not found only for text
			result.Parts = append(result.Parts, part)
		}
		return result
	}
	return Result{Text: "The call waits for a decision, which only a conversation can give.", Error: true}
}
