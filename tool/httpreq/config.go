package httpreq

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"
)

const (
	maxURLBytes          = 16 << 10
	maxRequestBytes      = 1 << 20
	maxResponseBytes     = 1_000_000 // leaves room for a notice in a tool's result
	defaultResponseBytes = 100_000
	defaultTimeout       = 30 * time.Second
)

// Config holds the utility's settings. With the zero value, a model can call
// any public address and nothing else.
type Config struct {
	// BaseAddress is where relative URLs lead. Its host and port may be private.
	// With a base that ends in /v1, "orders", "/orders" and "/v1/orders" are the same.
	// Its query, user and password go only where Headers go.
	BaseAddress string
	// Headers go with requests for BaseAddress and the paths below it, and no others.
	Headers map[string]string
	// ForwardAuthorization sends the caller's [troupe.Credential] where Headers go.
	// It replaces an Authorization header among them.
	ForwardAuthorization bool
	// Origin is the Origin header of every request.
	Origin string
	// AllowHosts may be reached even if private. Each is a name or address
	// (any port), HOST:PORT, *.DOMAIN or a CIDR network.
	AllowHosts []string
	// Timeout limits a request, with its redirects and response. Zero means 30 seconds.
	Timeout time.Duration
	// MaxResponseBytes is where a response is cut, with a notice. Zero means
	// 100,000, and the most is 1,000,000.
	MaxResponseBytes int
}

// check returns the base address, if there is one. Its errors repeat no value
// that could be a secret.
func (c Config) check() (*url.URL, error) {
	for name, value := range c.Headers {
		if !httpguts.ValidHeaderFieldName(name) {
			return nil, errors.New("headers: a name may hold only letters, digits and signs such as - and _")
		}
		if !httpguts.ValidHeaderFieldValue(strings.TrimSpace(value)) {
			return nil, fmt.Errorf("headers: remove the line break or control character from %s", name)
		}
		switch http.CanonicalHeaderKey(name) {
		case "Host", "Content-Length", "Transfer-Encoding", "Accept-Encoding", "Idempotency-Key":
			return nil, fmt.Errorf("headers: remove %s, which is set for each request", name)
		}
	}
	address := strings.TrimSpace(c.BaseAddress)
	switch {
	case !httpguts.ValidHeaderFieldValue(c.Origin):
		return nil, errors.New("origin: write it on one line, like https://example.com")
	case c.Timeout < 0:
		return nil, errors.New("timeout: it cannot be negative")
	case c.MaxResponseBytes < 0 || c.MaxResponseBytes > maxResponseBytes:
		return nil, fmt.Errorf("maxResponseBytes: give a number from 1 to %d", maxResponseBytes)
	case address == "" && (c.ForwardAuthorization || len(c.Headers) > 0):
		return nil, errors.New("baseAddress: set it, because headers and forwardAuthorization apply to no other address")
	case address == "":
		return nil, nil
	}
	base, err := url.Parse(address)
	if err != nil || !isWebAddress(base) || strings.Contains(base.Host, "*") {
		return nil, errors.New("baseAddress: write a full address, like https://api.example.com/v1")
	}
	return base.ResolveReference(base), nil
}
