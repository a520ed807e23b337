package conformance

import (
	"io"
	"net/http"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/jsonx"
)

// Canned answers every request with the same response, and opens no connection.
// It is for what a [Wire] would not write, for fuzzing and for benchmarks.
type Canned struct {
	// Status is 200 if it is 0.
	Status int
	Body   string
	// Last is the last request, without its body.
	Last *http.Request
}

// Client returns a client that reaches only c.
func (c *Canned) Client() *http.Client { return &http.Client{Transport: c} }

// RoundTrip implements [http.RoundTripper].
func (c *Canned) RoundTrip(request *http.Request) (*http.Response, error) {
	c.Last = request
	return &http.Response{
		StatusCode: max(c.Status, http.StatusOK), Header: http.Header{}, Body: io.NopCloser(strings.NewReader(c.Body)),
	}, request.Body.Close()
}

// Refuse returns a step that refuses a request as invalid.
func Refuse(message string) Reply { return Reply{Refusal: &Refusal{Kind: Invalid, Detail: message}} }

// Member returns a part of the body as JSON, or null.
func (r *Request) Member(path ...string) string {
	value, _ := jsonx.Parse(r.Body)
	for _, name := range path {
		value = value.Get(name)
	}
	return value.String()
}

// Contains reports each of the parts that text lacks.
func Contains(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(text, part) {
			t.Errorf("%s\nlacks %s", text, part)
		}
	}
}
