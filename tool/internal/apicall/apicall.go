// Package apicall holds what tools that call HTTP APIs have in common: their
// settings, sending a request at most once, and reading a response for a model.
//
//	options, err := apicall.Settings{BaseAddress: "https://api.example.com"}.Check()
//	...
//	ctx, cancel := fetch.Within(ctx, options.Timeout)
//	defer cancel()
//	response, err := apicall.Send(client, request.WithContext(ctx), call.Key)
//	...
//	defer response.Body.Close()
//	result, err := options.ReadResult(response)
package apicall

import (
	"cmp"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const (
	maxResponseBytes     = 1_000_000 // leaves room for a notice in a tool's result
	defaultResponseBytes = 100_000
	defaultTimeout       = 30 * time.Second
)

// Settings are as a user wrote them. Each may be left out.
type Settings struct {
	BaseAddress      string
	Headers          map[string]string
	Timeout          time.Duration
	MaxResponseBytes int
}

// Options are settings that were checked and given their defaults.
type Options struct {
	// Base is nil if there is none. It holds no secret: its query is in Query,
	// and its user and password are in Header.
	Base    *url.URL
	Query   string
	Header  http.Header
	Timeout time.Duration

	textLimit int
}

// Check returns an error that starts with the setting that is wrong, and repeats
// no value that could be a secret.
func (s Settings) Check() (*Options, error) {
	switch {
	case s.Timeout < 0:
		return nil, errors.New("timeout: it cannot be negative")
	case s.MaxResponseBytes < 0 || s.MaxResponseBytes > maxResponseBytes:
		return nil, fmt.Errorf("maxResponseBytes: give a number from 1 to %d", maxResponseBytes)
	}
	o := &Options{
		Header:    http.Header{},
		Timeout:   cmp.Or(s.Timeout, defaultTimeout),
		textLimit: cmp.Or(s.MaxResponseBytes, defaultResponseBytes),
	}
	if address := strings.TrimSpace(s.BaseAddress); address != "" {
		base, err := url.Parse(address)
		if err != nil || !fetch.IsWeb(base) || strings.Contains(base.Host, "*") {
			return nil, errors.New("baseAddress: write a full address, like https://api.example.com/v1")
		}
		secret.Address(address)
		o.Base, o.Query = fetch.Public(base.ResolveReference(base)), EscapeQuery(base.RawQuery)
		if base.User != nil {
			password, _ := base.User.Password()
			o.Header.Set("Authorization", Basic(base.User.Username(), password))
		}
	}
	for name, value := range s.Headers {
		if err := checkHeader(name, strings.TrimSpace(value)); err != nil {
			return nil, fmt.Errorf("headers: %w", err)
		}
		o.Header.Set(name, strings.TrimSpace(value))
		secret.Setting(name, value)
	}
	return o, nil
}

func checkHeader(name, value string) error {
	switch {
	case !httpguts.ValidHeaderFieldName(name):
		return errors.New("a name may hold only letters, digits and signs such as - and _")
	case !httpguts.ValidHeaderFieldValue(value):
		return fmt.Errorf("remove the line break or control character from %s", name)
	case IsAutomatic(name):
		return fmt.Errorf("remove %s, which is set for each request", name)
	}
	return nil
}

// IsAutomatic reports whether [Send] or net/http sets the header.
func IsAutomatic(header string) bool {
	switch http.CanonicalHeaderKey(header) {
	case "Host", "Content-Length", "Transfer-Encoding", "Accept-Encoding", "Idempotency-Key":
		return true
	}
	return false
}

// Basic returns an Authorization header for basic authentication.
func Basic(username, password string) string {
	return "Basic " + base64.StdEncoding.EncodeToString([]byte(username+":"+password))
}

// NewHeader returns the headers that every request starts with.
func NewHeader() http.Header {
	return http.Header{"Accept": {"application/json, */*;q=0.8"}, "User-Agent": {"troupe"}}
}

// Send sends a request. One that may change something carries key as its
// Idempotency-Key, and its error says whether it may have arrived.
func Send(client *http.Client, request *http.Request, key string) (*http.Response, error) {
	changes := changesThings(request)
	if changes {
		// Under their canonical spelling, net/http would take these headers as leave
		// to resend after a broken connection, though the server may not honour them.
		if key != "" {
			request.Header["idempotency-key"] = []string{key}
		}
		if values, ok := request.Header["X-Idempotency-Key"]; ok {
			delete(request.Header, "X-Idempotency-Key")
			request.Header["x-idempotency-key"] = values
		}
	}
	var connected atomic.Bool
	trace := &httptrace.ClientTrace{GotConn: func(httptrace.GotConnInfo) { connected.Store(true) }}
	response, err := client.Do(request.WithContext(httptrace.WithClientTrace(request.Context(), trace)))
	if err != nil && changes && connected.Load() {
		return nil, Unanswered(fmt.Errorf("%w; the %s may have taken effect", fetch.WithoutURL(err), request.Method))
	} else if err != nil {
		return nil, Harmless(fetch.WithoutURL(err))
	}
	return response, nil
}

func changesThings(request *http.Request) bool {
	for request.Response != nil { // A redirect turns a POST into a GET.
		request = request.Response.Request
	}
	return request.Method != http.MethodGet && request.Method != http.MethodHead
}

// Unanswered marks the failure of a call that may have taken effect.
func Unanswered(err error) error { return unanswered{err} }

type unanswered struct{ error }

func (e unanswered) Unwrap() []error { return []error{e.error, troupe.ErrUnknownOutcome} }

// Harmless marks the failure of a call that changed nothing, even if it is a timeout.
func Harmless(err error) error { return harmless{err} }

type harmless struct{ error }

func (e harmless) Unwrap() error { return e.error }
func (harmless) Timeout() bool   { return false }
