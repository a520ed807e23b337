package convention

import (
	"strings"

	"github.com/troupe/troupe"
)

// Samples reads samples.txt, which has "ROLE: TEXT" on each line. It also returns
// the numbers of the lines that are neither that, blank, nor a heading.
func Samples(text string) (samples []troupe.Message, skipped []int) {
	for i, line := range strings.Split(text, "\n") {
		line = strings.TrimSpace(line)
		role, said, _ := strings.Cut(line, ":")
		role, said = strings.TrimSpace(role), strings.TrimSpace(said)
		switch {
		case line == "", line[0] == '#':
		case said == "", role == "", strings.ContainsAny(role, " \t"):
			skipped = append(skipped, i+1)
		case strings.EqualFold(role, "user"):
			samples = append(samples, troupe.User(said))
		default:
			samples = append(samples, troupe.Message{Role: troupe.RoleAssistant, Text: said})
		}
	}
	return samples, skipped
}
