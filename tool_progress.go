package troupe

import (
	"context"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/secret"
)

// Listeners get a run's first progressBurst reports, and then one in each progressInterval.
const (
	progressBurst    = 10
	progressInterval = time.Second
	maxProgressRunes = 200
)

// Progress tells listeners how far the call has got, in a short line such as "3 of 10
// files". The line is not stored, and the model does not see it. Any goroutine may call
// Progress, which never blocks. See also [Tool.MaxTimeout].
func (call *Invocation) Progress(text string) {
	select {
	case call.reports <- text:
	default:
	}
}

// limit returns the context of one run, and a function that starts its Timeout anew, if it may.
func (t *Tool) limit(ctx context.Context) (_ context.Context, extend, cancel func()) {
	timeout := t.timeout()
	switch {
	case timeout < 0:
		ctx, cancel = context.WithCancel(ctx)
	case t.MaxTimeout <= timeout:
		ctx, cancel = context.WithTimeoutCause(ctx, timeout, errTimedOut)
	default:
		whole, end := context.WithTimeoutCause(ctx, t.MaxTimeout, errTooLong)
		ctx, stop := context.WithCancelCause(whole)
		silence := time.AfterFunc(timeout, func() { stop(errTimedOut) })
		return ctx, func() { silence.Reset(timeout) }, func() { silence.Stop(); end() }
	}
	return ctx, func() {}, cancel
}

// relayProgress emits the call's reports until it is done or ctx ends.
func (call *Invocation) relayProgress(ctx context.Context, done <-chan struct{}, extend func(), emit emitter) {
	var last time.Time
	for count := 0; ; count++ {
		var text string
		select {
		case text = <-call.reports:
		case <-ctx.Done():
			return
		case <-done:
			if len(call.reports) == 0 || count > 2*progressBurst {
				return
			}
			text = <-call.reports
		}
		if extend(); text == "" || count >= progressBurst && time.Since(last) < progressInterval {
			continue
		}
		last = time.Now()
		line := []rune(strings.Join(strings.Fields(secret.Mask(text, Credential(ctx))), " "))
		text = string(line[:min(len(line), maxProgressRunes)])
		// If nobody takes events any more, emitting the result finds that out.
		_ = emit(Event{Type: EventToolProgress, Message: Message{CallID: call.ID, Name: call.Name, Text: text}})
	}
}
