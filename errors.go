package troupe

import (
	"errors"
	"fmt"
)

// Errors of a [Store].
var (
	ErrNotFound  = errors.New("not found")
	ErrBusy      = errors.New("another run holds the conversation")
	ErrLeaseLost = errors.New("another run has claimed the conversation")
	ErrDuplicate = errors.New("the idempotency key was used before")
)

// Errors of a [Runner].
var (
	// ErrInvalid is an input that was refused. Nothing of it was stored.
	ErrInvalid = errors.New("invalid input")
	// ErrTooLarge comes with ErrInvalid if the input is over a limit of size.
	ErrTooLarge = errors.New("too large")
	// ErrSettled is a decision or result for a call that was settled otherwise.
	ErrSettled = errors.New("the call is already settled")
	// ErrWaiting is what an agent yields, and [Ask] returns, when the turn cannot
	// go on without a decision, a client's result or a person's reply.
	ErrWaiting = errors.New("the turn is waiting")
	// ErrShutdown, as the cause of a cancelled context, stops a turn without
	// ending it, so that [Runner.Resume] finishes it later.
	ErrShutdown = errors.New("shutting down")
	// ErrNoAnswer is a model that was asked again and still gave no usable answer.
	ErrNoAnswer = errors.New("the model gave no usable answer")
)

// ErrFull is a [Dispatcher] that is running as many turns as its limit allows.
var ErrFull = errors.New("the limit on turns at once is reached")

// ErrUnknownOutcome is wrapped by a tool whose call may have taken effect although no
// answer came, as when a connection breaks. Any error that is a timeout counts as the same.
// A person then decides before the tool runs again.
var ErrUnknownOutcome = errors.New("the outcome is unknown")

// Errors of a [Model], usually inside a [ModelError].
var (
	// ErrContextExceeded makes an [Assistant] shorten the history and try again.
	ErrContextExceeded = errors.New("the request exceeds the model's context window")
	// ErrRefused is a request that was refused as it was written. An [Assistant] then looks for
	// the text, file or tool at fault. A [ModelError] of status 400, 413 or 422 with no Err is one too.
	ErrRefused = errors.New("the request was refused")
	// ErrFiltered is an ErrRefused that is known to come from a content filter.
	ErrFiltered = fmt.Errorf("%w by a content filter", ErrRefused)
	// ErrToolsUnsupported is a server that refuses tools for this model.
	ErrToolsUnsupported = errors.New("the model does not support tools")
)

// An IncompleteError is an answer that was cut off or filtered. It is an [ErrNoAnswer].
type IncompleteError struct {
	Finish Finish
	// limit is the request's MaxTokens, if that is known.
	limit int
}

func (e *IncompleteError) Error() string {
	if e.Finish == FinishFiltered {
		return fmt.Sprintf("%v: the provider's content filter stopped it", ErrNoAnswer)
	}
	return fmt.Sprintf("%v: it reached %s before its answer was complete; raise maxTokens or lower reasoning", ErrNoAnswer, outputLimit(e.limit))
}

func (e *IncompleteError) Unwrap() error { return ErrNoAnswer }

func outputLimit(maxTokens int) string {
	if maxTokens > 0 {
		return fmt.Sprintf("the output limit of %d tokens", maxTokens)
	}
	return "the model's output limit"
}

// errStopped unwinds an agent whose yield has returned false.
var errStopped = errors.New("stopped")
