package database

import (
	"net/url"
	"slices"
	"strings"
)

// WithoutPassword returns a database's URL in a form that may be printed, and a path as it is.
// If it cannot be sure where the password ends, it returns only the scheme.
func WithoutPassword(database string) string {
	scheme, rest, isURL := strings.Cut(strings.TrimSpace(database), "://")
	if !isURL {
		return database
	}
	var user string
	if login, after, found := strings.Cut(rest, "@"); found {
		if strings.ContainsAny(login, "/?#") || strings.Contains(after, "@") {
			return scheme + "://"
		}
		user, _, _ = strings.Cut(login, ":")
		user, rest = user+"@", after
	}
	rest, query, _ := strings.Cut(rest, "?")
	parameters := slices.DeleteFunc(strings.Split(query, "&"), func(parameter string) bool {
		name, _, hasValue := strings.Cut(parameter, "=")
		name, err := url.QueryUnescape(name)
		return !hasValue || err != nil || strings.Contains(strings.ToLower(name), "password")
	})
	return strings.TrimSuffix(scheme+"://"+user+rest+"?"+strings.Join(parameters, "&"), "?")
}
