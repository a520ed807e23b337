// Package fetch downloads files and calls JSON services, with a limit on size
// and with errors that can be shown to a model.
//
//	file, err := fetch.Get(ctx, guarded, "https://example.com/a.png", "image/*", 20<<20)
//
// The caller's context limits the time.
package fetch

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// A File is the body of a successful response.
type File struct {
	// URL is where the redirects ended.
	URL         *url.URL
	ContentType string
	Data        []byte
	// Cut says that there was more than the limit.
	Cut bool
}

// Within returns a context that ends after limit, with a cause that says so.
func Within(ctx context.Context, limit time.Duration) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, limit, fmt.Errorf("no complete response within %s", limit))
}

// Get downloads up to limit bytes, counted after decompression.
func Get(ctx context.Context, client *http.Client, address, accept string, limit int) (*File, error) {
	if err := CheckLength(address); err != nil {
		return nil, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil || !IsWeb(request.URL) {
		return nil, fmt.Errorf("%.200q is not a full address that starts with https:// or http://", address)
	}
	request.URL.RawQuery = escapeBlanks(request.URL.RawQuery)
	request.Header.Set("Accept", accept)
	response, err := do(client, request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	if response.StatusCode/100 != 2 {
		return nil, &StatusError{Status: response.StatusCode}
	}
	return read(response, limit)
}

func do(client *http.Client, request *http.Request) (*http.Response, error) {
	request.Header.Set("User-Agent", "troupe")
	response, err := client.Do(request)
	return response, WithoutURL(err)
}

func read(response *http.Response, limit int) (*File, error) {
	data, err := io.ReadAll(io.LimitReader(response.Body, int64(limit)+1))
	if err != nil {
		return nil, fmt.Errorf("the response broke off: %w", err)
	}
	return &File{
		URL: response.Request.URL, ContentType: response.Header.Get("Content-Type"),
		Data: data[:min(len(data), limit)], Cut: len(data) > limit,
	}, nil
}

// escapeBlanks escapes the spaces and non-ASCII text that net/http would send as they are.
func escapeBlanks(query string) string {
	var out []byte
	for _, c := range []byte(query) {
		if c > ' ' && c <= '~' {
			out = append(out, c)
		} else {
			out = fmt.Appendf(out, "%%%02X", c)
		}
	}
	return string(out)
}

// Line returns text as one line of valid UTF-8, cut after about limit bytes.
func Line(text string, limit int) string {
	text = strings.Join(strings.Fields(text), " ")
	if len(text) > limit {
		text = text[:limit] + "…"
	}
	return strings.ToValidUTF8(text, "")
}
