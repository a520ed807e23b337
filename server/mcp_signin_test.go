package server_test

import (
	"context"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"testing"

	"github.com/modelcontextprotocol/go-sdk/auth"
	"github.com/modelcontextprotocol/go-sdk/mcp"
	"github.com/modelcontextprotocol/go-sdk/oauthex"
)

func TestAnMCPClientFindsTheIssuerAndSignsIn(t *testing.T) {
	r := newRig(t, func(r *rig) { r.options.Settings.OIDC.Audience = issuer.ClientID })
	inner, err := url.Parse(r.url)
	r.check(err)
	proxy := httptest.NewServer(&httputil.ReverseProxy{Transport: client.Transport, Rewrite: func(p *httputil.ProxyRequest) {
		p.SetURL(inner)
		p.SetXForwarded()
	}})
	defer proxy.Close()
	mounted := httptest.NewServer(http.StripPrefix("/agents", r.server))
	defer mounted.Close()

	for _, base := range []string{r.url, proxy.URL, mounted.URL + "/agents"} {
		handler, err := auth.NewAuthorizationCodeHandler(&auth.AuthorizationCodeHandlerConfig{
			PreregisteredClient: &oauthex.ClientCredentials{ClientID: issuer.ClientID, ClientSecretAuth: &oauthex.ClientSecretAuth{ClientSecret: issuer.ClientSecret}},
			RedirectURL:         base + "/never-opened", Client: client,
			AuthorizationCodeFetcher: func(_ context.Context, args *auth.AuthorizationArgs) (*auth.AuthorizationResult, error) {
				contains(t, args.URL, "resource="+url.QueryEscape(base+"/mcp"))
				response, err := client.Get(args.URL)
				if err != nil {
					return nil, err
				}
				defer response.Body.Close()
				back, err := response.Location()
				if err != nil {
					return nil, err
				}
				return &auth.AuthorizationResult{Code: back.Query().Get("code"), State: back.Query().Get("state")}, nil
			},
		})
		r.check(err)
		transport := &mcp.StreamableClientTransport{Endpoint: base + "/mcp", HTTPClient: client, OAuthHandler: handler}
		session, err := mcp.NewClient(&mcp.Implementation{Name: "test"}, nil).Connect(t.Context(), transport, nil)
		r.check(err)
		listed, err := session.ListTools(t.Context(), nil)
		r.check(err)
		equal(t, listed.Tools[0].Name, "helper")
		r.check(session.Close())
	}
}

func TestTheAddressOfMCPIsOneThatTheServerAnswersTo(t *testing.T) {
	const metadata = "/.well-known/oauth-protected-resource"
	ask := func(r *rig, method, address string, headers ...string) *httptest.ResponseRecorder {
		request, response := httptest.NewRequest(method, address, nil), httptest.NewRecorder()
		for i := 0; i < len(headers); i += 2 {
			request.Header.Set(headers[i], headers[i+1])
		}
		r.server.ServeHTTP(response, request)
		return response
	}
	r := newRig(t, func(r *rig) {
		r.options.Settings.Hosts, r.options.Settings.OIDC.Scope = []string{"chat.example"}, "api://troupe/use openid"
	})
	for _, c := range []struct {
		host, want string
		headers    []string
	}{
		{"chat.example", "https://chat.example", []string{"X-Forwarded-Proto", "https, http"}},
		{"chat.example:8443", "http://chat.example:8443", []string{"X-Forwarded-Host", "chat.example"}},
		{"localhost:1", "http://chat.example/ai", []string{"X-Forwarded-Host", "chat.example", "X-Forwarded-Prefix", "/ai/"}},
		{"chat.example", "http://chat.example", []string{"X-Forwarded-Host", "other.example", "X-Forwarded-Proto", "javascript"}},
		{"chat.example", "http://chat.example", []string{"X-Forwarded-Host", "chat.example:1@other.example"}},
		{"chat.example", "http://chat.example/@other.example/%22", []string{"X-Forwarded-Prefix", `@other.example/"`}},
	} {
		refused := ask(r, "POST", "http://"+c.host+"/mcp", c.headers...)
		equal(t, refused.Header().Get("WWW-Authenticate"), `Bearer realm="troupe", resource_metadata="`+c.want+metadata+`/mcp"`)
		for _, path := range []string{metadata, metadata + "/mcp"} {
			var got oauthex.ProtectedResourceMetadata
			response := ask(r, "GET", "http://"+c.host+path, c.headers...)
			r.check(json.Unmarshal(response.Body.Bytes(), &got))
			equal(t, []string{got.Resource, got.AuthorizationServers[0], strings.Join(got.ScopesSupported, "+"), response.Header().Get("Cache-Control")},
				[]string{c.want + "/mcp", issuer.Issuer(), "api://troupe/use+openid", "no-store"})
		}
	}
	equal(t, ask(r, "GET", "http://other.example"+metadata).Code, http.StatusForbidden)
	contains(t, ask(r, "POST", "http://localhost/mcp", "Authorization", "Bearer old").Header().Get("WWW-Authenticate"), `error="invalid_token"`)

	plain := newRig(t, func(r *rig) { r.options.Settings.OIDC.Issuer = "" })
	equal(t, ask(plain, "GET", "http://localhost"+metadata).Code, http.StatusNotFound)
	equal(t, ask(plain, "POST", "http://localhost/mcp").Header().Get("WWW-Authenticate"), `Bearer realm="troupe"`)
}
