// Package textstream finds markers in a text that arrives in pieces. It holds back
// only what may be the start of a marker.
package textstream

import "strings"

// A Stopper ends a text before the first of its stops, for an API that cannot.
type Stopper struct {
	Stops []string
	// held is the end of the text so far, which may be the start of a stop.
	held string
}

// Pass takes the next piece, and returns what can be shown.
func (s *Stopper) Pass(piece string) (text string, stopped bool) {
	text = s.held + piece
	for _, stop := range s.Stops {
		if at := strings.Index(text, stop); at >= 0 && stop != "" {
			text, stopped = text[:at], true
		}
	}
	if stopped {
		return text, true
	}
	safe := len(text)
	for _, stop := range s.Stops {
		safe = min(safe, beforePartOf(text, stop))
	}
	s.held = text[safe:]
	return text[:safe], false
}

// Rest returns what was held back when the text ended.
func (s *Stopper) Rest() string { return s.held }

// beforePartOf returns where text ends in the start of marker, else its length.
func beforePartOf(text, marker string) int {
	for at := max(len(text)-len(marker)+1, 0); at < len(text); at++ {
		if strings.HasPrefix(marker, text[at:]) {
			return at
		}
	}
	return len(text)
}
