package wire

import (
	"bytes"
	"cmp"
	"io"
	"net/http"
	"strings"

	"github.com/troupe/troupe/model/internal/rawjson"
)

// HeedRetryInfo makes a new client follow the advice on retries that Google's
// APIs put in the body of a refusal, as if it had come in headers.
func (c *Client) HeedRetryInfo() {
	c.http.Transport = retryInfo{cmp.Or(c.http.Transport, http.DefaultTransport)}
}

type retryInfo struct{ next http.RoundTripper }

func (t retryInfo) RoundTrip(request *http.Request) (*http.Response, error) {
	response, err := t.next.RoundTrip(request)
	if err != nil || response.StatusCode != http.StatusTooManyRequests && response.StatusCode != http.StatusServiceUnavailable {
		return response, err
	}
	body, _ := io.ReadAll(io.LimitReader(response.Body, maxErrorBody)) // the status says enough without it
	response.Body.Close()
	response.Body = io.NopCloser(bytes.NewReader(body))
	advice := http.Header{}
	var s rawjson.Scanner
	s.Reset(body)
	readRetryInfo(&s, advice)
	for name, values := range response.Header {
		advice[name] = values
	}
	response.Header = advice
	return response, nil
}

func readRetryInfo(s *rawjson.Scanner, advice http.Header) {
	enter := s.Object
	if s.Peek() == '[' {
		enter = s.Array
	}
	for items := enter(); s.Next(&items); {
		switch string(items.Key) {
		case "retryDelay":
			advice.Set("Retry-After", strings.TrimSuffix(string(s.Text()), "s"))
		case "quotaId", "quota_limit":
			// A day's quota comes with a delay of seconds, after which it is still used up.
			if bytes.Contains(s.Text(), []byte("PerDay")) {
				advice.Set("X-Should-Retry", "false")
			}
		default:
			readRetryInfo(s, advice)
		}
	}
}
