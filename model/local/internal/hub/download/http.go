package download

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"time"

	"github.com/troupe/troupe/internal/netguard"
)

const (
	listingTimeout = 30 * time.Second
	maxListing     = 32 << 20
	maxRedirects   = 10
)

// A StatusError is a server's refusal.
type StatusError struct {
	Host string
	Code int
}

func (e *StatusError) Error() string {
	return fmt.Sprintf("%s answered %d %s", e.Host, e.Code, http.StatusText(e.Code))
}

func (e *StatusError) temporary() bool {
	return e.Code >= 500 || e.Code == http.StatusTooManyRequests || e.Code == http.StatusRequestTimeout
}

// JSON decodes the document at address, and returns the response's header.
func JSON[T any](ctx context.Context, address, token string, into *T) (http.Header, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, listingTimeout, fmt.Errorf("no answer in %v", listingTimeout))
	defer cancel()
	response, err := get(ctx, nil, address, token, 0)
	if err != nil {
		return nil, err
	}
	defer func() { _ = response.Body.Close() }()
	if err := json.NewDecoder(io.LimitReader(response.Body, maxListing)).Decode(into); err != nil {
		return nil, fmt.Errorf("read %s: %w", response.Request.URL.Redacted(), err)
	}
	return response.Header, nil
}

// keepTokenOnOrigin is stricter than net/http, which trusts subdomains, other ports and plain HTTP.
func keepTokenOnOrigin(next *http.Request, via []*http.Request) error {
	if len(via) >= maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	if !netguard.SameOrigin(next.URL, via[0].URL) {
		next.Header.Del("Authorization")
	}
	return nil
}

// get asks for address from the given byte on. Only a success is returned.
func get(ctx context.Context, transport http.RoundTripper, address, token string, from int64) (*http.Response, error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return nil, err
	}
	request.Close = true // requests are few, and no connection should idle after them
	request.Header.Set("User-Agent", "troupe")
	request.Header.Set("Accept-Encoding", "identity")
	if token != "" {
		request.Header.Set("Authorization", "Bearer "+token)
	}
	if from > 0 {
		request.Header.Set("Range", fmt.Sprintf("bytes=%d-", from))
	}
	response, err := (&http.Client{Transport: transport, CheckRedirect: keepTokenOnOrigin}).Do(request)
	if failure, ok := errors.AsType[*url.Error](err); ok {
		// Its URL is left out: after a redirect, that is long and signed.
		return nil, fmt.Errorf("cannot reach %s: %w", request.URL.Host, failure.Err)
	}
	if err != nil {
		return nil, err
	}
	if response.StatusCode != http.StatusOK && response.StatusCode != http.StatusPartialContent {
		_ = response.Body.Close()
		return nil, &StatusError{request.URL.Host, response.StatusCode}
	}
	return response, nil
}
