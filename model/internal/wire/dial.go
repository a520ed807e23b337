package wire

import (
	"context"
	"io"
	"net"
	"sync"
	"time"
)

type copyBuffer [128 << 10]byte

var copyBuffers = sync.Pool{New: func() any { return new(copyBuffer) }}

// A conn sends bodies through a pooled buffer. Without TLS, net/http would
// allocate one for each request, and write a long history in many small pieces.
type conn struct{ net.Conn }

func dial(ctx context.Context, network, address string) (net.Conn, error) {
	c, err := (&net.Dialer{Timeout: 10 * time.Second}).DialContext(ctx, network, address)
	if err != nil {
		return nil, err
	}
	return &conn{c}, nil
}

func (c *conn) ReadFrom(body io.Reader) (int64, error) {
	buffer := copyBuffers.Get().(*copyBuffer)
	defer copyBuffers.Put(buffer)
	return io.CopyBuffer((*onlyWriter)(c), body, buffer[:])
}

// onlyWriter has no ReadFrom, to which a copy would hand itself back.
type onlyWriter conn
