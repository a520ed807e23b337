package mcp

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe/internal/sse"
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
	body    []byte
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

// Write keeps a response's body as the SDK reads it.
func (x *exchange) Write(p []byte) (int, error) {
	x.note(func() { x.body = append(x.body, p...) })
	return len(p), nil
}

// An outcome has a result or an error, unless the SDK answered from its cache.
type outcome struct {
	result json.RawMessage
	err    error
	status int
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
	o := outcome{err: err, status: x.status, unseen: !x.sent || x.expired}
	response := x.response
	if response == nil {
		response = responseIn(x.body)
	}
	switch {
	case x.expired:
		o.err = errors.New("the server has forgotten the session")
	case response != nil && response.Error != nil:
		o.err = refusal(cut(response.Error.Error(), 4000))
	case response != nil:
		o.result, o.err = response.Result, nil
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

// responseIn finds the response in a body of JSON or of events.
func responseIn(body []byte) *jsonrpc.Response {
	decode := func(data []byte) *jsonrpc.Response {
		message, _ := jsonrpc.DecodeMessage(data)
		response, _ := message.(*jsonrpc.Response)
		return response
	}
	if bytes.HasPrefix(bytes.TrimSpace(body), []byte("{")) {
		return decode(body)
	}
	for events := sse.NewReader(bytes.NewReader(body)); ; {
		event, err := events.Next()
		if err != nil {
			return nil
		}
		if response := decode(event.Data); response != nil {
			return response
		}
	}
}

// A tap hands responses to their exchanges where all of them share one stream.
type tap struct {
	sdk.Connection
	mu      sync.Mutex
	waiting map[jsonrpc.ID]*exchange
}

func newTap(c sdk.Connection) *tap {
	return &tap{Connection: c, waiting: map[jsonrpc.ID]*exchange{}}
}

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	if request, ok := message.(*jsonrpc.Request); ok && request.IsCall() {
		if x := exchangeOf(ctx); x != nil {
			x.note(func() { x.response = nil })
			t.mu.Lock()
			t.waiting[request.ID] = x
			t.mu.Unlock()
			context.AfterFunc(ctx, func() { t.take(request.ID) })
		}
	}
	return t.Connection.Write(ctx, message)
}

func (t *tap) Read(ctx context.Context) (jsonrpc.Message, error) {
	message, err := t.Connection.Read(ctx)
	if response, ok := message.(*jsonrpc.Response); ok {
		x := t.take(response.ID)
		x.note(func() { x.response = response })
	}
	return message, err
}

func (t *tap) take(id jsonrpc.ID) *exchange {
	t.mu.Lock()
	defer t.mu.Unlock()
	x := t.waiting[id]
	delete(t.waiting, id)
	return x
}
