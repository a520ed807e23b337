package netguard

import (
	"fmt"
	"net/http"
	"slices"
)

// checkRedirect is stricter than net/http, which knows only a few credential
// headers and sends even those to other ports and to subdomains.
func checkRedirect(next *http.Request, via []*http.Request) error {
	if len(via) > maxRedirects {
		return fmt.Errorf("stopped after %d redirects", maxRedirects)
	}
	// Coming back does not restore trust: the other origin chose the path.
	elsewhere := func(r *http.Request) bool { return !SameOrigin(r.URL, via[0].URL) }
	if !elsewhere(next) && !slices.ContainsFunc(via, elsewhere) {
		return nil
	}
	if next.Body != nil && next.Body != http.NoBody {
		return fmt.Errorf("redirected to %s://%s%s; a request's body is not resent to another origin",
			next.URL.Scheme, next.URL.Host, next.URL.EscapedPath())
	}
	for name := range next.Header {
		switch name {
		case "Accept", "Accept-Encoding", "Accept-Language", "Range", "User-Agent":
		default:
			delete(next.Header, name)
		}
	}
	return nil
}
