package cli

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
)

// output is stdout. It keeps its first error, so that a full disk fails the command.
type output struct {
	to  io.Writer
	err error
}

func (o *output) Write(p []byte) (int, error) {
	if o.err != nil {
		return 0, o.err
	}
	n, err := o.to.Write(p)
	o.err = err
	return n, err
}

// text writes text from anywhere, and ends its last line.
func (o *output) text(text string) {
	fmt.Fprintln(o, strings.TrimSuffix(printable.Clean(text), "\n"))
}

// json writes a value on one line. It also escapes the control characters that
// JSON allows as they are, since some terminals obey them.
func (o *output) json(value any) {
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

// heading returns the first row of a table.
func (a *app) heading(titles ...string) []string {
	for i, title := range titles {
		titles[i] = a.outStyle.Paint(term.Bold, title)
	}
	return titles
}
