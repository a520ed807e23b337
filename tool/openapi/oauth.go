package openapi

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"slices"

	"golang.org/x/oauth2"
	"golang.org/x/oauth2/clientcredentials"

	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/tool/internal/fetch"
)

// A tokenSource gets tokens by the client credentials flow. Unlike oauth2's own, it
// works within each call's context, and can replace a token that was revoked.
type tokenSource struct {
	flow *clientcredentials.Config
	// current holds the token or nil. Whoever has taken it out may fetch the next.
	current chan *oauth2.Token
}

func newTokenSource(id, clientSecret string, address *url.URL, scopes []string) *tokenSource {
	s := &tokenSource{
		flow:    &clientcredentials.Config{ClientID: id, ClientSecret: clientSecret, TokenURL: address.String(), Scopes: slices.Clone(scopes)},
		current: make(chan *oauth2.Token, 1),
	}
	s.current <- nil
	return s
}

// header returns an Authorization header other than the one that was refused.
func (s *tokenSource) header(ctx context.Context, client *http.Client, refused string) (header string, err error) {
	var token *oauth2.Token
	select {
	case token = <-s.current:
		defer func() { s.current <- token }()
	case <-ctx.Done():
		return "", fmt.Errorf("no OAuth token: %w", context.Cause(ctx))
	}
	if !token.Valid() || "Bearer "+token.AccessToken == refused {
		if token != nil {
			secret.Forget(token.AccessToken)
		}
		token, err = s.flow.Token(context.WithValue(ctx, oauth2.HTTPClient, client))
	}
	// The body of a refusal is left out, since it may repeat the secret.
	if refusal, ok := errors.AsType[*oauth2.RetrieveError](err); ok {
		return "", fmt.Errorf("no OAuth token: %.80s; check clientId, clientSecret and scopes", cmp.Or(refusal.ErrorCode, fetch.Status(refusal.Response.StatusCode)))
	} else if err != nil {
		return "", fmt.Errorf("no OAuth token: %w", fetch.WithoutURL(err))
	}
	secret.Add(token.AccessToken)
	return "Bearer " + token.AccessToken, nil
}
