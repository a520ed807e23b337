package server

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/server/internal/chat"
)

// statusLeft is logged for a caller who has gone before the answer.
const statusLeft = 499

// A problem is an RFC 9457 document.
type problem struct {
	Type   string `json:"type"`
	Title  string `json:"title"`
	Status int    `json:"status"`
	Detail string `json:"detail"`
	// retryAfter is in seconds.
	retryAfter int
}

func (p problem) Error() string { return p.Detail }

func refuse(status int, format string, args ...any) problem {
	return problem{Type: "about:blank", Title: http.StatusText(status), Status: status, Detail: fmt.Sprintf(format, args...)}
}

func invalid(format string, args ...any) error { return refuse(http.StatusBadRequest, format, args...) }

func forbidden(format string, args ...any) error {
	return refuse(http.StatusForbidden, format, args...)
}

func tooLarge(format string, args ...any) error {
	return refuse(http.StatusRequestEntityTooLarge, format, args...)
}

func tooMany(retryAfter int, format string, args ...any) error {
	p := refuse(http.StatusTooManyRequests, format, args...)
	p.retryAfter = retryAfter
	return p
}

func unavailable(detail string) problem {
	p := refuse(http.StatusServiceUnavailable, "%s", detail)
	p.retryAfter = 2
	return p
}

var errDraining = unavailable("the server is shutting down; try again shortly")

// problemOf takes any error that it does not know for the store's, and tells callers
// nothing of that: it may name hosts and files.
func (s *Server) problemOf(r *request, err error) problem {
	if p, ok := errors.AsType[problem](err); ok {
		return p
	}
	if over, ok := errors.AsType[*http.MaxBytesError](err); ok {
		return refuse(http.StatusRequestEntityTooLarge, "the body is over the limit of %d bytes (maxBodyMB)", over.Limit)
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
			return refuse(known.status, "%v", err)
		}
	}
	switch {
	case s.life.Err() != nil:
		return errDraining
	case errors.Is(err, context.Canceled):
		return refuse(statusLeft, "the request was cancelled")
	}
	s.logger.Error("the store failed", "route", r.Pattern, "error", err)
	return unavailable("the database cannot be reached or is full; try again shortly, with the same Idempotency-Key")
}

func (s *Server) fail(r *request, err error) {
	if r.out.status != 0 { // too late for a status, so at least the body must not look whole
		panic(http.ErrAbortHandler)
	}
	p := s.problemOf(r, err)
	if p.retryAfter > 0 {
		r.out.Header().Set("Retry-After", strconv.Itoa(p.retryAfter))
	}
	if p.Status == http.StatusUnauthorized {
		r.out.Header().Set("WWW-Authenticate", `Bearer realm="troupe"`)
	}
	r.out.Header().Del("Content-Disposition")
	if r.URL.Path == "/v1" || strings.HasPrefix(r.URL.Path, "/v1/") {
		r.out.json(p.Status, jsonType, chat.ErrorOf(p.Status, p.Detail))
	} else {
		r.out.json(p.Status, problemType, p)
	}
}
