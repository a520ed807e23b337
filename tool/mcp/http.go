package mcp

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"slices"
	"strings"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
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
	legacy    bool
	tap       *tap // if it is legacy
	session   *session
	listening sync.WaitGroup
}

func newRemote(life context.Context, config *Config, credential string, legacy bool, s *session) (wire, error) {
	r := &remote{life: life, origin: config.origin(), header: config.header(credential), legacy: legacy, session: s}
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
	r.tap = newTap(r.session)
	connection, err := (&sdk.SSEClientTransport{Endpoint: r.address.String(), HTTPClient: client, MaxEventSize: maxMessageBytes}).Connect(ctx)
	if err != nil {
		r.tap.end(err)
		return nil, err
	}
	r.tap.writer = connection
	return r.tap, nil
}

func (r *remote) RoundTrip(request *http.Request) (*http.Response, error) {
	if !r.legacy && request.Method == http.MethodGet && request.Header.Get("Last-Event-ID") == "" {
		return r.listen(request), nil
	}
	x, sent := exchangeOf(request.Context()), headOf(request)
	if request.Method == http.MethodDelete || sent.Method == methodListen {
		x = nil
	}
	id := numericID(string(sent.ID))
	x.note(func() {
		if x.status, x.failure, x.said = 0, nil, ""; request.Method == http.MethodGet {
			id = x.id // The answer's stream is being resumed.
		} else if sent.Method != "" && id.IsValid() {
			x.id, x.response = id, nil
		}
	})
	response, err := r.send(request.WithContext(httptrace.WithClientTrace(request.Context(), &httptrace.ClientTrace{
		GotConn: func(httptrace.GotConnInfo) { x.note(func() { x.sent = true }) },
	})))
	if err != nil {
		x.note(func() { x.failure = err })
		return nil, err
	}
	x.note(func() { x.status, x.expired = response.StatusCode, false })
	switch {
	case response.StatusCode >= 300:
		noteError(request, sent, response, x)
	case r.legacy && request.Method == http.MethodGet:
		asEvents(response, func(source io.ReadCloser, sink io.Writer) {
			err := readBody(source, r.tap.take, nil, func(event string) {
				if strings.Contains(event, "endpoint") {
					_, _ = io.WriteString(sink, event)
				}
			})
			r.tap.finish(cmp.Or(err, io.EOF))
		})
	case !r.legacy && id.IsValid() && (sent.Method != "" || request.Method == http.MethodGet):
		asEvents(response, func(source io.ReadCloser, sink io.Writer) {
			r.relayAnswer(source, sink, id, x, request.Method == http.MethodGet)
		})
	default:
		response.Body = http.MaxBytesReader(nil, response.Body, maxMessageBytes)
	}
	return response, nil
}

// A head is the part of a message that says what it is.
type head struct {
	ID     json.RawMessage
	Method string
}

func headOf(request *http.Request) (h head) {
	if request.GetBody != nil {
		if sent, err := request.GetBody(); err == nil {
			_ = json.NewDecoder(sent).Decode(&h) // The SDK wrote it.
		}
	}
	return h
}

// noteError keeps what the body of an HTTP error says.
func noteError(request *http.Request, sent head, response *http.Response, x *exchange) {
	text, _ := io.ReadAll(io.LimitReader(response.Body, maxConfigBytes)) // The status says the most.
	expired := request.Method == http.MethodPost && request.Header.Get("Mcp-Session-Id") != "" && isExpired(response.StatusCode, text)
	id := numericID(string(sent.ID))
	x.note(func() { x.expired, x.said = expired, string(text) })
	_ = readBody(bytes.NewReader(text), func(read reading) { // It is too short to fail.
		if answer, ok := read.Message.(*jsonrpc.Response); ok && !read.doubtful && id.IsValid() && answer.ID == id {
			x.note(func() { x.response, x.said = answer, "" })
		}
	}, nil, nil)
	if sent.Method == "tools/call" && !expired {
		// After any other body, the SDK would end the session, and with it the other calls.
		text, _ = jsonrpc.EncodeMessage(&jsonrpc.Response{ID: id, Error: errors.New(response.Status)})
	}
	response.Body = body{bytes.NewReader(text), response.Body.Close}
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
func isExpired(status int, text []byte) bool {
	if status != http.StatusBadRequest {
		return status == http.StatusNotFound
	}
	head := text[:min(len(text), 1<<10)]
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
