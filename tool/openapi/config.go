package openapi

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"

	"golang.org/x/net/http/httpguts"

	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/tool/internal/apicall"
	"github.com/troupe/troupe/tool/internal/fetch"
)

const defaultSearchThreshold = 40

// Config holds a utility's settings. The zero value suits a public API that
// needs no credentials.
type Config struct {
	// Name is the utility's name and the prefix of its tools. It defaults to a
	// file's name, or to what a downloaded manifest or document calls itself.
	Name string
	// BaseAddress replaces the document's servers, path and all. It may be private.
	// Its query, user and password go with every call.
	BaseAddress string
	// ServerVariables fill the {variables} of the document's servers.
	ServerVariables map[string]string

	// Headers go with every call. The model is not asked for a header that is set here.
	Headers map[string]string
	// APIKey goes where the document's apiKey scheme says.
	APIKey string
	// Token is a bearer token.
	Token string
	// Username and Password are for basic authentication.
	Username, Password string
	// ClientID and ClientSecret get tokens by OAuth's client credentials flow.
	ClientID, ClientSecret string
	// TokenAddress and Scopes replace what the document or manifest says of that flow.
	TokenAddress string
	Scopes       []string
	// ForwardAuthorization sends the caller's [troupe.Credential] to the base address,
	// in place of any other Authorization header.
	ForwardAuthorization bool
	// AllowHosts may be reached even if private. Each is a name or address
	// (any port), HOST:PORT, *.DOMAIN or a CIDR network.
	AllowHosts []string

	// Include, if set, keeps only the operations that match, and Exclude drops
	// those that do. Each is a tool's name, an operationId, a tag, a method or a
	// path, in any letter case; * stands for any text.
	Include, Exclude []string
	// Bound names parameters that come from state, besides those of a tool's own
	// [troupe.Tool.Bind]. No body that the model writes as text, such as XML, may hold them.
	Bound []string
	// SearchThreshold is the most operations that a model is shown at once. With
	// more, it gets a tool that searches them. Zero means 40; negative, no limit.
	SearchThreshold int

	// Timeout limits a call, and the downloads of one Load. Zero means 30 seconds.
	Timeout time.Duration
	// MaxResponseBytes is where a text response is cut, with a notice. Zero means
	// 100,000, and the most is 1,000,000.
	MaxResponseBytes int
	// CacheDir is a folder for copies of downloads. If it is empty, none are kept.
	CacheDir string

	// Warn, if set, is told during Load of what was skipped or is odd.
	Warn func(error)
	// OnFile, if set, is given each local file that Load tries to read, also one
	// that is missing and also if Load then fails. Load again when one changes.
	OnFile func(path string)
}

// check also tidies the settings. Its errors repeat no value that could be a secret.
func (c *Config) check() (*apicall.Options, error) {
	if c.Warn == nil {
		c.Warn = func(error) {}
	}
	if c.OnFile == nil {
		c.OnFile = func(string) {}
	}
	c.APIKey, c.Token, c.TokenAddress = strings.TrimSpace(c.APIKey), strings.TrimSpace(c.Token), strings.TrimSpace(c.TokenAddress)
	secret.Add(c.APIKey, c.Token, c.Password, c.ClientSecret)
	for name, value := range map[string]string{"apiKey": c.APIKey, "token": c.Token} {
		if !httpguts.ValidHeaderFieldValue(value) {
			return nil, fmt.Errorf("%s: remove the line break or control character", name)
		}
	}
	switch address, err := url.Parse(c.TokenAddress); {
	case c.TokenAddress != "" && (err != nil || !fetch.IsWeb(address)):
		return nil, errors.New("tokenAddress: write a full address, like https://login.example.com/oauth/token")
	case c.ClientID == "" && (c.ClientSecret != "" || c.TokenAddress != ""):
		return nil, errors.New("clientId: set it, or remove clientSecret and tokenAddress")
	case strings.Contains(c.Username, ":"):
		return nil, errors.New("username: it cannot hold a colon; put what follows it in password")
	}
	return apicall.Settings{BaseAddress: c.BaseAddress, Headers: c.Headers, Timeout: c.Timeout, MaxResponseBytes: c.MaxResponseBytes}.Check()
}

func (c *Config) hasPassword() bool { return c.Username != "" || c.Password != "" }

// downloadHeader holds the credentials that can be sent before the document is known.
func (c *Config) downloadHeader(options *apicall.Options) http.Header {
	header := options.Header.Clone()
	switch {
	case header.Get("Authorization") != "":
	case c.Token != "":
		header.Set("Authorization", withScheme("Bearer", c.Token))
	case c.hasPassword():
		header.Set("Authorization", apicall.Basic(c.Username, c.Password))
	}
	return header
}
