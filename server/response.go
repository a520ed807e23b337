package server

import (
	"bufio"
	"encoding/json"
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	jsonType    = "application/json"
	problemType = "application/problem+json"
	streamType  = "text/event-stream"

	// writeTimeout is how long a caller may leave a write unread.
	writeTimeout = 30 * time.Second
	// keepAlive is shorter than the idle limits of common proxies.
	keepAlive = 15 * time.Second
)

// A response knows its status, and gives up on a caller who does not read.
type response struct {
	http.ResponseWriter
	status int
}

func (w *response) WriteHeader(status int) {
	if w.status == 0 {
		w.status = status
	}
	w.ResponseWriter.WriteHeader(status)
}

func (w *response) Write(data []byte) (written int, err error) {
	if w.status == 0 {
		w.status = http.StatusOK
	}
	for n := 0; written < len(data) && err == nil; written += n {
		w.allowWrite()
		n, err = w.ResponseWriter.Write(data[written:min(written+256<<10, len(data))])
	}
	return written, err
}

func (w *response) allowWrite() {
	_ = http.NewResponseController(w.ResponseWriter).SetWriteDeadline(time.Now().Add(writeTimeout)) // a test's recorder has none
}

func (w *response) FlushError() error {
	w.allowWrite()
	return http.NewResponseController(w.ResponseWriter).Flush()
}

func (w *response) Unwrap() http.ResponseWriter { return w.ResponseWriter }

// buffered is for a body that is written in many pieces. Until it fills, a failure can still have a status.
func (w *response) buffered() *bufio.Writer { return bufio.NewWriterSize(w, 32<<10) }

// json has nobody to report to if it fails.
func (w *response) json(status int, mediaType string, body any) {
	w.Header().Set("Content-Type", mediaType)
	w.WriteHeader(status)
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(body)
}

// A stream writes server-sent events. It begins with its first write, so that until
// then a failure can still have a status.
type stream struct {
	mu     sync.Mutex
	out    *response
	ping   *time.Timer
	closed bool
	err    error
}

func newStream(out *response) *stream {
	s := &stream{out: out}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ping = time.AfterFunc(keepAlive, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		if !s.closed {
			s.write([]byte(": keep-alive\n\n"))
			s.flushLocked()
			s.ping.Reset(keepAlive)
		}
	})
	return s
}

func (s *stream) write(data []byte) {
	if s.out.status == 0 {
		s.out.Header().Set("Content-Type", streamType)
		s.out.Header().Set("X-Accel-Buffering", "no")
		s.out.WriteHeader(http.StatusOK)
	}
	if s.err == nil {
		_, s.err = s.out.Write(data)
	}
}

// send takes data with no line break in it. An id of 0 is none. It reports whether
// the caller is still reading.
func (s *stream) send(id int64, data []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	frame := make([]byte, 0, min(len(data), smallInput)+40)
	if id > 0 {
		frame = append(strconv.AppendInt(append(frame, "id: "...), id, 10), '\n')
	}
	if frame = append(frame, "data: "...); len(data) > smallInput { // too long to be worth a copy
		s.write(frame)
		s.write(data)
		frame, data = nil, nil
	}
	s.write(append(append(frame, data...), "\n\n"...))
	return s.err == nil
}

// flush reports whether the caller is still reading.
func (s *stream) flush() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flushLocked()
	return s.err == nil
}

func (s *stream) flushLocked() {
	if s.write(nil); s.err == nil {
		s.err = s.out.FlushError()
	}
}

// close reports whether anything was written.
func (s *stream) close() (begun bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ping.Stop()
	s.closed = true
	return s.out.status != 0
}
