// Package settings holds a server's settings. It is apart from package server so that
// a catalogue of agents can supply them without linking the server.
package settings

import "time"

// Server is the section "server" of troupe.yaml. A zero field has the default
// that docs/deploy.md gives, and a negative limit is no limit. A user is a caller who
// is not an admin.
type Server struct {
	// Hosts are the names that the server answers to, besides localhost and IP addresses.
	Hosts []string
	// Origins, such as https://app.example.com, are other sites whose pages may call it.
	Origins []string
	OIDC    OIDC

	// These show users what otherwise only admins see.
	ShowReasoning, ShowPrompts, ShowResults bool
	// UserState lists the state variables that users may set and read, besides user_time_zone.
	// They may also read their identity.
	UserState []string
	// ReadOnly refuses changes to the workspace's files.
	ReadOnly bool

	// MaxBody is in bytes, and MaxTurns counts the turns that one node runs at once.
	MaxBody, MaxTurns int
	// MaxBufferMB is the memory, in MiB, for large bodies on their way in, and again for
	// large responses. Each caller has a share of it.
	MaxBufferMB int
	// These limit each user.
	UserTurns, UserStreams, UserRequestsPerMinute, UserTokensPerDay int
	// UserStorageMB bounds all that a user has stored, in MiB. UserLogMB bounds the events,
	// without files, of one of their conversations, and of those that run at once.
	UserStorageMB, UserLogMB int

	// Retention is how long a conversation is kept after its last event. Zero is for ever.
	Retention time.Duration
	// Lease is how long a silent node keeps a conversation, and Drain how long turns
	// may go on after a shutdown begins.
	Lease, Drain time.Duration
	// LogText adds to the log what may quote a conversation, such as why a turn failed.
	LogText bool
}

// OIDC says which bearer tokens are users'. Without an Issuer, none are.
type OIDC struct {
	Issuer, Audience string
	// A token is an admin's if AdminClaim is AdminValue or a list that holds it or, without
	// an AdminValue, is true. Dots reach into objects, as in realm_access.roles.
	AdminClaim, AdminValue string
	// Scope is what MCP clients ask the issuer for when they sign in. Empty means "openid profile email".
	Scope string
}
