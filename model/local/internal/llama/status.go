package llama

import (
	"fmt"
	"io"
	"sync"
	"sync/atomic"
	"time"
)

// A log gets a line once a wait has lasted firstLine, and another after each nextLine.
const firstLine, nextLine = 2 * time.Second, 10 * time.Second

// A Status says what the server is busy with. On a terminal it is a line that leaves no
// trace. Any other writer is told of long waits until the first reply. A nil Status shows nothing.
type Status struct {
	Writer   io.Writer
	Terminal bool

	replied atomic.Bool
	mu      sync.Mutex
	shown   string
	due     time.Time
}

// show replaces the line. The cursor stays at its start, where other output belongs.
func (s *Status) show(line string) {
	if s == nil {
		return
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	switch now := time.Now(); {
	case line == s.shown:
	case s.Terminal:
		_, _ = fmt.Fprintf(s.Writer, "\r%-*s\r", len(s.shown), line)
	case s.shown == "":
		s.due = now.Add(firstLine)
	case line != "" && !now.Before(s.due) && !s.replied.Load():
		_, _ = fmt.Fprintln(s.Writer, line)
		s.due = now.Add(nextLine)
	}
	s.shown = line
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
