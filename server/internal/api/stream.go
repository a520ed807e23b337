package api

import (
	"net/http"
	"strconv"
	"sync"
	"time"
)

const (
	// keepAlive is shorter than the idle limits of common proxies.
	keepAlive = 15 * time.Second
	// maxCopied is the most data that is copied to send a frame in one write.
	maxCopied = 32 << 10
)

// A Stream writes server-sent events. It begins with its first write, so that until
// then a failure can still have a status.
type Stream struct {
	mu     sync.Mutex
	out    *Response
	ping   *time.Timer
	closed bool
	err    error
}

// NewStream returns a stream, which must be closed.
func NewStream(out *Response) *Stream {
	s := &Stream{out: out}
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

func (s *Stream) write(data []byte) {
	if s.out.Status == 0 {
		s.out.Header().Set("Content-Type", EventStream)
		s.out.Header().Set("X-Accel-Buffering", "no")
		s.out.WriteHeader(http.StatusOK)
	}
	if s.err == nil {
		_, s.err = s.out.Write(data)
	}
}

// Send takes data with no line break in it. An id of 0 is none. It reports whether
// the caller is still reading.
func (s *Stream) Send(id int64, data []byte) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	frame := make([]byte, 0, min(len(data), maxCopied)+40)
	if id > 0 {
		frame = append(strconv.AppendInt(append(frame, "id: "...), id, 10), '\n')
	}
	if frame = append(frame, "data: "...); len(data) > maxCopied { // too long to be worth a copy
		s.write(frame)
		s.write(data)
		frame, data = nil, nil
	}
	s.write(append(append(frame, data...), "\n\n"...))
	return s.err == nil
}

// Flush reports whether the caller is still reading.
func (s *Stream) Flush() bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.flushLocked()
	return s.err == nil
}

func (s *Stream) flushLocked() {
	if s.write(nil); s.err == nil {
		s.err = s.out.FlushError()
	}
}

// Close reports whether anything was written.
func (s *Stream) Close() (begun bool) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ping.Stop()
	s.closed = true
	return s.out.Status != 0
}
