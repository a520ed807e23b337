package openapi

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/troupe/troupe/tool/internal/apicall"
	"github.com/troupe/troupe/tool/internal/fetch"
	"github.com/troupe/troupe/tool/openapi/internal/spec"
)

// A credential is a secret in its place, or the source of one.
type credential struct {
	in          spec.Location
	name, value string
	tokens      *tokenSource
}

func fills(credentials []credential, in spec.Location, name string) bool {
	return slices.ContainsFunc(credentials, func(c credential) bool { return c.in == in && strings.EqualFold(c.name, name) })
}

func authorization(value string) credential {
	return credential{in: spec.InHeader, name: "Authorization", value: value}
}

// withScheme leaves a token alone that was pasted with its scheme, as "Bearer abc".
func withScheme(scheme, token string) string {
	if strings.Contains(token, " ") {
		return token
	}
	return scheme + " " + token
}

// credentials picks the first of the operation's choices that the settings meet best.
// A setting that the document has no scheme for goes in the Authorization header.
func (b *builder) credentials(op *spec.Operation, server *url.URL) (chosen []credential, err error) {
	choices, open := b.api.Security(op)
	var best []spec.Need
	bestShare := 0.0
	for _, needs := range choices {
		met := slices.DeleteFunc(slices.Clone(needs), func(need spec.Need) bool { return !b.meets(need.Scheme) })
		if share := float64(len(met)) / float64(len(needs)); share > bestShare {
			best, bestShare = met, share
		}
	}
	if !open || choices != nil {
		best = append(best, b.undeclaredNeeds()...)
	}
	keyUsed := false
	for _, need := range best {
		in, name := placeOf(need.Scheme)
		if b.caller.isConfigured(in, name) || fills(chosen, in, name) {
			continue
		}
		switch {
		case need.Kind == spec.APIKey && !keyUsed:
			chosen, keyUsed = append(chosen, credential{in: in, name: name, value: b.apiKey()}), true
		case need.Kind == spec.Basic && b.config.hasPassword():
			chosen = append(chosen, authorization(apicall.Basic(b.config.Username, b.config.Password)))
		case need.Kind == spec.APIKey:
		case need.Kind == spec.Basic, b.manifest.Basic && b.token() != "":
			chosen = append(chosen, authorization(withScheme("Basic", b.token())))
		case b.token() != "":
			chosen = append(chosen, authorization(withScheme("Bearer", b.token())))
		default:
			c := authorization("")
			if c.tokens, err = b.tokenSource(need, server); err != nil {
				return nil, err
			}
			chosen = append(chosen, c)
		}
	}
	return chosen, nil
}

func placeOf(scheme spec.Scheme) (spec.Location, string) {
	if scheme.Kind == spec.APIKey {
		return scheme.In, scheme.Name
	}
	return spec.InHeader, "Authorization"
}

func (b *builder) declares(kind spec.SchemeKind) bool {
	return slices.ContainsFunc(b.api.Schemes, func(s spec.Scheme) bool { return s.Kind == kind })
}

// token is the API key if the document has no other place for that, since providers
// call either by both names.
func (b *builder) token() string {
	if b.declares(spec.APIKey) {
		return b.config.Token
	}
	return cmp.Or(b.config.Token, b.config.APIKey)
}

// apiKey is the token if the document has no other place for that.
func (b *builder) apiKey() string {
	if b.tokenIsKey() {
		return b.config.Token
	}
	return b.config.APIKey
}

func (b *builder) tokenIsKey() bool {
	return b.config.APIKey == "" && b.declares(spec.APIKey) && !b.hasAuth() && !slices.ContainsFunc(b.api.Schemes, func(s spec.Scheme) bool {
		return s.Kind == spec.Bearer || strings.EqualFold(s.Name, "Authorization") // Swagger's only way to say Bearer
	})
}

func (b *builder) meets(scheme spec.Scheme) bool {
	if in, name := placeOf(scheme); b.caller.isConfigured(in, name) {
		return true
	}
	switch scheme.Kind {
	case spec.APIKey:
		return b.apiKey() != ""
	case spec.Basic:
		return b.config.hasPassword() || b.manifest.Basic && b.token() != ""
	case spec.Bearer:
		return b.token() != "" || b.config.ClientID != ""
	}
	return false
}

// undeclaredNeeds are for settings that the document has no scheme for. A manifest
// that asks for credentials asks for them on every call.
func (b *builder) undeclaredNeeds() (needs []spec.Need) {
	if (b.token() != "" && !b.tokenIsKey() || b.config.ClientID != "") && (b.hasAuth() || !b.declares(spec.Bearer)) {
		needs = append(needs, spec.Need{Scheme: spec.Scheme{Kind: spec.Bearer}})
	}
	if b.config.hasPassword() && (b.hasAuth() || !b.declares(spec.Basic)) {
		needs = append(needs, spec.Need{Scheme: spec.Scheme{Kind: spec.Basic}})
	}
	return needs
}

func (b *builder) hasAuth() bool { return b.manifest.Auth != "" && b.manifest.Auth != "none" }

func (b *builder) checkManifestAuth() {
	c := &b.config
	if !b.hasAuth() || cmp.Or(c.Token, c.APIKey, c.ClientID, b.caller.Query) != "" || c.hasPassword() || c.ForwardAuthorization || len(b.caller.Header) > 0 {
		return
	}
	remedy := "token"
	if b.manifest.Auth == "oauth" {
		remedy = "clientId and clientSecret, or token"
	}
	c.Warn(b.manifest.Fault("auth", "type", "the plugin asks for credentials (%.40s); set %s", b.manifest.Auth, remedy))
}

// tokenSource returns the same one for the same address and scopes.
func (b *builder) tokenSource(need spec.Need, server *url.URL) (*tokenSource, error) {
	written := need.Token
	if b.config.TokenAddress != "" {
		address, _ := url.Parse(b.config.TokenAddress) // checked with the settings
		b.hosts.Name(address)
		written = spec.Address{Text: b.config.TokenAddress, From: b.document}
	} else if b.manifest.Token.Text != "" {
		written = b.manifest.Token
	}
	if written.Text == "" {
		return nil, errors.New("the document does not say where tokens come from; set tokenAddress")
	}
	address, err := b.hosts.Resolve(written, server.JoinPath("/"))
	if err != nil {
		return nil, fmt.Errorf("the document does not say where tokens come from (%w); set tokenAddress", err)
	}
	if !b.hosts.Trusts(address) {
		return nil, fmt.Errorf("the client's secret is not sent to %s, which only a download names; set tokenAddress to it", fetch.Public(address))
	}
	scopes := b.config.Scopes
	for _, others := range [][]string{b.manifest.Scopes, need.Scopes} {
		if len(scopes) == 0 {
			scopes = others
		}
	}
	key := address.String() + " " + strings.Join(scopes, " ")
	if b.tokens[key] == nil {
		b.tokens[key] = newTokenSource(b.config.ClientID, b.config.ClientSecret, address, scopes)
		b.addAccess("gets tokens from " + fetch.Public(address).String())
	}
	return b.tokens[key], nil
}
