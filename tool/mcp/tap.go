package mcp

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// A writer is the half of a connection that sends.
type writer interface {
	Write(context.Context, jsonrpc.Message) error
	Close() error
}

// A tap is a connection on which all responses share one stream. It finds the request that
// each is for, also if the id is wrong, and hands the response to that request's exchange.
type tap struct {
	writer
	session  *session
	incoming chan jsonrpc.Message
	life     context.Context
	end      context.CancelCauseFunc

	mu      sync.Mutex
	waiting map[jsonrpc.ID]*exchange
	newest  int64
	// held has the doubtful responses, which count unless a better one follows them.
	held map[*jsonrpc.Response]*time.Timer
	// strays are answers that name no request. Each waits until its request is the only one left.
	strays []*jsonrpc.Response
	// notified counts the notifications since the last answer. Some servers answer them, without an id.
	notified int
	// abandoned says that a stray may be the late answer to another caller.
	abandoned bool
}

var _ sdk.Connection = (*tap)(nil)

func newTap(s *session) *tap {
	t := &tap{session: s, incoming: make(chan jsonrpc.Message), waiting: map[jsonrpc.ID]*exchange{}, held: map[*jsonrpc.Response]*time.Timer{}}
	t.life, t.end = context.WithCancelCause(context.Background())
	return t
}

func (t *tap) SessionID() string { return "" }

func (t *tap) Close() error {
	t.end(io.EOF)
	return t.writer.Close()
}

func (t *tap) Write(ctx context.Context, message jsonrpc.Message) error {
	if request, ok := message.(*jsonrpc.Request); ok {
		t.expect(ctx, request)
	}
	return t.writer.Write(ctx, message)
}

func (t *tap) expect(ctx context.Context, request *jsonrpc.Request) {
	t.mu.Lock()
	defer t.mu.Unlock()
	if !request.IsCall() {
		t.notified++
		return
	}
	t.newest = max(t.newest, numberOf(request.ID))
	if x := exchangeOf(ctx); x != nil && request.Method != methodListen {
		x.note(func() { x.response = nil })
		t.waiting[request.ID] = x
		context.AfterFunc(ctx, func() {
			t.mu.Lock()
			defer t.mu.Unlock()
			if t.waiting[request.ID] != nil {
				delete(t.waiting, request.ID)
				t.abandoned, t.strays = true, nil
			}
		})
	}
}

func numberOf(id jsonrpc.ID) int64 {
	number, _ := id.Raw().(int64)
	return number
}

func (t *tap) Read(context.Context) (jsonrpc.Message, error) {
	select {
	case message := <-t.incoming:
		return message, nil
	case <-t.life.Done():
		return nil, context.Cause(t.life)
	}
}

func (t *tap) deliver(message jsonrpc.Message) {
	select {
	case t.incoming <- message:
	case <-t.life.Done():
	}
}

// take gets all that the server sends, in order.
func (t *tap) take(r reading) {
	response, ok := r.Message.(*jsonrpc.Response)
	if !ok {
		if !t.session.tookProgress(r.Message) {
			t.deliver(r.Message)
		}
		return
	}
	t.mu.Lock()
	number := numberOf(response.ID)
	stray := number < 1 || number > t.newest
	failure, _ := errors.AsType[*jsonrpc.Error](response.Error)
	switch {
	case !stray && !r.doubtful:
		t.mu.Unlock()
		t.settle(response, nil)
		return
	case r.doubtful && stray && response.ID.IsValid(), len(t.held) >= maxHeld:
	case stray && !r.doubtful && t.notified > 0 && (failure == nil || failure.Code != jsonrpc.CodeParseError):
		t.notified--
	default:
		if stray {
			response.ID = jsonrpc.ID{}
		}
		suspects := slices.Collect(maps.Keys(t.waiting))
		t.held[response] = time.AfterFunc(doubtGrace, func() { t.settle(response, suspects) })
	}
	t.mu.Unlock()
}

// settle passes on a response. A stray counts if one of the suspects, which waited when it came, still waits.
func (t *tap) settle(response *jsonrpc.Response, suspects []jsonrpc.ID) {
	t.mu.Lock()
	delete(t.held, response)
	var answers []*jsonrpc.Response
	if response.ID.IsValid() {
		answers, t.notified = append(answers, response), 0
		t.answer(response)
	} else if slices.ContainsFunc(suspects, func(id jsonrpc.ID) bool { return t.waiting[id] != nil }) {
		t.strays = append(t.strays, response)
	}
	if len(t.strays) >= len(t.waiting) {
		sure := len(t.strays) == 1 && !t.abandoned
		for i, id := range slices.Collect(maps.Keys(t.waiting)) {
			answers = append(answers, &jsonrpc.Response{ID: id, Error: strayError(t.strays[i], sure)})
			t.answer(answers[len(answers)-1])
		}
		t.strays = nil
	}
	t.mu.Unlock()
	for _, answer := range answers {
		t.deliver(answer)
	}
}

func (t *tap) answer(response *jsonrpc.Response) {
	x := t.waiting[response.ID]
	delete(t.waiting, response.ID)
	x.note(func() { x.response = response })
}

// strayError quotes a stray only if it cannot hold what is meant for another caller.
func strayError(stray *jsonrpc.Response, sure bool) error {
	const why = "the server's answer does not say which request it is for"
	failure, _ := errors.AsType[*jsonrpc.Error](stray.Error)
	switch {
	case sure && stray.Error != nil:
		return stray.Error
	case sure:
		return badAnswer{why, string(stray.Result)}
	case failure != nil && (failure.Code == jsonrpc.CodeParseError || failure.Code == jsonrpc.CodeInvalidRequest):
		return badAnswer{why, failure.Message}
	}
	return badAnswer{why: why}
}

// finish ends the connection, once the server's last words have been passed on.
func (t *tap) finish(cause error) {
	t.mu.Lock()
	held, suspects := maps.Clone(t.held), slices.Collect(maps.Keys(t.waiting))
	t.mu.Unlock()
	for response, timer := range held {
		// The cause says more than half of an answer does.
		if _, broken := errors.AsType[badAnswer](response.Error); timer.Stop() && !broken {
			t.settle(response, suspects)
		}
	}
	t.end(cause)
}
