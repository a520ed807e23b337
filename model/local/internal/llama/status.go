package llama

import (
	"fmt"
	"io"
	"sync"
)

// A Status is a line on a terminal that says what the server is busy with, and
// leaves no trace. A nil Status shows nothing.
type Status struct {
	Terminal io.Writer

	mu    sync.Mutex
	shown string
}

// show replaces the line. The cursor stays at its start, where other output belongs.
func (s *Status) show(line string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if line != s.shown {
		_, _ = fmt.Fprintf(s.Terminal, "\r%-*s\r", len(s.shown), line)
		s.shown = line
	}
}

// minShownTokens are read too soon for a status to help.
const minShownTokens = 32

// A reading is how far the server is with a prompt, in tokens. Processed includes Cache.
type reading struct{ Total, Cache, Processed int }

func (r reading) String() string {
	if r.Total-r.Cache < minShownTokens || r.Processed >= r.Total {
		return ""
	}
	return fmt.Sprintf("Reading the prompt: %d of %d tokens", r.Processed, r.Total)
}
