package api

import (
	"context"
	"errors"
	"fmt"
	"net/http"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/catalog"
)

// statusLeft is logged for a caller who has gone before the answer.
const statusLeft = 499

// A Problem is an RFC 9457 document.
type Problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// RetryAfter is in seconds.
	RetryAfter int `json:"-"`
}

func (p Problem) Error() string { return p.Detail }

// Refuse returns a problem with any status.
func Refuse(status int, format string, args ...any) Problem {
	return Problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

// Invalid returns a problem with the status 400.
func Invalid(format string, args ...any) error { return Refuse(http.StatusBadRequest, format, args...) }

// Forbidden returns a problem with the status 403.
func Forbidden(format string, args ...any) error {
	return Refuse(http.StatusForbidden, format, args...)
}

// TooLarge returns a problem with the status 413.
func TooLarge(format string, args ...any) error {
	return Refuse(http.StatusRequestEntityTooLarge, format, args...)
}

// TooMany returns a problem with the status 429. retryAfter is in seconds.
func TooMany(retryAfter int, format string, args ...any) error {
	p := Refuse(http.StatusTooManyRequests, format, args...)
	p.RetryAfter = retryAfter
	return p
}

// Unavailable returns a problem with the status 503.
func Unavailable(detail string) Problem {
	p := Refuse(http.StatusServiceUnavailable, "%s", detail)
	p.RetryAfter = 2
	return p
}

// ErrDraining refuses new work during a shutdown.
var ErrDraining = Unavailable("the server is shutting down; try again shortly")

// ProblemOf says what the caller is told about an error. An unknown error is taken to be the
// store's. It is logged and not passed on, because it may name hosts and files.
func (r *Request) ProblemOf(err error) Problem {
	if p, ok := errors.AsType[Problem](err); ok {
		return p
	}
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return Refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes (maxBodyMB)", over.Limit)
	}
	for _, known := range []struct {
		error
		status int
	}{
		{troupe.ErrTooLarge, http.StatusRequestEntityTooLarge},
		{troupe.ErrInvalid, http.StatusBadRequest},
		{troupe.ErrNotFound, http.StatusNotFound},
		{troupe.ErrSettled, http.StatusConflict},
		{catalog.ErrUnknownAgent, http.StatusNotFound},
		{catalog.ErrChanged, http.StatusConflict},
		{catalog.ErrExists, http.StatusConflict},
	} {
		if errors.Is(err, known.error) {
			return Refuse(known.status, "%v", err)
		}
	}
	switch {
	case r.Life.Err() != nil:
		return ErrDraining
	case errors.Is(err, context.Canceled):
		return Refuse(statusLeft, "the request was cancelled")
	}
	r.Logger.Error("the store failed", "route", r.Pattern, "error", err)
	return Unavailable("the database cannot be reached or is full; try again shortly, with the same Idempotency-Key")
}
