package openai

import (
	"cmp"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/modelfacts"
	"github.com/troupe/troupe/internal/openaienv"
	"github.com/troupe/troupe/model/internal/wire"
)

const (
	makerURL    = "https://api.openai.com"
	keyVariable = "OPENAI_API_KEY"
	urlVariable = "OPENAI_BASE_URL"
)

// An API is one of OpenAI's protocols.
type API string

// The APIs. Each is the path that is added to the base URL.
const (
	ChatCompletions API = "/chat/completions"
	Responses       API = "/responses"
)

// An Option configures a [Model].
type Option func(*settings)

type settings struct {
	wire.Endpoint
	api     API
	service modelfacts.Service
}

// WithAPI chooses the protocol, as does a base URL that ends in its path. Without
// a choice, a model starts with [Responses] at OpenAI and for Azure's GPT-5 and
// later, and with [ChatCompletions] elsewhere. It changes to the other if the
// server's refusal asks for that.
func WithAPI(api API) Option {
	return func(s *settings) { s.api = api }
}

// WithBaseURL sets the address that the API's path is added to. A query, such
// as Azure's api-version, is kept. The default, also for an empty address, is
// $OPENAI_BASE_URL, else https://api.openai.com/v1.
func WithBaseURL(address string) Option {
	return func(s *settings) { s.SetBaseURL(address) }
}

// WithService says which service is behind an address that does not show it, such as a
// proxy's: "azure", "openrouter", "deepseek", "groq", "mistral", "xai" or "ollama". The
// model then has that service's window and prices, and starts with its form of request.
func WithService(name string) Option {
	return func(s *settings) { s.service = modelfacts.Service(strings.ToLower(name)) }
}

// WithAPIKey sets the key. The default is $OPENAI_API_KEY, unless [WithBaseURL]
// changes the address. An empty key sends none. $OPENAI_ORG_ID and $OPENAI_PROJECT_ID
// go only where the default key would, and not with another key than that.
func WithAPIKey(key string) Option {
	return func(s *settings) { s.SetKey(key) }
}

// WithHTTPClient sends requests through client. A redirect to another server is an
// error, unless its CheckRedirect allows it; the key and headers then stay behind.
func WithHTTPClient(client *http.Client) Option {
	return func(s *settings) { s.HTTP = client }
}

// WithHeader sets a header on every request, in place of the model's own of that
// name. An empty value removes it.
func WithHeader(name, value string) Option {
	return func(s *settings) { s.SetHeader(name, value) }
}

// WithIdleTimeout limits how long the server may be silent, before or during a
// reply. One that sends only keep-alives gets six times as long. The default is
// five minutes; zero means no limit.
func WithIdleTimeout(limit time.Duration) Option {
	return func(s *settings) { s.IdleTimeout = limit }
}

// base returns the address without an API's path, which counts as a choice of that API.
func (s *settings) base() (*url.URL, error) {
	address, err := s.Base(makerURL + "/v1")
	if err != nil {
		return nil, err
	}
	for _, api := range []API{ChatCompletions, Responses} {
		if base, found := strings.CutSuffix(address.Path, string(api)); found {
			address.Path, address.RawPath = base, strings.TrimSuffix(address.RawPath, string(api))
			s.api = cmp.Or(s.api, api)
		}
	}
	if s.api != "" && s.api != ChatCompletions && s.api != Responses {
		return nil, fmt.Errorf("unknown API %.40q; choose openai.Responses or openai.ChatCompletions", s.api)
	}
	address.Path = cmp.Or(address.Path, "/")
	return address, nil
}

// addAccount leaves a header that the user has set or removed.
func (s *settings) addAccount(base *url.URL) {
	if s.service != "" && s.service != modelfacts.OpenAI {
		return
	}
	for name, value := range openaienv.Account(base, s.Key) {
		if s.Header[name] == nil {
			s.Header[name] = value
		}
	}
}

func (s *settings) keyHeader(host string) http.Header {
	switch {
	case s.Key == "":
		return nil
	case wire.ContainsAny(host, ".openai.azure.", ".cognitiveservices.azure.", ".services.ai.azure.") && !strings.HasPrefix(s.Key, "eyJ"):
		return http.Header{"Api-Key": {s.Key}} // Azure takes only its tokens, which are JWTs, as a bearer everywhere
	}
	return http.Header{"Authorization": {"Bearer " + s.Key}}
}
