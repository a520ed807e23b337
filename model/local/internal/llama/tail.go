package llama

import (
	"fmt"
	"strings"

	"github.com/troupe/troupe/internal/proc"
)

type tail struct{ proc.Tail }

// explain adds to err the first line that reports an error, since the later
// ones are its consequences, or else the last line.
func (t *tail) explain(err error) error {
	cause := ""
	for line := range strings.Lines(t.String()) {
		if line = strings.TrimSpace(line); line != "" {
			cause = line
		}
		if strings.Contains(strings.ToLower(line), "error") {
			break
		}
	}
	if cause == "" {
		return err
	}
	return fmt.Errorf("%w: %.300s", err, cause)
}
