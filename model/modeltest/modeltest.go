// Package modeltest scripts a model, so that agents can be tested with no
// network and no key.
//
//	model := modeltest.New(
//		modeltest.Call("order_status", `{"number":"P123"}`),
//		modeltest.Say("It ships today."),
//	)
//
// Like a real provider, the model refuses a request whose history is malformed.
package modeltest

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
)

// A Reply is what the model does for one request: it streams Chunks, and then
// ends, fails with Err, or (if Hang is set) waits for its context to end.
type Reply struct {
	Chunks []troupe.Chunk
	Err    error
	Hang   bool
}

// Say replies with text, a word at a time.
func Say(text string) Reply {
	var reply Reply
	for word := range strings.SplitAfterSeq(text, " ") {
		reply.Chunks = append(reply.Chunks, troupe.Chunk{Text: word})
	}
	return reply
}

// Call replies with a call. The arguments are sent as they are, valid or not.
func Call(tool, arguments string) Reply { return Reply{}.Call(tool, arguments) }

// Call returns the reply with one more call.
func (r Reply) Call(tool, arguments string) Reply {
	index := 0
	for _, chunk := range r.Chunks {
		if chunk.Call != nil {
			index = max(index, chunk.Call.Index+1)
		}
	}
	r.Chunks = append(slices.Clip(r.Chunks), troupe.Chunk{Call: &troupe.CallChunk{Index: index, Name: tool, Arguments: arguments}})
	return r
}

// A Model is a scripted [troupe.Model]. It is safe for concurrent use.
type Model struct {
	script  func(n int, request *troupe.Request) Reply
	inOrder bool

	mu       sync.Mutex
	requests []*troupe.Request
}

// New returns a model that gives these replies in order, and then fails. It neither answers
// nor records a [troupe.Request.Trial], so a refusal in the script fails its turn.
func New(replies ...Reply) *Model {
	return &Model{inOrder: true, script: func(n int, _ *troupe.Request) Reply {
		if n >= len(replies) {
			return Reply{Err: fmt.Errorf("modeltest: request %d has no reply; the script has %d", n+1, len(replies))}
		}
		return replies[n]
	}}
}

// Func returns a model that works each reply out from the request.
func Func(reply func(request *troupe.Request) Reply) *Model {
	return &Model{script: func(_ int, request *troupe.Request) Reply { return reply(request) }}
}

// Requests returns the requests so far, oldest first.
func (m *Model) Requests() []*troupe.Request {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

// Generate implements [troupe.Model].
func (m *Model) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		if m.inOrder && request.Trial {
			yield(troupe.Chunk{}, errors.New("modeltest: a script has no replies for trials"))
			return
		}
		m.mu.Lock()
		n := len(m.requests)
		m.requests = append(m.requests, request)
		m.mu.Unlock()

		reply := Reply{Err: checkHistory(request.Messages)}
		if reply.Err == nil {
			reply = m.script(n, request)
		}
		for _, chunk := range reply.Chunks {
			if ctx.Err() != nil {
				break
			}
			if !yield(chunk, nil) {
				return
			}
		}
		if reply.Hang {
			<-ctx.Done()
		}
		if err := ctx.Err(); err != nil {
			reply.Err = err
		}
		if reply.Err != nil {
			yield(troupe.Chunk{}, reply.Err)
		}
	}
}
