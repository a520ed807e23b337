package gemini

import (
	"net/http"
	"regexp"
	"strings"
	"time"

	"github.com/troupe/troupe/model/internal/wire"
)

const (
	makerURL       = "https://generativelanguage.googleapis.com"
	generateMethod = "streamGenerateContent"
	embedMethod    = "batchEmbedContents"
)

// An Option configures a [Model].
type Option func(*wire.Endpoint)

// WithBaseURL sets the address that /models/NAME is added to, after /v1beta
// unless it names a version. The default, also for an empty address, is
// $GOOGLE_GEMINI_BASE_URL, else https://generativelanguage.googleapis.com.
func WithBaseURL(address string) Option {
	return func(s *wire.Endpoint) { s.SetBaseURL(address) }
}

// WithAPIKey sets the key. The default is $GOOGLE_API_KEY, else $GEMINI_API_KEY,
// unless [WithBaseURL] changes the address. An empty key sends none.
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

func resourceName(model string) string {
	if strings.HasPrefix(model, "models/") || strings.HasPrefix(model, "tunedModels/") {
		return model
	}
	return "models/" + model
}

func connect(model, method string, opts []Option) (*wire.Client, error) {
	s := wire.NewEndpoint(model, "GOOGLE_GEMINI_BASE_URL", "GOOGLE_API_KEY", "GEMINI_API_KEY")
	for _, opt := range opts {
		opt(&s)
	}
	address, err := s.Base(makerURL)
	if err != nil {
		return nil, err
	}
	if versioned, _ := regexp.MatchString(`/v\d+((alpha|beta)\d*)?(/|$)`, address.Path); !versioned {
		address.Path += "/v1beta"
	}
	address.Path += "/" + resourceName(model) + ":" + method
	if method == generateMethod {
		query := address.Query()
		query.Set("alt", "sse")
		address.RawQuery = query.Encode()
	}

	client, err := s.Client(address, http.Header{"X-Goog-Api-Key": {s.Key}}, makerURL, "X-Goog-Api-Key", "Authorization")
	if err == nil {
		client.HeedRetryInfo()
	}
	return client, err
}
