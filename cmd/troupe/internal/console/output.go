package console

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/troupe/troupe/internal/printable"
)

// Output is stdout. It keeps its first error, so that a full disk fails the command.
type Output struct {
	to  io.Writer
	err error
}

func (o *Output) Write(p []byte) (int, error) {
	if o.err != nil {
		return 0, o.err
	}
	n, err := o.to.Write(p)
	o.err = err
	return n, err
}

// Err returns the first error of a write.
func (o *Output) Err() error { return o.err }

// Text writes text with its control characters made visible, and ends its last line.
func (o *Output) Text(text string) {
	fmt.Fprintln(o, strings.TrimSuffix(printable.Clean(text), "\n"))
}

// JSON writes a value on one line. It also escapes the control characters that
// JSON allows as they are, since some terminals obey them.
func (o *Output) JSON(value any) {
	var encoded bytes.Buffer
	encoder := json.NewEncoder(&encoded)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(value); err != nil {
		o.err = err
		return
	}
	line := make([]byte, 0, encoded.Len())
	for _, r := range encoded.String() {
		if r != '\n' && unicode.IsControl(r) {
			line = fmt.Appendf(line, `\u%04x`, r)
		} else {
			line = append(line, string(r)...)
		}
	}
	_, _ = o.Write(line)
}
