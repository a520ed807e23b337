package netguard

import (
	"net/url"
	"strings"
)

// Access says where a guarded client connects, a line each, for a utility's Access.
// Each line starts with action, such as "reads pages on".
func Access(action string, allowHosts []string) []string {
	lines := []string{action + " any public address"}
	for _, entry := range allowHosts {
		entry = strings.TrimSpace(entry)
		if u, err := url.Parse(entry); err == nil && u.Host != "" {
			entry = u.Host // a URL's other parts do not count, and may hold a secret
		}
		lines = append(lines, action+" "+entry)
	}
	return lines
}
