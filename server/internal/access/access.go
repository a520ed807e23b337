// Package access says who a request is from, and whether it may be heard at all.
package access

import (
	"cmp"
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"errors"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/settings"
)

// Errors of [Gate.Identify].
var (
	ErrBadToken = errors.New("the token is not valid")
	ErrExpired  = errors.New("the token has expired")
	// ErrNoIssuer says nothing about the token.
	ErrNoIssuer = errors.New("the OIDC issuer cannot be reached")
)

// A Caller is whoever a token stands for. The server's own token has no ID.
type Caller struct {
	ID    string `json:"id"`
	Name  string `json:"name,omitempty"`
	Email string `json:"email,omitempty"`
	Admin bool   `json:"admin"`

	// Expires is zero for the server's token.
	Expires time.Time `json:"-"`
	// Credential is the caller's own token, as an Authorization header; never the server's.
	Credential string `json:"-"`
}

// Identity returns the state that says who the caller is. It sets even the keys that a
// token lacks, since no model may set what a caller has.
func (c Caller) Identity() troupe.State {
	return troupe.State{"user_id": c.ID, "user_name": c.Name, "user_email": c.Email}
}

// IsIdentity reports whether a state variable is one of [Caller.Identity].
func IsIdentity(key string) bool {
	_, is := Caller{}.Identity()[key]
	return is
}

// Sender is the caller's name in the log.
func (c Caller) Sender() string { return cmp.Or(c.ID, "(server token)") }

// A Gate checks requests. It is safe for concurrent use.
type Gate struct {
	token          [sha256.Size]byte
	issuer         *issuer
	hosts, origins []string
}

// New connects to nothing.
func New(token string, settings settings.Server) *Gate {
	g := &Gate{token: sha256.Sum256([]byte(token)), hosts: settings.Hosts, origins: settings.Origins}
	if settings.OIDC.Issuer != "" {
		g.issuer = newIssuer(settings.OIDC)
	}
	return g
}

// IsServerToken takes the same time whatever the token.
func (g *Gate) IsServerToken(token string) bool {
	sum := sha256.Sum256([]byte(token))
	return subtle.ConstantTimeCompare(sum[:], g.token[:]) == 1
}

// Identify checks a bearer token.
func (g *Gate) Identify(ctx context.Context, token string) (Caller, error) {
	switch {
	case g.IsServerToken(token):
		return Caller{Admin: true}, nil
	case g.issuer == nil:
		return Caller{}, ErrBadToken
	}
	return g.issuer.identify(ctx, token)
}
