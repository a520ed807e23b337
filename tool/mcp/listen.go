package mcp

import (
	"context"
	"io"
	"net/http"
	"strings"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
)

// listen gives the SDK a stream of notifications that never breaks, and feeds it
// for as long as the server will. The stream is optional, yet the SDK would hang
// if a proxy held it back, and end the session if one kept closing it.
func (r *remote) listen(request *http.Request) *http.Response {
	stream, sink := io.Pipe()
	ctx, cancel := context.WithCancel(r.life)
	context.AfterFunc(ctx, func() { _ = sink.Close() })
	opened := make(chan struct{})
	answered := sync.OnceFunc(func() { close(opened) })
	r.listening.Go(func() {
		for pause := time.Second; ; pause = min(2*pause, maxBackoff) {
			began := time.Now()
			if !r.relay(request.WithContext(ctx), sink, answered) {
				return
			}
			if time.Since(began) > maxBackoff {
				pause = time.Second
			}
			r.session.stale.Store(true) // A notification may have been lost.
			select {
			case <-time.After(pause):
			case <-ctx.Done():
				return
			}
		}
	})
	select {
	case <-opened: // so that no change is missed after the first list
	case <-time.After(time.Second):
	}
	return &http.Response{
		StatusCode: http.StatusOK,
		Header:     http.Header{"Content-Type": {"text/event-stream"}},
		Body:       body{stream, func() error { cancel(); return stream.Close() }},
	}
}

// relay copies the messages of one stream, and reports whether to open another.
func (r *remote) relay(request *http.Request, sink io.Writer, answered func()) bool {
	response, err := r.send(request)
	answered()
	if err != nil {
		return true
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK || !strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream") {
		return response.StatusCode >= 500 || response.StatusCode == http.StatusConflict
	}
	_ = readBody(response.Body, func(read reading) { // However it ends, another is opened.
		if _, ok := read.Message.(*jsonrpc.Request); ok && !r.session.tookProgress(read.Message) {
			writeEvent(sink, read.Message)
		}
	}, nil, nil)
	return true
}
