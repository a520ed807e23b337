package router

import (
	"cmp"
	"net/http"
	"net/url"
	"path"
	"strings"

	"golang.org/x/net/http/httpguts"

	"github.com/troupe/troupe/server/internal/api"
)

const (
	mcpPath      = "/mcp"
	metadataPath = "/.well-known/oauth-protected-resource"
	// defaultScope asks for the claims that name a user.
	defaultScope = "openid profile email"
)

// resourceMetadata tells an MCP client where to sign in, as RFC 9728 describes.
type resourceMetadata struct {
	Resource             string   `json:"resource"`
	AuthorizationServers []string `json:"authorization_servers"`
	Scopes               []string `json:"scopes_supported"`
	BearerMethods        []string `json:"bearer_methods_supported"`
}

// metadataRoutes belong to OAuth, and are not in the OpenAPI document.
func (h *router) metadataRoutes() []api.Route {
	get := api.Typed(http.StatusOK, h.getMetadata)
	return []api.Route{
		{Pattern: "GET " + metadataPath, Audience: api.Visitors, Operation: get},
		{Pattern: "GET " + metadataPath + mcpPath, Audience: api.Visitors, Operation: get},
	}
}

func (h *router) getMetadata(r *api.Request, _ api.None) (resourceMetadata, error) {
	oidc := h.Settings.OIDC
	if oidc.Issuer == "" {
		return resourceMetadata{}, api.Refuse(http.StatusNotFound, "this server has no sign-in; send its token, or set server.oidc in troupe.yaml")
	}
	return resourceMetadata{h.addressOf(r, mcpPath), []string{oidc.Issuer}, strings.Fields(cmp.Or(oidc.Scope, defaultScope)), []string{"header"}}, nil
}

// challenge is the WWW-Authenticate header of a 401.
func (h *router) challenge(r *api.Request) string {
	text := `Bearer realm="troupe"`
	if h.Settings.OIDC.Issuer == "" || r.URL.Path != mcpPath {
		return text
	}
	if r.Header.Get("Authorization") != "" {
		text += `, error="invalid_token"`
	}
	return text + `, resource_metadata="` + h.addressOf(r, metadataPath+mcpPath) + `"`
}

// addressOf returns the address by which the sender of r reaches a route. A sender can choose only among
// the hosts that the server answers to, and only for its own response, which is never cached. No token is checked against it.
func (h *router) addressOf(r *api.Request, route string) string {
	address := url.URL{Scheme: "http", Host: r.Host}
	if r.TLS != nil || strings.EqualFold(firstOf(r, "X-Forwarded-Proto"), "https") {
		address.Scheme = "https"
	}
	// Some proxies repeat the host here without its port.
	if host := firstOf(r, "X-Forwarded-Host"); host != address.Hostname() && httpguts.ValidHostHeader(host) && h.gate.AllowsHost(host) {
		address.Host = host
	}
	mount := ""
	if asked, err := url.ParseRequestURI(r.RequestURI); err == nil && strings.HasSuffix(asked.Path, r.URL.Path) {
		mount = strings.TrimSuffix(asked.Path, r.URL.Path) // what http.StripPrefix has taken
	}
	address.Path = path.Join("/", firstOf(r, "X-Forwarded-Prefix"), mount, route)
	return address.String()
}

// firstOf returns what the proxy that is nearest to the client has put in a header.
func firstOf(r *api.Request, header string) string {
	first, _, _ := strings.Cut(r.Header.Get(header), ",")
	return strings.TrimSpace(first)
}
