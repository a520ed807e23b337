package openai

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"
	"unicode"

	"github.com/troupe/troupe/internal/wire"
)

const (
	openAIHost  = "api.openai.com"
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
	wire.Config
	baseURL, key string
	api          API
}

// WithAPI chooses the protocol. The default is the one whose path the base URL
// ends in, else [Responses] for OpenAI itself and [ChatCompletions] elsewhere.
func WithAPI(api API) Option {
	return func(s *settings) { s.api = api }
}

// WithBaseURL sets the address that the API's path is added to. A query, such
// as Azure's api-version, is kept. The default, also for an empty address, is
// $OPENAI_BASE_URL, else https://api.openai.com/v1.
func WithBaseURL(address string) Option {
	return func(s *settings) {
		if address != "" && address != s.baseURL {
			s.baseURL, s.URLSetting = address, "the base URL"
		}
	}
}

// WithAPIKey sets the key. The default is $OPENAI_API_KEY, whatever the address;
// pass an empty key to send none.
func WithAPIKey(key string) Option {
	return func(s *settings) {
		if key != s.key {
			s.key, s.KeySetting = key, "the key that was set for this model"
		}
	}
}

// WithHTTPClient sends requests through client. Unless it has a CheckRedirect of
// its own, a redirect to another server is an error.
func WithHTTPClient(client *http.Client) Option {
	return func(s *settings) { s.HTTP = client }
}

// WithHeader sets a header on every request, in place of the model's own of that
// name. An empty value removes it.
func WithHeader(name, value string) Option {
	return func(s *settings) { s.Header.Set(name, strings.TrimSpace(value)) }
}

// WithIdleTimeout limits how long the server may be silent, before or during a
// reply. One that sends only keep-alives gets six times as long. The default is
// five minutes; zero means no limit.
func WithIdleTimeout(limit time.Duration) Option {
	return func(s *settings) { s.IdleTimeout = limit }
}

func configure(model string, opts []Option) (wire.Config, API, error) {
	s := settings{
		Config: wire.Config{
			Model: model, Header: http.Header{}, IdleTimeout: wire.DefaultIdleTimeout,
			KeySetting: keyVariable, URLSetting: urlVariable,
		},
		baseURL: os.Getenv(urlVariable), key: os.Getenv(keyVariable),
	}
	for _, opt := range opts {
		opt(&s)
	}
	var err error
	if s.URL, err = s.endpoint(); err == nil {
		s.Header, err = s.header()
	}
	return s.Config, s.api, err
}

// endpoint also settles the API.
func (s *settings) endpoint() (*url.URL, error) {
	address, err := url.Parse(cmp.Or(strings.TrimSpace(s.baseURL), "https://"+openAIHost+"/v1"))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		// The address is not quoted, as it may hold a password.
		return nil, fmt.Errorf("%s is not an HTTP address; write it like http://localhost:11434/v1", s.URLSetting)
	}
	address.Path = strings.TrimRight(address.Path, "/")
	for _, api := range []API{ChatCompletions, Responses} {
		if base, found := strings.CutSuffix(address.Path, string(api)); found {
			address.Path, address.RawPath = base, strings.TrimSuffix(address.RawPath, string(api))
			s.api = cmp.Or(s.api, api)
		}
	}
	s.api = cmp.Or(s.api, defaultAPI(s.Model, address.Hostname()))
	if s.api != ChatCompletions && s.api != Responses {
		return nil, fmt.Errorf("unknown API %.40q; choose openai.Responses or openai.ChatCompletions", s.api)
	}
	address.Path = cmp.Or(address.Path, "/")
	return address.JoinPath(string(s.api)), nil
}

// defaultAPI knows that OpenAI serves its audio and search models only under Chat Completions.
func defaultAPI(model, host string) API {
	if strings.HasSuffix("."+strings.ToLower(host), "."+openAIHost) && !wire.ContainsAny(model, "-audio", "-search") {
		return Responses
	}
	return ChatCompletions
}

func (s *settings) header() (http.Header, error) {
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"troupe"}}
	key, host := strings.TrimSpace(s.key), s.URL.Hostname()
	switch {
	case strings.ContainsFunc(key, unicode.IsControl):
		return nil, errors.New("the API key has a line break or control character; check " + s.KeySetting)
	case key == "":
	case wire.ContainsAny(host, ".openai.azure.", ".cognitiveservices.azure.") && !strings.HasPrefix(key, "eyJ"):
		header.Set("Api-Key", key) // Azure takes only its tokens, which are JWTs, as a bearer everywhere
	default:
		header.Set("Authorization", "Bearer "+key)
	}
	for name, values := range s.Header {
		if name == "" || strings.ContainsFunc(name, notInHeaderName) || strings.ContainsFunc(values[0], unicode.IsControl) {
			return nil, fmt.Errorf("the header %.40q has a character that HTTP forbids; correct its name or value", name)
		}
		header[name] = values
	}
	maps.DeleteFunc(header, func(_ string, values []string) bool { return values[0] == "" })
	if host == openAIHost && s.HTTP == nil && header.Get("Authorization") == "" {
		return nil, fmt.Errorf("there is no API key for %s; set %s, or %s for another server", host, keyVariable, urlVariable)
	}
	return header, nil
}

func notInHeaderName(r rune) bool {
	return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
}
