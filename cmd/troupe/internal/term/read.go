package term

import (
	"bufio"
	"context"
	"io"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Await returns what read returns, or the cause of ctx if that ends first. A read
// of stdin cannot be cancelled, so it is then left to end with the process.
func Await(ctx context.Context, read func() (string, error)) (string, error) {
	var text string
	done := make(chan error, 1)
	go func() {
		var err error
		text, err = read()
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return "", context.Cause(ctx)
	}
}

// Decode reads text as UTF-8, or as its byte order mark says.
func Decode(in io.Reader) io.Reader { return &decoder{source: in} }

// decoder looks at one byte before it chooses, since a transformer would wait for
// three, and hang on a short first line.
type decoder struct{ source, text io.Reader }

func (d *decoder) Read(p []byte) (int, error) {
	if d.text == nil {
		buffered := bufio.NewReader(d.source)
		first, err := buffered.Peek(1)
		if err != nil {
			return 0, err
		}
		d.text = buffered
		if first[0] >= 0xEF {
			d.text = transform.NewReader(buffered, unicode.BOMOverride(transform.Nop))
		}
	}
	return d.text.Read(p)
}
