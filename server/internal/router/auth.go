package router

import (
	"encoding/base64"
	"errors"
	"net/http"
	"net/url"
	"strings"

	"github.com/troupe/troupe/server/internal/access"
	"github.com/troupe/troupe/server/internal/api"
)

// checkSender keeps out other names for this address, and other sites' pages. It
// returns true if it has answered a preflight.
func (h *router) checkSender(r *api.Request) (answered bool, err error) {
	if !h.gate.AllowsHost(r.Host) {
		return false, api.Forbidden("this server does not answer to the host %.80q; add its name to server.hosts in troupe.yaml", r.Host)
	}
	origin, header := r.Header.Get("Origin"), r.Out.Header()
	header.Add("Vary", "Origin")
	if origin == "" || access.SameOrigin(r.Request) {
		return false, nil
	}
	if !h.gate.AllowsOrigin(origin) {
		return false, api.Forbidden("pages from %.80q may not call this server; add the site to server.origins in troupe.yaml", origin)
	}
	header.Set("Access-Control-Allow-Origin", origin)
	header.Set("Access-Control-Expose-Headers", "Retry-After, Location, Content-Disposition, WWW-Authenticate")
	if r.Method != http.MethodOptions {
		return false, nil
	}
	header.Set("Access-Control-Allow-Methods", "GET, POST, PUT, PATCH, DELETE")
	header.Set("Access-Control-Allow-Headers", r.Header.Get("Access-Control-Request-Headers"))
	header.Set("Access-Control-Max-Age", "600")
	r.Out.WriteHeader(http.StatusNoContent)
	return true, nil
}

// tokenOf takes the cookie only from the server's own page, or for opening that page.
func tokenOf(r *api.Request, page bool) string {
	if header := r.Header.Get("Authorization"); header != "" {
		if scheme, token, _ := strings.Cut(header, " "); strings.EqualFold(scheme, "Bearer") {
			return strings.TrimSpace(token)
		}
		return ""
	}
	cookie, err := r.Cookie(cookieName(r))
	if err != nil || !page && !access.SameOrigin(r.Request) {
		return ""
	}
	token, _ := base64.RawURLEncoding.DecodeString(cookie.Value)
	return string(token)
}

func (h *router) identify(r *api.Request, token string) (err error) {
	if token == "" {
		return api.Refuse(http.StatusUnauthorized, `a token is needed; send the header "Authorization: Bearer TOKEN"`)
	}
	r.Caller, err = h.gate.Identify(r.Context(), token)
	if errors.Is(err, access.ErrNoIssuer) {
		h.Logger.Error("a token could not be checked", "error", err)
		return api.Unavailable(access.ErrNoIssuer.Error() + "; try again shortly")
	} else if err != nil {
		return api.Refuse(http.StatusUnauthorized, "%v", err)
	}
	r.View = access.ViewOf(r.Caller, h.Settings)
	if given := r.Header.Get(api.ForwardHeader); given != "" && !h.gate.IsServerToken(given[strings.LastIndex(given, " ")+1:]) {
		r.Forwarded = given
	}
	return nil
}

// cookieName has the port, because a browser gives a host's cookies to all of its ports.
func cookieName(r *api.Request) string {
	return strings.TrimSuffix("troupe-"+(&url.URL{Host: r.Host}).Port(), "-")
}

// setCookie removes it if token is empty.
func setCookie(r *api.Request, token string) {
	cookie := &http.Cookie{
		Name: cookieName(r), Value: base64.RawURLEncoding.EncodeToString([]byte(token)), Path: "/",
		HttpOnly: true, SameSite: http.SameSiteLaxMode, Secure: r.TLS != nil || r.Header.Get("X-Forwarded-Proto") == "https",
	}
	if token == "" {
		cookie.MaxAge = -1
	}
	http.SetCookie(r.Out, cookie)
}

func (h *router) signOut(r *api.Request, _ api.None) (api.None, error) {
	setCookie(r, "")
	return api.None{}, nil
}
