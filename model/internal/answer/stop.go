package answer

import (
	"strings"

	"github.com/troupe/troupe/model/internal/rawjson"
)

// A stopper ends a text before the first stop sequence that is complete in it.
type stopper struct {
	// held is the end of the text so far, which may be the start of a stop.
	held, buffer []byte
	stopped      bool
}

// pass takes the next piece, and returns what can be shown. That is valid until the next call.
func (s *stopper) pass(piece []byte, stops []string) []byte {
	if s.stopped {
		return nil
	}
	s.buffer = append(append(s.buffer[:0], s.held...), piece...)
	text := rawjson.View(s.buffer)
	start, end := len(text), len(text)
	for _, stop := range stops {
		if at := strings.Index(text[:end], stop); stop != "" && at >= 0 && (at+len(stop) < end || at < start) {
			start, end, s.stopped = at, at+len(stop), true
		}
	}
	if s.held = nil; !s.stopped {
		for _, stop := range stops {
			start = min(start, beforePartOf(text, stop))
		}
		s.held = s.buffer[start:]
	}
	return s.buffer[:start]
}

// beforePartOf returns where text ends in the start of marker, else its length.
func beforePartOf(text, marker string) int {
	for at := max(len(text)-len(marker)+1, 0); at < len(text); at++ {
		if strings.HasPrefix(marker, text[at:]) {
			return at
		}
	}
	return len(text)
}
