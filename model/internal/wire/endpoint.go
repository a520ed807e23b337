package wire

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"net/url"
	"os"
	"strings"
	"unicode"

	"github.com/troupe/troupe/internal/netguard"
)

// An Endpoint gathers the options that every provider has.
type Endpoint struct {
	Config
	BaseURL, Key string

	// environmentURL is the address that the environment's key is for; empty means the maker's.
	environmentURL string
	keyGiven       bool
}

// NewEndpoint starts from the environment. The first key variable that is set counts.
func NewEndpoint(model, urlVariable string, keyVariables ...string) Endpoint {
	e := Endpoint{BaseURL: os.Getenv(urlVariable), Config: Config{
		Model: model, Header: http.Header{}, IdleTimeout: DefaultIdleTimeout,
		URLSetting: urlVariable, KeySetting: strings.Join(keyVariables, " or "),
	}}
	e.environmentURL = strings.TrimSpace(e.BaseURL)
	for _, variable := range keyVariables {
		if e.Key = strings.TrimSpace(os.Getenv(variable)); e.Key != "" {
			e.KeySetting = variable
			break
		}
	}
	return e
}

// SetBaseURL overrides the environment, unless address is empty.
func (e *Endpoint) SetBaseURL(address string) {
	if address != "" && address != e.BaseURL {
		e.BaseURL, e.URLSetting = address, "the base URL"
	}
}

// SetKey overrides the environment. An empty key means none.
func (e *Endpoint) SetKey(key string) {
	e.keyGiven = true
	if key = strings.TrimSpace(key); key != e.Key {
		e.Key, e.KeySetting = key, "the key that was set for this model"
	}
}

// SetHeader overrides a header of the provider's. An empty value removes it.
func (e *Endpoint) SetHeader(name, value string) { e.Header.Set(name, strings.TrimSpace(value)) }

// Base returns the base URL, or else the maker's, without a slash at its end. It
// drops the environment's key if that is for another address.
func (e *Endpoint) Base(maker string) (*url.URL, error) {
	address, err := url.Parse(cmp.Or(strings.TrimSpace(e.BaseURL), maker))
	if err != nil || address.Scheme != "http" && address.Scheme != "https" || address.Host == "" {
		// The address is not quoted, as it may hold a password.
		return nil, fmt.Errorf("%s is not an HTTP address; write it like %s", e.URLSetting, maker)
	}
	address.Path = strings.TrimRight(address.Path, "/")
	if !e.keyGiven && !netguard.SameService(address.String(), cmp.Or(e.environmentURL, maker)) {
		e.Key, e.KeySetting = "", "WithAPIKey, since "+e.KeySetting+" is not sent to another base URL"
	}
	return address, nil
}

// Client returns a client for address that sends the provider's own headers under
// the user's. The maker's server needs one of the key headers.
func (e *Endpoint) Client(address *url.URL, own http.Header, maker string, keyHeaders ...string) (*Client, error) {
	if strings.ContainsFunc(e.Key, unicode.IsControl) {
		return nil, errors.New("the API key has a line break or control character; check " + e.KeySetting)
	}
	header := http.Header{"Content-Type": {"application/json"}, "User-Agent": {"troupe"}}
	maps.Copy(header, own)
	for name, values := range e.Header {
		if !isHeaderName(name) || strings.ContainsFunc(values[0], unicode.IsControl) {
			return nil, fmt.Errorf("the header %.40q has a character that HTTP forbids; correct its name or value", name)
		}
		header[name] = values
	}
	maps.DeleteFunc(header, func(_ string, values []string) bool { return values[0] == "" })

	// A user's client may sign requests itself.
	authorised := e.HTTP != nil || maker != address.Scheme+"://"+address.Host
	for _, name := range keyHeaders {
		authorised = authorised || header.Get(name) != ""
	}
	if !authorised {
		return nil, fmt.Errorf("there is no API key for %s; set %s", address.Host, e.KeySetting)
	}
	config := e.Config
	config.URL, config.Header = address, header
	return NewClient(config), nil
}

func isHeaderName(name string) bool {
	return name != "" && !strings.ContainsFunc(name, func(r rune) bool {
		return r <= ' ' || r > '~' || strings.ContainsRune(`"(),/:;<=>?@[\]{}`, r)
	})
}
