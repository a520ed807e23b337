package parser

import (
	"slices"
	"strings"
)

// A markerSet finds the first of several markers in text.
type markerSet struct {
	markers []string
	starts  [256]bool
}

func newMarkerSet(lists ...[]string) *markerSet {
	set := &markerSet{markers: slices.Concat(lists...)}
	for _, marker := range set.markers {
		set.starts[marker[0]] = true
	}
	return set
}

// find returns the first marker and its place. Without one, the place is where
// the text could still become a marker, or else its end.
func (s *markerSet) find(text string, ended bool) (at int, marker string) {
	for at = range len(text) {
		if s.starts[text[at]] {
			if marker, undecided := match(text[at:], s.markers, ended); undecided || marker != "" {
				return at, marker
			}
		}
	}
	return len(text), ""
}

// match returns the first of markers that text starts with, or says that more text must decide.
func match(text string, markers []string, ended bool) (marker string, undecided bool) {
	for _, marker := range markers {
		inWord := isLetter(marker[len(marker)-1])
		switch {
		case len(text) < len(marker) || len(text) == len(marker) && inWord:
			if !ended && strings.HasPrefix(marker, text) {
				return "", true
			}
		case strings.HasPrefix(text, marker) && (!inWord || !isWordByte(text[len(marker)])):
			return marker, false
		}
	}
	return "", false
}

func isSpace(c byte) bool  { return c == ' ' || c == '\n' || c == '\t' || c == '\r' }
func isLetter(c byte) bool { return 'a' <= c|0x20 && c|0x20 <= 'z' }
func isDigit(c byte) bool  { return '0' <= c && c <= '9' }

func isWordByte(c byte) bool {
	return isLetter(c) || isDigit(c) || c == '_' || c == '-' || c == '.' || c == '$'
}

// isNameByte admits more than a tool's name may hold, so that a wrong name is reported as that.
func isNameByte(c byte) bool { return isWordByte(c) || c == ':' || c == '/' || c >= 0x80 }
