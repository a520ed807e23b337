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
	// Pace, if set, wraps the body's reader.
	Pace func(io.Reader) io.Reader
	// Last is the last request, without its body.
	Last *http.Request
}

// Client returns a client that reaches only c.
func (c *Canned) Client() *http.Client { return &http.Client{Transport: c} }

// RoundTrip implements [http.RoundTripper].
func (c *Canned) RoundTrip(request *http.Request) (*http.Response, error) {
	c.Last = request
	var body io.Reader = strings.NewReader(c.Body)
	if c.Pace != nil {
		body = c.Pace(body)
	}
	return &http.Response{StatusCode: max(c.Status, http.StatusOK), Header: http.Header{}, Body: io.NopCloser(body)}, request.Body.Close()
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

// A Sequence answers each request with the next of its bodies, and then repeats
// the last. It opens no connection.
type Sequence struct {
	Bodies []string
	// Requests are the bodies that it was sent.
	Requests []string
}

// Client returns a client that reaches only s.
func (s *Sequence) Client() *http.Client { return &http.Client{Transport: s} }

// RoundTrip implements [http.RoundTripper].
func (s *Sequence) RoundTrip(request *http.Request) (*http.Response, error) {
	body, _ := io.ReadAll(request.Body) // it is in memory
	s.Requests = append(s.Requests, string(body))
	return (&Canned{Body: s.Bodies[min(len(s.Requests), len(s.Bodies))-1]}).RoundTrip(request)
}
