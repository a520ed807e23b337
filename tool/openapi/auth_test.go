package openapi_test

import (
	"fmt"
	"net/http"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/openapi"
)

const secured = `
openapi: 3.0.3
security: [header: []]
paths:
  /inherits: {get: {operationId: inherits, parameters: [{name: x-key, in: header}]}}
  /query: {get: {operationId: query, security: [query: []]}}
  /cookie: {get: {operationId: cookie, security: [cookie: []]}}
  /either: {get: {operationId: either, security: [{}, basic: [], bearer: []]}}
  /both: {get: {operationId: both, security: [{header: [], bearer: []}]}}
  /open: {get: {operationId: open, security: []}}
  /oauth: {post: {operationId: oauth, security: [oauth: [read, write]]}}
components:
  securitySchemes:
    header: {type: apiKey, in: header, name: X-Key}
    query: {type: apiKey, in: query, name: key}
    cookie: {type: apiKey, in: cookie, name: session}
    basic: {type: http, scheme: Basic}
    bearer: {type: http, scheme: bearer}
    oauth: {type: oauth2, flows: {clientCredentials: {tokenUrl: /token}}}
`

func secretsOf(r received) string {
	return strings.Join(strings.Fields(r.Header.Get("X-Key")+" "+r.URL.RawQuery+" "+r.Header.Get("Cookie")+" "+r.Header.Get("Authorization")), " ")
}

func TestCredentialsGoWhereTheDocumentSays(t *testing.T) {
	a := loadText(t, secured, openapi.Config{APIKey: "k+1=\n", Token: "t"})
	for name, want := range map[string]string{
		"inherits": "k+1=", "query": "key=k%2B1%3D", "cookie": "session=k+1=", "either": "Bearer t", "both": "k+1= Bearer t", "open": "", "oauth": "Bearer t",
	} {
		equal(t, secretsOf(a.call(name, "{}")), want)
	}
	a.refuses("inherits", `{"x-key":"mine"}`, "unknown property")
	equal(t, strings.Join(a.Access, "\n"), "connects to "+a.server.URL)

	const keyOnly = "components: {securitySchemes: {k: {type: apiKey, in: header, name: %s}}}\npaths: {/p: {get: {operationId: either}}}"
	const silent = "paths: {/p: {get: {operationId: either}}}"
	for _, c := range []struct {
		document string
		config   openapi.Config
		want     string
	}{
		{secured, openapi.Config{}, ""},
		{secured, openapi.Config{Username: "ann", Password: "pw"}, "Basic YW5uOnB3"},
		{secured, openapi.Config{Token: "t", Headers: map[string]string{"authorization": "Mine"}}, "Mine"},
		{silent, openapi.Config{Token: "Bearer t"}, "Bearer t"},
		{silent, openapi.Config{APIKey: "k"}, "Bearer k"},
		{silent, openapi.Config{Username: "ann", Password: "pw"}, "Basic YW5uOnB3"},
		{fmt.Sprintf(keyOnly, "X-Key"), openapi.Config{APIKey: "k"}, "k"},
		{fmt.Sprintf(keyOnly, "X-Key"), openapi.Config{Token: "t"}, "t"},
		{fmt.Sprintf(keyOnly, "Authorization"), openapi.Config{Token: "t"}, "Bearer t"},
	} {
		equal(t, secretsOf(loadText(t, c.document, c.config).call("either", "{}")), c.want)
	}
}

