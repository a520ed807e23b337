// Package content handles what messages and tool results hold: it reads the files
// of --attach, shows content as text, and saves the files that tools return.
package content

import (
	"cmp"
	"strings"

	"github.com/troupe/troupe"
)

// Text returns a message's text, with a line for each of its files.
func Text(m *troupe.Message) string {
	var lines []string
	if m.Text != "" {
		lines = append(lines, m.Text)
	}
	for _, part := range m.Parts {
		if part.MediaType == "" {
			lines = append(lines, part.Text)
		} else {
			lines = append(lines, "["+strings.TrimSpace(part.MediaType+" "+cmp.Or(part.Name, part.URL))+"]")
		}
	}
	return strings.Join(lines, "\n")
}
