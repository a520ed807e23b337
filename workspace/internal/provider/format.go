package provider

import (
	"context"
	"fmt"
	"iter"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/toolcall"
)

// nativeFormat leaves calls to the server.
const nativeFormat = "native"

// Formats lists the values of toolFormat.
func Formats() []string { return append([]string{nativeFormat}, toolcall.IDs()...) }

// ParseFormat checks a value of toolFormat. A blank one gives "", which is no choice.
func ParseFormat(text string) (string, error) {
	id := strings.ToLower(strings.TrimSpace(text))
	if _, err := toolcall.Lookup(id); err == nil || id == "" || id == nativeFormat {
		return id, nil
	}
	hint := suggest.Hint(id, Formats())
	if hint == "" {
		hint = "; choose from " + strings.Join(Formats(), ", ")
	}
	return "", fmt.Errorf("unknown tool format %.80q%s", text, hint)
}

// A formatted model calls tools in a text format that its user chose.
type formatted struct {
	troupe.Model
	format toolcall.Format
}

func (m *formatted) Unwrap() troupe.Model { return m.Model }

// Preview returns a request as the format rewrites it.
func (m *formatted) Preview(ctx context.Context, request *troupe.Request) *troupe.Request {
	listener := troupe.ModelFunc(func(_ context.Context, sent *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		request = sent
		return func(func(troupe.Chunk, error) bool) {}
	})
	_, _ = troupe.Collect(toolcall.Wrap(listener, m.format).Generate(ctx, request)) // there is no reply
	return request
}
