// Package wire is the HTTP client that the model providers share. It posts a request,
// reads the events of the reply with an idle timeout, and turns failures into clear errors.
//
//	body := wire.NewBody()
//	body.Bytes = encode(body.Bytes, request)
//	stream, err := client.Post(ctx, body)
//	if err != nil {
//		return err // a *troupe.ModelError, or the cause of ctx
//	}
//	defer stream.Close()
//	event, err := stream.Next()
package wire

import (
	"context"
	"io"
	"maps"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/troupe/troupe/internal/netguard"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/model/internal/sse"
)

// DefaultIdleTimeout leaves time for a model that thinks, or reads a long
// prompt on a CPU, in silence.
const DefaultIdleTimeout = 5 * time.Minute

const (
	maxErrorBody       = 64 << 10
	maxDeadConnections = 4
)

// A Config says where and how a [Client] posts.
type Config struct {
	// Model is named in errors.
	Model  string
	URL    *url.URL
	Header http.Header
	// HTTP is nil for a client whose connections all models share.
	HTTP *http.Client
	// IdleTimeout limits each silence of the server. Zero means no limit.
	IdleTimeout time.Duration
	// KeySetting and URLSetting name what a user must change, such as "OPENAI_API_KEY".
	KeySetting, URLSetting string
}

// A Client posts to one endpoint for one model. It is safe for concurrent use.
type Client struct {
	config   Config
	http     http.Client
	template *http.Request
	secrets  []string
	// reached tells a server that went away from an address that was never right.
	reached atomic.Bool
}

var sharedTransport = sync.OnceValue(func() *http.Transport {
	return &http.Transport{
		Proxy:               http.ProxyFromEnvironment,
		DialContext:         dial,
		TLSHandshakeTimeout: 10 * time.Second,
		ForceAttemptHTTP2:   true,
		HTTP2:               &http.HTTP2Config{SendPingTimeout: time.Minute},
		MaxIdleConnsPerHost: 1024,
		IdleConnTimeout:     90 * time.Second,
		WriteBufferSize:     1 << 10, // for headers: a body goes past it
		// A decompressor costs each stream 40 KB, and proxies hold chunks back to fill it.
		DisableCompression: true,
	}
})

// NewClient returns a client. It keeps config's URL and header.
func NewClient(config Config) *Client {
	c := &Client{config: config, secrets: secretsOf(config)}
	secret.Add(c.secrets...)
	if config.HTTP != nil {
		c.http = *config.HTTP
	} else {
		c.http.Transport = sharedTransport()
	}
	if allow := c.http.CheckRedirect; allow == nil {
		c.http.CheckRedirect = stayOnOrigin
	} else {
		c.http.CheckRedirect = func(next *http.Request, via []*http.Request) error {
			if !netguard.SameOrigin(next.URL, via[0].URL) {
				// net/http would pass on any key that is not in Authorization.
				maps.DeleteFunc(next.Header, func(name string, _ []string) bool { return name != "Content-Type" && name != "User-Agent" })
			}
			return allow(next, via)
		}
	}
	c.template = &http.Request{
		Method: http.MethodPost, URL: config.URL, Header: config.Header, Host: config.Header.Get("Host"),
		Proto: "HTTP/1.1", ProtoMajor: 1, ProtoMinor: 1,
	}
	return c
}

// stayOnOrigin keeps keys and conversations from a server that nobody configured.
func stayOnOrigin(next *http.Request, via []*http.Request) error {
	if len(via) > 5 || next.Method != http.MethodPost || !netguard.SameOrigin(next.URL, via[0].URL) {
		return http.ErrUseLastResponse
	}
	return nil
}

// Post sends body and releases it. A status other than 2xx is an error that
// wraps a [*Fault].
func (c *Client) Post(ctx context.Context, body *Body) (*Stream, error) {
	defer body.Release()
	s := &Stream{client: c, parent: ctx, idle: c.config.IdleTimeout}
	s.ctx, s.cancel = context.WithCancelCause(ctx)
	s.watch()
	response, err := c.send(s.ctx, body) //nolint:bodyclose // Stream.Close does
	s.unwatch()
	if err != nil {
		defer s.cancel(nil)
		return nil, s.failure(err)
	}
	c.reached.Store(true)
	s.Header, s.body = response.Header, response.Body
	if response.StatusCode/100 != 2 {
		defer s.Close()
		s.Hurry(5 * time.Second)
		text, _ := io.ReadAll(io.LimitReader((*watched)(s), maxErrorBody)) // the status says enough without it
		return nil, c.refusal(parseFault(response.StatusCode, text), response.Header)
	}
	s.events = readers.Get().(*sse.Reader)
	s.events.Reset((*watched)(s))
	return s, nil
}

// send tries again if a connection from the pool turns out to be dead. llama.cpp
// closes one after each stream without saying so, and net/http repeats no POST.
func (c *Client) send(ctx context.Context, body *Body) (*http.Response, error) {
	var reused atomic.Bool
	ctx = httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GotConn: func(connection httptrace.GotConnInfo) { reused.Store(connection.Reused) },
	})
	for dead := 0; ; dead++ {
		request := c.template.WithContext(ctx)
		if c.config.HTTP != nil {
			request.Header = request.Header.Clone() // a user's transport or cookie jar may write to it
		}
		request.ContentLength, request.GetBody = int64(len(body.Bytes)), body.open
		request.Body, _ = body.open()
		response, err := c.http.Do(request)
		if err == nil || !reused.Swap(false) || ctx.Err() != nil || os.IsTimeout(err) || dead == maxDeadConnections {
			return response, err
		}
	}
}
