package config

import (
	"net/url"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/server/settings"
)

func readServer(keys *conf.Section) settings.Server {
	s := settings.Server{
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

func readOIDC(value *conf.Value) settings.OIDC {
	if !value.IsSet() {
		return settings.OIDC{}
	}
	keys := value.Section()
	o := settings.OIDC{Issuer: keys.Get("issuer").Word(), Audience: keys.Get("audience").Word(), AdminClaim: keys.Get("adminClaim").Word(), AdminValue: keys.Get("adminValue").Word()}
	o.Scope = keys.Get("scope").Word()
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
