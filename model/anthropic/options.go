package anthropic

import (
	"net/http"
	"strings"
	"time"

	"github.com/troupe/troupe/model/internal/wire"
)

const (
	makerURL      = "https://api.anthropic.com"
	tokenVariable = "ANTHROPIC_AUTH_TOKEN"
)

// An Option configures a [Model].
type Option func(*wire.Endpoint)

// WithBaseURL sets the address that /v1/messages is added to; it may end in /v1.
// The default, also for an empty address, is $ANTHROPIC_BASE_URL, else
// https://api.anthropic.com.
func WithBaseURL(address string) Option {
	return func(s *wire.Endpoint) { s.SetBaseURL(address) }
}

// WithAPIKey sets the key. The default is $ANTHROPIC_API_KEY, else
// $ANTHROPIC_AUTH_TOKEN as a bearer token, unless [WithBaseURL] changes the
// address. An empty key sends none.
func WithAPIKey(key string) Option {
	return func(s *wire.Endpoint) { s.SetKey(key) }
}

// WithHTTPClient sends requests through client. A redirect to another server is an
// error, unless its CheckRedirect allows it; the key and headers then stay behind.
func WithHTTPClient(client *http.Client) Option {
	return func(s *wire.Endpoint) { s.HTTP = client }
}

// WithHeader sets a header on every request, in place of the model's own of that
// name. An empty value removes it.
func WithHeader(name, value string) Option {
	return func(s *wire.Endpoint) { s.SetHeader(name, value) }
}

// WithIdleTimeout limits how long the server may be silent, before or during a
// reply. The default is five minutes; zero means no limit.
func WithIdleTimeout(limit time.Duration) Option {
	return func(s *wire.Endpoint) { s.IdleTimeout = limit }
}

func connect(s *wire.Endpoint) (*wire.Client, error) {
	address, err := s.Base(makerURL)
	if err != nil {
		return nil, err
	}
	address.Path = strings.TrimSuffix(strings.TrimSuffix(address.Path, "/v1/messages"), "/v1") + "/v1/messages"
	header := http.Header{"Anthropic-Version": {"2023-06-01"}}
	if s.KeySetting == tokenVariable {
		header.Set("Authorization", "Bearer "+s.Key)
	} else {
		header.Set("X-Api-Key", s.Key)
	}
	return s.Client(address, header, makerURL, "X-Api-Key", "Authorization")
}
