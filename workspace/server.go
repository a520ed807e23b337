package workspace

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/conf"
)

// ServerSettings is the section "server" of troupe.yaml. A zero field is the default
// that docs/deploy.md gives, and a negative limit is no limit. A user is a caller who
// is not an admin.
type ServerSettings struct {
	// Hosts are the names that the server answers to, besides localhost and IP addresses.
	Hosts []string
	// Origins, such as https://app.example.com, are other sites whose pages may call it.
	Origins []string
	OIDC    OIDC

	// These show users what otherwise only admins see.
	ShowReasoning, ShowPrompts, ShowResults bool
	// UserState lists the only state variables that users may set and, besides their identity, read.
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
}

// ServerSettings returns an error if troupe.yaml leaves any of them in doubt.
func (w *Workspace) ServerSettings() (ServerSettings, error) {
	s := w.current()
	return s.server, s.serverErr
}

func readServer(keys *conf.Section) ServerSettings {
	s := ServerSettings{
		OIDC:     readOIDC(keys.Get("oidc")),
		ReadOnly: keys.Get("readOnly").Bool(), LogText: keys.Get("logText").Bool(),

		MaxBody:               min(keys.Get("maxBodyMB").Count(1), 1024) << 20,
		MaxTurns:              keys.Get("maxTurns").Count(1),
		MaxBufferMB:           min(keys.Get("maxBufferMB").Count(1), 1<<20),
		UserStorageMB:         min(readLimit(keys.Get("userStorageMB")), 1<<30),
		UserLogMB:             min(readLimit(keys.Get("userLogMB")), 1<<30),
		UserTurns:             readLimit(keys.Get("userTurns")),
		UserStreams:           readLimit(keys.Get("userStreams")),
		UserRequestsPerMinute: readLimit(keys.Get("userRequestsPerMinute")),
		UserTokensPerDay:      readLimit(keys.Get("userTokensPerDay")),

		Retention: time.Duration(min(keys.Get("retentionDays").Count(1), 100*365)) * 24 * time.Hour,
		Lease:     keys.Get("lease").Duration(), Drain: keys.Get("drain").Duration(),
	}
	for _, host := range keys.Get("hosts").Names() {
		if strings.ContainsAny(host.Word(), "/:* ") {
			host.Want("a name with no scheme, port or wildcard, such as chat.example.com")
		}
		s.Hosts = append(s.Hosts, host.Word())
	}
	for _, origin := range keys.Get("origins").Names() {
		address := readAddress(origin, "https://app.example.com")
		if strings.Trim(address.Path, "/") != "" {
			origin.Want("a site with no path, such as https://app.example.com")
		}
		// Browsers leave the usual port out.
		usual := map[string]string{"http": ":80", "https": ":443"}[address.Scheme]
		s.Origins = append(s.Origins, address.Scheme+"://"+strings.TrimSuffix(address.Host, usual))
	}
	for _, key := range keys.Get("userState").Names() {
		s.UserState = append(s.UserState, key.Word())
	}
	var shown []string
	for _, item := range keys.Get("usersSee").Names() {
		shown = append(shown, item.OneOf("reasoning", "prompts", "results"))
	}
	s.ShowReasoning, s.ShowPrompts, s.ShowResults = slices.Contains(shown, "reasoning"), slices.Contains(shown, "prompts"), slices.Contains(shown, "results")
	// A misspelt limit must not pass for the default.
	keys.Unknown((*conf.Value).Errorf)
	return s
}

func readLimit(value *conf.Value) int {
	if value.IsSet() && !value.IsList() && !value.IsMapping() && strings.EqualFold(value.Word(), "none") {
		return -1
	}
	return value.Count(1)
}

func readOIDC(value *conf.Value) OIDC {
	if !value.IsSet() {
		return OIDC{}
	}
	keys := value.Section()
	o := OIDC{keys.Get("issuer").Word(), keys.Get("audience").Word(), keys.Get("adminClaim").Word(), keys.Get("adminValue").Word()}
	switch keys.Unknown((*conf.Value).Errorf); {
	case o.Issuer == "" || o.Audience == "":
		value.Errorf("oidc needs an issuer and an audience, which are the iss and aud of its tokens")
	case o.AdminValue != "" && o.AdminClaim == "":
		value.Errorf("adminValue needs an adminClaim, such as groups")
	default:
		readAddress(keys.Get("issuer"), "https://login.example.com")
	}
	return o
}

func readAddress(value *conf.Value, example string) url.URL {
	address, err := url.Parse(value.Word())
	if err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https" {
		value.Want("an address such as " + example)
		return url.URL{}
	}
	return *address
}
