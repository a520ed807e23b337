package httpreq

import (
	"errors"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/troupe/troupe/tool/internal/apicall"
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

func (c Config) check() (*apicall.Options, error) {
	options, err := apicall.Settings{BaseAddress: c.BaseAddress, Headers: c.Headers, Timeout: c.Timeout, MaxResponseBytes: c.MaxResponseBytes}.Check()
	switch {
	case err != nil:
		return nil, err
	case !httpguts.ValidHeaderFieldValue(c.Origin):
		return nil, errors.New("origin: write it on one line, like https://example.com")
	case options.Base == nil && (c.ForwardAuthorization || len(c.Headers) > 0):
		return nil, errors.New("baseAddress: set it, because headers and forwardAuthorization apply to no other address")
	}
	return options, nil
}