func TestClientCredentials(t *testing.T) {
	var issued, oldest atomic.Int32
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		var n int32
		_, _ = fmt.Sscanf(r.Header.Get("Authorization"), "Bearer t%d", &n)
		switch id, secret, _ := r.BasicAuth(); {
		case r.URL.Path != "/token" && n > oldest.Load():
			fmt.Fprint(w, n)
		case r.URL.Path == "/token" && id+secret+r.FormValue("grant_type")+r.FormValue("scope") == "idsecretclient_credentialsread write":
			fmt.Fprintf(w, `{"access_token":"t%d","expires_in":3600}`, issued.Add(1))
		default:
			w.WriteHeader(http.StatusUnauthorized)
			fmt.Fprintf(w, `{"error":"invalid_client","error_description":%q}`, r.FormValue("client_secret"))
		}
	})
	config := openapi.Config{BaseAddress: s.URL + "/v1", ClientID: "id", ClientSecret: "secret"}
	a := load(t, writeDocument(t, secured), config, s)
	equal(t, len(s.take()), 0)
	contains(t, strings.Join(a.Access, "\n"), "gets tokens from "+s.URL+"/token")
	var group sync.WaitGroup
	for range 5 {
		group.Go(func() { equal(t, a.tool("oauth").Invoke(t.Context(), "{}", nil).Text, "1") })
	}
	group.Wait()
	oldest.Store(1)
	equal(t, a.tool("oauth").Invoke(t.Context(), "{}", nil).Text, "2")
	oldest.Store(99)
	contains(t, a.tool("oauth").Invoke(t.Context(), "{}", nil).Text, "HTTP 401")
	equal(t, issued.Load(), 3)

	config.ClientSecret = "wrong"
	equal(t, load(t, writeDocument(t, secured), config, s).tool("oauth").Invoke(t.Context(), "{}", nil).Text,
		"Error: the call did not run: no OAuth token: invalid_client; check clientId, clientSecret and scopes")
}

func TestManifestAuth(t *testing.T) {
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token":%q}`, r.URL.Path+r.FormValue("scope"))
	})
	dir := t.TempDir()
	write(t, dir, "openapi.yaml", oneOperation)
	for auth, c := range map[string]struct {
		config openapi.Config
		want   string
	}{
		`"type":"service_http","authorization_type":"basic"`:                {openapi.Config{Token: "t"}, "Basic t"},
		`"type":"user_http","authorization_type":"bearer"`:                  {openapi.Config{APIKey: "k"}, "Bearer k"},
		`"type":"oauth","scope":"s","authorization_url":"` + s.URL + `/in"`: {openapi.Config{ClientID: "id"}, "Bearer /ins"},
		`"type":"oauth","authorization_url":"https://<TENANT>/token"`:       {openapi.Config{ClientID: "id", TokenAddress: s.URL + "/own", Scopes: []string{"x"}}, "Bearer /ownx"},
	} {
		c.config.BaseAddress = s.URL
		a := load(t, write(t, dir, "plugin.json", `{"auth":{`+auth+`},"api":{"url":"openapi.yaml"}}`), c.config, s)
		a.tool("op").Invoke(t.Context(), "{}", nil)
		requests := s.take()
		equal(t, secretsOf(requests[len(requests)-1]), c.want)
	}
}

func TestForwardAuthorization(t *testing.T) {
	other := serve(t, nil)
	s := serve(t, func(w http.ResponseWriter, r *http.Request) {
		if r.URL.Path == "/away" {
			http.Redirect(w, r, other.URL, http.StatusFound)
		}
	})
	document := writeDocument(t, fmt.Sprintf(`
servers: [url: %q]
paths:
  /p: {get: {operationId: home}}
  /away: {get: {operationId: away}}
  /q: {get: {operationId: elsewhere, servers: [url: %q]}}
`, s.URL, other.URL))
	ctx := troupe.WithCredential(t.Context(), "Bearer caller")
	a := load(t, document, openapi.Config{ForwardAuthorization: true, Token: "own"}, s)
	for _, c := range []struct {
		name   string
		server *server
		want   string
	}{{"home", s, "Bearer caller"}, {"away", other, ""}, {"elsewhere", other, "Bearer own"}} {
		a.tool(c.name).Invoke(ctx, "{}", nil)
		equal(t, secretsOf(c.server.take()[0]), c.want)
		equal(t, a.tool(c.name).NeedsCredential, c.name != "elsewhere")
	}
	s.take()
	load(t, document, openapi.Config{}, s).tool("home").Invoke(ctx, "{}", nil)
	equal(t, secretsOf(s.take()[0]), "")
}
