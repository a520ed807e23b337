package source

import (
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/netguard"
	"github.com/troupe/troupe/tool/internal/fetch"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
)

// Hosts are those that the workspace's author named, in settings or in files.
// They may be private, and may be sent credentials. A download can name no more.
type Hosts struct {
	allowed []string
	named   []*url.URL
}

// NewHosts starts from the allowHosts setting.
func NewHosts(allowed []string) (*Hosts, error) {
	if _, err := netguard.NewClient(netguard.Config{AllowHosts: allowed}); err != nil {
		return nil, fmt.Errorf("allowHosts: %w", err)
	}
	return &Hosts{allowed: slices.Clone(allowed)}, nil
}

// Name adds the host and port of an address. On its usual port, a host counts for
// both http and https. A spelling that the guard does not take is left to be refused by it.
func (h *Hosts) Name(address *url.URL) {
	if h.isNamed(address) || strings.Contains(address.Host, "*") {
		return
	}
	origin := &url.URL{Scheme: address.Scheme, Host: address.Host}
	if _, err := netguard.NewClient(netguard.Config{AllowHosts: []string{origin.String()}}); err != nil {
		return
	}
	if h.named = append(h.named, origin); address.Port() == "" {
		h.named = append(h.named, &url.URL{Scheme: "http", Host: address.Host}, &url.URL{Scheme: "https", Host: address.Host})
	}
}

func (h *Hosts) isNamed(address *url.URL) bool {
	return slices.ContainsFunc(h.named, func(named *url.URL) bool { return netguard.SameOrigin(named, address) })
}

// Trusts reports whether the author named the address's host, or allowed it by name.
func (h *Hosts) Trusts(address *url.URL) bool {
	return h.isNamed(address) || slices.ContainsFunc(h.allowed, func(entry string) bool {
		entry = strings.TrimSpace(entry)
		domain, wild := strings.CutPrefix(strings.ToLower(entry), "*.")
		if u, err := url.Parse(entry); err == nil && netguard.SameOrigin(u, address) {
			return true
		}
		return strings.EqualFold(entry, address.Host) || strings.EqualFold(entry, address.Hostname()) ||
			wild && strings.HasSuffix(strings.ToLower(address.Hostname()), "."+domain) && !strings.Contains(address.Hostname(), ":")
	})
}

// Client returns a client that reaches these hosts and the public internet.
func (h *Hosts) Client() (*http.Client, error) {
	allowed := slices.Clone(h.allowed)
	for _, named := range h.named {
		allowed = append(allowed, named.String())
	}
	return netguard.NewClient(netguard.Config{AllowHosts: allowed})
}

// Resolve makes an address from a document absolute, against base or else the
// document's own. One that stands in a file is the author's, and is named.
func (h *Hosts) Resolve(written spec.Address, base *url.URL) (*url.URL, error) {
	if base == nil {
		base = written.From.Address
	}
	text := strings.TrimSpace(written.Text)
	if strings.HasPrefix(text, "//") && base == nil {
		text = "https:" + text
	}
	address, err := url.Parse(text)
	if err != nil || strings.ContainsAny(text, "{}<>") {
		shown, _, _ := strings.Cut(text, "?")
		return nil, fmt.Errorf("%.100q is not a complete address", shown[strings.LastIndexByte(shown, '@')+1:])
	}
	absolute := address.Host != ""
	if base != nil {
		address = base.ResolveReference(address)
	}
	if !fetch.IsWeb(address) {
		return nil, errors.New("it has no address that starts with https:// or http://")
	}
	if written.From.Address == nil && absolute {
		h.Name(address)
	}
	return address, nil
}

// WithScheme completes an address that starts with its host, as browsers show them.
func WithScheme(text string) string {
	host, _, _ := strings.Cut(text, "/")
	u, err := url.Parse("//" + host)
	if err != nil || strings.Contains(text, "://") || host == "" || host[0] == '.' {
		return text
	}
	name := strings.ToLower(u.Hostname())
	suffix := name[strings.LastIndexByte(name, '.')+1:]
	isWord := len(suffix) > 1 && strings.Trim(suffix, "abcdefghijklmnopqrstuvwxyz") == ""
	switch {
	case name == "localhost", strings.HasPrefix(name, "127."), name == "::1":
		return "http://" + text
	case u.Port() != "", strings.Count(name, ".") == 3 && !isWord,
		suffix != name && isWord && !slices.Contains([]string{"json", "yaml", "yml"}, suffix):
		return "https://" + text
	}
	return text
}
