package access

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/coreos/go-oidc/v3/oidc"

	"github.com/troupe/troupe/server/settings"
)

const (
	issuerTimeout = 5 * time.Second
	issuerRetry   = time.Second
	maxSubject    = 255
)

// An issuer is discovered at first use, so that the server starts while it is down.
type issuer struct {
	settings.OIDC
	client *http.Client

	mu       sync.Mutex
	verifier *oidc.IDTokenVerifier
	failure  error
	failed   time.Time
}

func newIssuer(settings settings.OIDC) *issuer {
	return &issuer{OIDC: settings, client: &http.Client{Timeout: issuerTimeout}}
}

func (i *issuer) discover(ctx context.Context) (*oidc.IDTokenVerifier, error) {
	i.mu.Lock()
	defer i.mu.Unlock()
	if i.verifier != nil || time.Since(i.failed) < issuerRetry {
		return i.verifier, i.failure
	}
	provider, err := oidc.NewProvider(oidc.ClientContext(context.WithoutCancel(ctx), i.client), i.Issuer)
	if err != nil {
		i.failure, i.failed = fmt.Errorf("%w: %w", ErrNoIssuer, err), time.Now()
		return nil, i.failure
	}
	i.verifier, i.failure = provider.Verifier(&oidc.Config{ClientID: i.Audience}), nil
	return i.verifier, nil
}

func (i *issuer) identify(ctx context.Context, text string) (Caller, error) {
	if strings.Count(text, ".") != 2 {
		return Caller{}, ErrBadToken
	}
	verifier, err := i.discover(ctx)
	if err != nil {
		return Caller{}, err
	}
	token, err := verifier.Verify(ctx, text)
	var all claims
	switch _, expired := errors.AsType[*oidc.TokenExpiredError](err); {
	case expired:
		return Caller{}, ErrExpired
	case err != nil && strings.Contains(err.Error(), "fetching keys"): // the library wraps no cause
		return Caller{}, fmt.Errorf("%w: %w", ErrNoIssuer, err)
	case err != nil, token.Subject == "", len(token.Subject) > maxSubject, token.Claims(&all) != nil:
		return Caller{}, ErrBadToken
	}
	caller := Caller{ID: token.Subject, Name: all.text("name"), Admin: i.isAdmin(all), Expires: token.Expiry, Credential: "Bearer " + text}
	if strings.Trim(string(all["email_verified"]), `"`) == "true" {
		caller.Email = all.text("email")
	}
	return caller, nil
}

func (i *issuer) isAdmin(all claims) bool {
	if i.AdminClaim == "" {
		return false
	}
	value := all.find(i.AdminClaim)
	var one string
	var list []string
	switch {
	case i.AdminValue == "":
		return string(value) == "true"
	case json.Unmarshal(value, &one) == nil:
		return one == i.AdminValue
	case json.Unmarshal(value, &list) == nil:
		return slices.Contains(list, i.AdminValue)
	}
	return string(value) == i.AdminValue
}

type claims map[string]json.RawMessage

func (c claims) text(name string) (text string) {
	_ = json.Unmarshal(c[name], &text) // anything else counts as absent
	return text
}

// find tries the whole name first, since some issuers name claims by URL.
func (c claims) find(name string) json.RawMessage {
	if value, ok := c[name]; ok {
		return value
	}
	var inner claims
	if first, rest, ok := strings.Cut(name, "."); ok && json.Unmarshal(c[first], &inner) == nil {
		return inner.find(rest)
	}
	return nil
}
