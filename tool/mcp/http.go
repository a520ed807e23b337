package mcp

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/troupe/troupe/internal/netguard"
	"github.com/troupe/troupe/tool/internal/fetch"
)

// A remote is the wire to an HTTP server, and the round tripper under the SDK.
type remote struct {
	life    context.Context
	address *url.URL
	origin  string
	header  http.Header
	client  *http.Client
	// legacy is HTTP with SSE, where every response comes on one stream.
	legacy bool
	// missed is called when a notification may have been lost.
	missed    func()
	listening sync.WaitGroup
}

func newRemote(life context.Context, config *Config, credential string, legacy bool, missed func()) (wire, error) {
	r := &remote{life: life, origin: config.origin(), header: config.header(credential), legacy: legacy, missed: missed}
	var err error
	if r.address, err = url.Parse(config.URL); err == nil {
		r.client, err = netguard.NewClient(netguard.Config{AllowHosts: []string{r.origin}})
	}
	return r, err
}

func (r *remote) Connect(ctx context.Context) (sdk.Connection, error) {
	// The SDK quotes its endpoint in errors, so it gets none of the secrets in ours.
	endpoint := r.origin + "/"
	// Our own client has followed the redirects that may be followed.
	client := &http.Client{Transport: r, CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }}
	if !r.legacy {
		return (&sdk.StreamableClientTransport{Endpoint: endpoint, HTTPClient: client, MaxRetries: 2, MaxEventSize: maxMessageBytes}).Connect(ctx)
	}
	connection, err := (&sdk.SSEClientTransport{Endpoint: r.address.String(), HTTPClient: client, MaxEventSize: maxMessageBytes}).Connect(ctx)
	if err != nil {
		return nil, err
	}
	return newTap(connection), nil
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if !r.legacy && request.Method == http.MethodGet && request.Header.Get("Last-Event-ID") == "" {
		return r.listen(request), nil
	}
	x := exchangeOf(request.Context())
	if request.Method == http.MethodDelete {
		x = nil
	}
	x.note(func() { x.status, x.failure, x.body = 0, nil, nil })
	response, err := r.send(request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { x.note(func() { x.sent = true }) },
	})))
	if err != nil {
		x.note(func() { x.failure = err })
		return nil, err
	}
	expired := request.Method == http.MethodPost && request.Header.Get("Mcp-Session-Id") != "" && isExpired(response)
	x.note(func() { x.status, x.expired = response.StatusCode, expired })

	isStream := strings.HasPrefix(response.Header.Get("Content-Type"), "text/event-stream")
	followed := x != nil && !r.legacy
	if followed || !isStream {
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	}
	if followed {
		response.Body = body{watched{io.TeeReader(response.Body, x), x}, response.Body.Close}
	}
	return response, nil
}

// send adds the settings to a request, which ends when the session does.
func (r *remote) send(request *http.Request) (*http.Response, error) {
	if !netguard.SameOrigin(request.URL, r.address) {
		return nil, errors.New("the server named an endpoint on another origin; set url to that origin")
	}
	ctx, cancel := context.WithCancel(request.Context())
	unwatch := context.AfterFunc(r.life, cancel)
	request = request.Clone(ctx)
	if !r.legacy {
		request.URL = r.address
	}
	for name, values := range r.header {
		// Accept, Content-Type and the session's id are the protocol's.
		if name == "Authorization" || request.Header.Get(name) == "" {
			request.Header[name] = slices.Clone(values)
		}
	}
	response, err := r.client.Do(request)
	if err != nil {
		unwatch()
		cancel()
		return nil, fetch.WithoutURL(err)
	}
	inner := response.Body
	response.Body = body{inner, func() error {
		defer cancel()
		unwatch()
		return inner.Close()
	}}
	return response, nil
}

// isExpired spots a session that the server has lost. The standard says 404, but
// many servers answer 400 and name the session.
func isExpired(response *http.Response) bool {
	if response.StatusCode != http.StatusBadRequest {
		return response.StatusCode == http.StatusNotFound
	}
	head, _ := io.ReadAll(io.LimitReader(response.Body, 1<<10)) // The SDK meets the error again.
	response.Body = body{io.MultiReader(bytes.NewReader(head), response.Body), response.Body.Close}
	return slices.ContainsFunc([]string{"session id", "session-id", "session not found", "server not initialized"}, func(words string) bool {
		return bytes.Contains(bytes.ToLower(head), []byte(words))
	})
}

func (r *remote) release() {
	r.listening.Wait()
	r.client.CloseIdleConnections()
}

func (r *remote) explain(cause error) error {
	if cause == nil {
		cause = errors.New("the server ended the session")
	}
	return fmt.Errorf("%s: %w", r.origin, cause)
}

type body struct {
	io.Reader
	close func() error
}

func (b body) Close() error { return b.close() }

// A watched reader notes why a response broke off.
type watched struct {
	io.Reader
	exchange *exchange
}

func (w watched) Read(p []byte) (int, error) {
	n, err := w.Reader.Read(p)
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		w.exchange.note(func() { w.exchange.failure = errTooLarge })
	}
	return n, err
}
