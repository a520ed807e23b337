package spec

import (
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// A SchemeKind is a way to prove who is calling.
type SchemeKind uint8

// The kinds. Bearer covers OAuth and OpenID Connect.
const (
	Unsupported SchemeKind = iota
	APIKey
	Basic
	Bearer
)

// A Scheme is one of a document's security schemes.
type Scheme struct {
	ID   string
	Kind SchemeKind
	// In and Name place an API key.
	In   Location
	Name string
	// Token is where OAuth tokens come from, if the document says.
	Token Address
}

// A Need is a scheme that a call must use, with its OAuth scopes.
type Need struct {
	Scheme
	Scopes []string
}

func (a *API) readSchemes() {
	declared := a.root.get("components").get("securitySchemes")
	if declared.Kind != jsonx.Object {
		declared = a.root.get("securityDefinitions")
	}
	for id, n := range declared.members() {
		n, err := a.follow(n)
		if err != nil {
			a.note("a security scheme is ignored: %v", err)
		}
		scheme := Scheme{ID: id}
		kind := strings.ToLower(n.text("type"))
		if kind == "http" {
			kind = strings.ToLower(n.text("scheme"))
		}
		switch kind {
		case "apikey":
			if scheme.In, scheme.Name = Location(strings.ToLower(n.text("in"))), n.text("name"); scheme.Name != "" {
				scheme.Kind = APIKey
			}
			if scheme.In != InQuery && scheme.In != InCookie {
				scheme.In = InHeader
			}
		case "basic":
			scheme.Kind = Basic
		case "bearer", "oauth2", "openidconnect":
			scheme.Kind, scheme.Token = Bearer, Address{tokenAddress(n), n.doc}
		}
		a.Schemes = append(a.Schemes, scheme)
	}
}

// tokenAddress falls back on another flow's, since a server has one for all.
func tokenAddress(scheme node) string {
	flows := scheme.get("flows")
	for _, n := range []node{flows.get("clientCredentials"), scheme, flows.get("authorizationCode"), flows.get("password")} {
		if address := n.text("tokenUrl"); address != "" {
			return address
		}
	}
	return ""
}

// Security returns the sets of schemes of which a call must use one. Open means
// that the document says that it takes none. Where it is silent, any scheme may do.
func (a *API) Security(op *Operation) (choices [][]Need, open bool) {
	security := op.node.get("security")
	if open = security.Kind == jsonx.Array; !open {
		security = a.root.get("security")
	}
	for _, requirement := range security.list() {
		var needs []Need
		for _, scheme := range a.Schemes {
			if requirement.Has(scheme.ID) {
				needs = append(needs, Need{scheme, requirement.child(requirement.Get(scheme.ID)).texts()})
			}
		}
		if open = open && len(requirement.Members) == 0; needs != nil {
			choices = append(choices, needs)
		}
	}
	if choices == nil && !open {
		for _, scheme := range a.Schemes {
			choices = append(choices, []Need{{Scheme: scheme}})
		}
	}
	return choices, open
}
