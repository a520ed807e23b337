package apicall

import (
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/troupe/troupe/tool/internal/fetch"
)

// Allowed describes the allowHosts setting as lines of a utility's Access.
func Allowed(hosts []string) (lines []string) {
	for _, host := range hosts {
		if u, err := url.Parse(strings.TrimSpace(host)); err == nil && fetch.IsWeb(u) {
			host = u.Host
		}
		lines = append(lines, "may connect to "+host)
	}
	return lines
}

// JoinQueries joins the queries that are not empty.
func JoinQueries(queries ...string) string {
	return strings.Join(slices.DeleteFunc(slices.Clone(queries), func(q string) bool { return q == "" }), "&")
}

// EscapeQuery escapes what may not appear in a query, such as the space in
// ?city=New York, and leaves the rest as written: signed URLs depend on that.
func EscapeQuery(query string) string {
	var out strings.Builder
	for i, c := range []byte(query) {
		escape := c <= ' ' || c > '~' || strings.IndexByte("\"<>\\^`{|}", c) >= 0
		if c == '%' {
			_, err := url.QueryUnescape(query[i:min(i+3, len(query))])
			escape = err != nil
		}
		if escape {
			fmt.Fprintf(&out, "%%%02X", c)
		} else {
			out.WriteByte(c)
		}
	}
	return out.String()
}
