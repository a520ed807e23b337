package api

import (
	"context"
	"log/slog"
	"mime"
	"net/http"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/internal/access"
	"github.com/troupe/troupe/server/internal/room"
)

const maxKey = 255

const (
	// ForwardHeader carries a credential for the agent's tools.
	ForwardHeader = "X-Troupe-Forward-Authorization"
	// StatelessID is the id of a conversation that is not stored.
	StatelessID = "(stateless)"
	// BodyTimeout is the time in which a client must send its body.
	BodyTimeout = 2 * time.Minute
)

// A Request is an HTTP request that has passed the checks of its route.
type Request struct {
	*http.Request
	Out    *Response
	Caller access.Caller
	View   access.View
	// Forwarded is the value of [ForwardHeader], unless that is the server's own token.
	Forwarded string
	// Data is the body, until it is decoded. Holds are the memory that the body was given.
	Data  []byte
	Holds []*room.Hold
	// Conversation is the one that the request names. The caller may reach it.
	Conversation troupe.Conversation
	// Acted is set once an input may have been stored, or a side effect has started.
	Acted bool
	// Life ends when the server has finished draining.
	Life   context.Context
	Logger *slog.Logger
}

// Owns reports whether the conversation is the caller's. The server's token owns none.
func (r *Request) Owns() bool { return r.Caller.ID != "" && r.Caller.ID == r.Conversation.Owner }

// Credential returns what tools may forward. That is never the server's token, nor an
// admin's own token in somebody else's conversation.
func (r *Request) Credential() string {
	if r.Header.Get(ForwardHeader) == "" && r.Owns() {
		return r.Caller.Credential
	}
	return r.Forwarded
}

// WhileAlive returns a context that also ends when draining is over.
func (r *Request) WhileAlive(ctx context.Context) (context.Context, func()) {
	ctx, cancel := context.WithCancelCause(ctx)
	stop := context.AfterFunc(r.Life, func() { cancel(ErrDraining) })
	return ctx, func() {
		stop()
		cancel(nil)
	}
}

// AllowBody starts the time in which the body must arrive. Its end lifts the deadline.
func (r *Request) AllowBody() {
	_ = http.NewResponseController(r.Out).SetReadDeadline(time.Now().Add(BodyTimeout)) // a test's recorder has none
}

// Linger notes that the request will last as long as a turn, so that other callers must not wait
// for its memory. A user's body still counts against their own share.
func (r *Request) Linger() {
	for _, hold := range r.Holds {
		if hold.MakeWay(); r.Caller.Admin {
			hold.Release()
		}
	}
}

// Release gives back the memory of the body.
func (r *Request) Release() {
	for _, hold := range r.Holds {
		hold.Release()
	}
}

// FormBoundary reports whether the body is a multipart form.
func (r *Request) FormBoundary() (boundary string, isForm bool) {
	mediaType, parameters, _ := mime.ParseMediaType(r.Header.Get("Content-Type"))
	return parameters["boundary"], mediaType == Form
}

// Count reads a whole number from a parameter or a header.
func Count(name, text string, fallback int64) (int64, error) {
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n < 0 {
		return 0, Invalid("%s must be a whole number, not %.40q", name, text)
	}
	return n, nil
}

// PageSize reads ?limit, which is cut to most.
func (r *Request) PageSize(fallback, most int) (int, error) {
	n, err := Count("limit", r.URL.Query().Get("limit"), int64(fallback))
	return int(min(max(n, 1), int64(most))), err
}

// IdempotencyKey returns that header, which may be empty.
func (r *Request) IdempotencyKey() (string, error) {
	key := r.Header.Get("Idempotency-Key")
	if len(key) > maxKey {
		return "", Invalid("the Idempotency-Key has %d bytes; the limit is %d", len(key), maxKey)
	}
	return key, nil
}
