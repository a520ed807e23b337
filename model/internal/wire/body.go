package wire

import (
	"io"
	"net/http"
	"sync"
	"sync/atomic"
)

// A larger buffer, as for a request with files, is left to the collector.
const maxPooledBody = 8 << 20

var bodies = sync.Pool{New: func() any { return new(Body) }}

// A Body is a pooled buffer for one request. net/http may still be sending it
// when the response arrives, so it returns to the pool only when its owner and
// every reader are done.
type Body struct {
	Bytes []byte
	users atomic.Int32
}

// NewBody returns an empty body, for [Client.Post].
func NewBody() *Body {
	body := bodies.Get().(*Body)
	body.users.Store(1)
	return body
}

// Release gives up a body that will not be posted.
func (b *Body) Release() {
	if b.users.Add(-1) == 0 && cap(b.Bytes) <= maxPooledBody {
		b.Bytes = b.Bytes[:0]
		bodies.Put(b)
	}
}

func (b *Body) open() (io.ReadCloser, error) {
	b.users.Add(1)
	return &bodyReader{body: b}, nil
}

// A bodyReader has a lock because a transport may close it during a read.
type bodyReader struct {
	mu   sync.Mutex
	body *Body
	at   int
}

func (r *bodyReader) Read(p []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.body == nil {
		return 0, http.ErrBodyReadAfterClose
	}
	n := copy(p, r.body.Bytes[r.at:])
	if r.at += n; r.at == len(r.body.Bytes) {
		return n, io.EOF
	}
	return n, nil
}

func (r *bodyReader) Close() error {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.body != nil {
		r.body.Release()
		r.body = nil
	}
	return nil
}
