package mcp

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// An exchange follows one request on the wire. The SDK does not say whether a
// failed request left, and it decodes answers into maps, which lose the order of
// properties and the digits of large numbers.
type exchange struct {
	mu       sync.Mutex
	sent     bool
	response *jsonrpc.Response
	// Over HTTP only:
	status  int
	expired bool // the server no longer knows the session
	failure error
	// id is the last request's, and said the body of its HTTP error.
	id   jsonrpc.ID
	said string
}

type exchangeKey struct{}

func withExchange(ctx context.Context) (context.Context, *exchange) {
	x := &exchange{}
	return context.WithValue(ctx, exchangeKey{}, x), x
}

// exchangeOf returns nil for a request that nobody follows.
func exchangeOf(ctx context.Context) *exchange {
	x, _ := ctx.Value(exchangeKey{}).(*exchange)
	return x
}

func (x *exchange) note(change func()) {
	if x != nil {
		x.mu.Lock()
		defer x.mu.Unlock()
		change()
	}
}

// An outcome has a result or an error, unless the SDK answered from its cache.
type outcome struct {
	result json.RawMessage
	err    error
	status int
	// said is what came in place of a JSON-RPC answer.
	said string
	// unseen says that the server cannot have acted on the request.
	unseen bool
}

// A refusal is an error that a working server gave as its answer.
type refusal string

func (r refusal) Error() string { return string(r) }

func isRefusal(err error) bool {
	_, ok := errors.AsType[refusal](err)
	return ok
}

// outcome joins what the wire saw with the SDK's error.
func (x *exchange) outcome(err error) outcome {
	x.mu.Lock()
	defer x.mu.Unlock()
	o := outcome{err: err, status: x.status, unseen: !x.sent || x.expired, said: x.said}
	switch {
	case x.expired:
		o.err = errors.New("the server has forgotten the session")
	case x.response != nil && x.response.Error != nil:
		if broken, ok := errors.AsType[badAnswer](x.response.Error); ok {
			o.err, o.said = broken, broken.text
		} else {
			o.err = refusal(describeError(x.response.Error))
		}
	case x.response != nil:
		o.result, o.err = x.response.Result, nil
	case err == nil:
	case x.failure != nil:
		o.err = x.failure
	case x.status >= 400 && x.status < 500:
		o.err = refusal(describeStatus(x.status))
	case x.status >= 300:
		o.err = errors.New(describeStatus(x.status))
	}
	return o
}

func describeError(err error) string {
	text := err.Error()
	if failure, ok := errors.AsType[*jsonrpc.Error](err); ok && len(failure.Data) > 0 {
		text += "\nDetails: " + string(failure.Data)
	}
	return cut(text, maxErrorBytes)
}

func describeStatus(status int) string {
	text := fmt.Sprintf("the server answered %d %s", status, http.StatusText(status))
	switch status {
	case http.StatusUnauthorized, http.StatusForbidden:
		return text + "; check the credential in headers, or forwardAuthorization"
	case http.StatusNotFound, http.StatusMethodNotAllowed:
		return text + "; check the url, which often ends in /mcp"
	}
	return text
}
