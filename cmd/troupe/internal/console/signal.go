package console

import (
	"context"
	"errors"
	"os"
	"os/signal"
	"syscall"

	"github.com/troupe/troupe"
)

// ErrCancelled is the cause of a context that Ctrl-C has ended.
var ErrCancelled = errors.New("cancelled")

// UntilShutdown returns a context that SIGTERM or SIGHUP ends, in a way that lets the turn be resumed.
func UntilShutdown(ctx context.Context) (context.Context, func()) {
	if signal.Ignored(syscall.SIGHUP) { // under nohup
		return untilSignal(ctx, troupe.ErrShutdown, syscall.SIGTERM)
	}
	return untilSignal(ctx, troupe.ErrShutdown, syscall.SIGTERM, syscall.SIGHUP)
}

// UntilInterrupt returns a context that Ctrl-C cancels.
func UntilInterrupt(ctx context.Context) (context.Context, func()) {
	return untilSignal(ctx, ErrCancelled, os.Interrupt)
}

// IgnoreInterrupts stops Ctrl-C from ending the process between turns.
// Unlike signal.Ignore, it is not passed on to child processes.
func IgnoreInterrupts() (stop func()) {
	caught := make(chan os.Signal, 1)
	signal.Notify(caught, os.Interrupt)
	return func() { signal.Stop(caught) }
}

// untilSignal catches only the first signal, so that a second one ends the process.
func untilSignal(parent context.Context, cause error, signals ...os.Signal) (_ context.Context, stop func()) {
	ctx, cancel := context.WithCancelCause(parent)
	caught, done := make(chan os.Signal, 1), make(chan struct{})
	signal.Notify(caught, signals...)
	go func() {
		defer close(done)
		defer signal.Stop(caught)
		select {
		case <-caught:
			cancel(cause)
		case <-ctx.Done():
		}
	}()
	return ctx, func() {
		cancel(nil)
		<-done
	}
}
