// Package netguard makes HTTP clients for URLs that a model or a downloaded
// document chose. They reach only the public internet and the hosts that the
// workspace's author allowed.
//
//	client, err := netguard.NewClient(netguard.Config{AllowHosts: []string{"intranet.example.com"}})
//	...
//	response, err := client.Do(request)
//	if errors.Is(err, netguard.ErrBlocked) { ... }
//
// A name is resolved once for each connection and only an address that passed
// the check is dialled, so neither a redirect nor a changing DNS answer gets
// round it. A proxy would resolve the name again, unchecked, so HTTP_PROXY and
// HTTPS_PROXY apply to allowed hosts alone.
//
// Callers limit the time of a whole request, and the size of its response.
package netguard

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"time"
)

const (
	maxRedirects   = 10
	maxHeaderBytes = 256 << 10
	connectTimeout = 10 * time.Second
	// fallbackTimeout is how long an address gets while others remain to be tried.
	fallbackTimeout = 2 * time.Second
)

// ErrBlocked is wrapped by the error for an address that may not be reached.
var ErrBlocked = errors.New("address blocked")

// Config says what a client may reach. Its zero value allows only public addresses.
type Config struct {
	// AllowHosts may be reached even if private. Each is a name or address
	// (any port), HOST:PORT, a URL (its host and port), *.DOMAIN or a CIDR network.
	AllowHosts []string

	// Resolve, Dial and Proxy replace the system's resolver, its dialler and
	// the environment's proxy. Dial is only ever given an IP address and a port.
	Resolve func(ctx context.Context, host string) ([]netip.Addr, error)
	Dial    func(ctx context.Context, network, address string) (net.Conn, error)
	Proxy   func(*http.Request) (*url.URL, error)
}

// NewClient returns a guarded client. It follows up to 10 redirects; once one
// leaves the first request's origin, no header that could hold a credential is
// sent again, and a request's body is never resent there.
func NewClient(config Config) (*http.Client, error) {
	if config.Resolve == nil {
		config.Resolve = func(ctx context.Context, host string) ([]netip.Addr, error) {
			return net.DefaultResolver.LookupNetIP(ctx, "ip", host)
		}
	}
	if config.Dial == nil {
		config.Dial = new(net.Dialer).DialContext
	}
	if config.Proxy == nil {
		config.Proxy = http.ProxyFromEnvironment
	}
	g := &guard{config: config}
	for _, entry := range config.AllowHosts {
		if err := g.allowed.add(entry); err != nil {
			return nil, err
		}
	}
	g.trusted = g.transport(config.Proxy, func(netip.Addr) bool { return true })
	g.checked = g.transport(nil, func(addr netip.Addr) bool { return isPublic(addr) || within(g.allowed.networks, addr) })
	return &http.Client{Transport: g, CheckRedirect: checkRedirect}, nil
}

// A guard keeps two pools, so that no connection made on trust serves another URL.
type guard struct {
	config           Config
	allowed          allowList
	trusted, checked *http.Transport
}

func (g *guard) RoundTrip(request *http.Request) (*http.Response, error) {
	if g.allowed.trusts(request.URL) {
		return g.trusted.RoundTrip(request)
	}
	return g.checked.RoundTrip(request)
}

// CloseIdleConnections is called by the client's method of that name.
func (g *guard) CloseIdleConnections() {
	g.trusted.CloseIdleConnections()
	g.checked.CloseIdleConnections()
}

func (g *guard) transport(proxy func(*http.Request) (*url.URL, error), permit func(netip.Addr) bool) *http.Transport {
	return &http.Transport{
		Proxy: proxy,
		DialContext: func(ctx context.Context, network, address string) (net.Conn, error) {
			return g.dial(ctx, network, address, permit)
		},
		ForceAttemptHTTP2:      true,
		MaxIdleConns:           100,
		MaxIdleConnsPerHost:    16,
		IdleConnTimeout:        90 * time.Second,
		TLSHandshakeTimeout:    connectTimeout,
		MaxResponseHeaderBytes: maxHeaderBytes,
	}
}

func (g *guard) dial(ctx context.Context, network, address string, permit func(netip.Addr) bool) (conn net.Conn, err error) {
	host, port, err := net.SplitHostPort(address)
	if err != nil {
		return nil, err
	}
	addrs, err := g.resolve(ctx, host)
	if err != nil {
		return nil, err
	}
	var permitted []netip.Addr
	for _, addr := range addrs {
		if addr = addr.Unmap(); permit(addr) {
			permitted = append(permitted, addr)
		}
	}
	if len(permitted) == 0 {
		// The error reaches the model, so it does not say what the name resolved to.
		return nil, fmt.Errorf("%w: %s is not on the public internet (the allowHosts setting can allow it)", ErrBlocked, host)
	}
	for i, addr := range permitted {
		timeout := fallbackTimeout
		if i == len(permitted)-1 {
			timeout = connectTimeout
		}
		attempt, cancel := context.WithTimeout(ctx, timeout)
		conn, err = g.config.Dial(attempt, network, net.JoinHostPort(addr.String(), port))
		cancel()
		if err == nil || ctx.Err() != nil {
			break
		}
	}
	return conn, err
}

func (g *guard) resolve(ctx context.Context, host string) ([]netip.Addr, error) {
	if addr, err := netip.ParseAddr(host); err == nil {
		return []netip.Addr{addr}, nil
	}
	if endsInNumber(canonical(host)) {
		return nil, fmt.Errorf("%w: %q is neither a host name nor a plainly written IP address", ErrBlocked, host)
	}
	ctx, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	return g.config.Resolve(ctx, host)
}
