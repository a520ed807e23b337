package netguard

import (
	"fmt"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
)

// An allowList is what may be reached although it is not public.
type allowList struct {
	hosts    []endpoint     // trusted by name, whatever they resolve to
	networks []netip.Prefix // matched against resolved addresses
}

// An endpoint is a canonical host and a port. In an allowList, the host may
// start with "*." and an empty port is any port.
type endpoint struct{ host, port string }

func endpointOf(u *url.URL) endpoint {
	port := u.Port()
	switch {
	case port != "":
	case u.Scheme == "https":
		port = "443"
	case u.Scheme == "http":
		port = "80"
	}
	return endpoint{canonical(u.Hostname()), port}
}

// SameOrigin reports whether two URLs have one scheme, host and port.
func SameOrigin(a, b *url.URL) bool {
	return a.Scheme == b.Scheme && endpointOf(a) == endpointOf(b)
}

func (l *allowList) add(entry string) error {
	text := strings.TrimSpace(entry)
	if network, err := netip.ParsePrefix(text); err == nil {
		l.networks = append(l.networks, network)
		return nil
	}
	if addr, err := netip.ParseAddr(text); err == nil {
		l.hosts = append(l.hosts, endpoint{host: canonical(text)})
		l.networks = append(l.networks, netip.PrefixFrom(addr.Unmap(), addr.Unmap().BitLen()))
		return nil
	}
	if !strings.Contains(text, "://") {
		text = "//" + text
	}
	u, err := url.Parse(text)
	if err != nil || !namesEndpoint(u) {
		return fmt.Errorf("%q is not a host: write it like example.com, example.com:8080, *.example.com or 10.0.0.0/8", entry)
	}
	l.hosts = append(l.hosts, endpointOf(u))
	return nil
}

func namesEndpoint(u *url.URL) bool {
	switch u.Scheme {
	case "http", "https":
	case "":
		if u.User != nil || strings.Trim(u.Path, "/") != "" {
			return false
		}
	default:
		return false
	}
	if _, err := strconv.ParseUint(u.Port(), 10, 16); err != nil && u.Port() != "" {
		return false
	}
	name := strings.TrimPrefix(canonical(u.Hostname()), "*.")
	if _, err := netip.ParseAddr(u.Hostname()); err == nil {
		return true
	}
	return !endsInNumber(name) && !strings.ContainsAny(name, "*,;:") && name[0] != '.'
}

func (l *allowList) trusts(u *url.URL) bool {
	target := endpointOf(u)
	return slices.ContainsFunc(l.hosts, func(allowed endpoint) bool {
		if allowed.port != "" && allowed.port != target.port {
			return false
		}
		if suffix, ok := strings.CutPrefix(allowed.host, "*"); ok {
			// An IPv6 zone is free text, and must not pass for a domain.
			return strings.HasSuffix(target.host, suffix) && !strings.Contains(target.host, ":")
		}
		return allowed.host == target.host
	})
}
