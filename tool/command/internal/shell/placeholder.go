package shell

import (
	"fmt"
	"iter"
	"math/bits"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/suggest"
)

// Before a command is parsed, each placeholder becomes one private-use character,
// which the parser takes as plain text and never as part of a name.
const firstMarker = '\U0010FF00'

func isMarker(r rune) bool { return r >= firstMarker && r < firstMarker+MaxParams }

// A set holds parameters by index.
type set uint64

func (s set) first() int { return bits.TrailingZeros64(uint64(s)) }

func (s set) all() iter.Seq[int] {
	return func(yield func(int) bool) {
		for s != 0 && yield(s.first()) {
			s &= s - 1
		}
	}
}

func markersIn(text string) (found set) {
	for _, r := range text {
		if isMarker(r) {
			found |= 1 << (r - firstMarker)
		}
	}
	return found
}

// segments yields each stretch of text with the parameter that follows it. The
// last stretch, which may be empty, comes with -1.
func segments(text string) iter.Seq2[string, int] {
	return func(yield func(string, int) bool) {
		start := 0
		for i, r := range text {
			if isMarker(r) {
				if !yield(text[start:i], int(r-firstMarker)) {
					return
				}
				start = i + utf8.RuneLen(r)
			}
		}
		yield(text[start:], -1)
	}
}

// mark replaces placeholders by markers. Double braces around anything but a
// name, as in {{.ID}}, belong to some other program and are left alone.
func mark(command string, params []Param) (string, error) {
	var out strings.Builder
	for {
		before, after, found := strings.Cut(command, "}}")
		open := strings.LastIndex(before, "{{")
		if !found {
			return out.String() + command, nil
		}
		command = after
		if open < 0 {
			out.WriteString(before + "}}")
			continue
		}
		name := strings.TrimSpace(before[open+2:])
		switch i := slices.IndexFunc(params, func(p Param) bool { return strings.EqualFold(p.Name, name) }); {
		case i >= 0:
			out.WriteString(before[:open] + string(firstMarker+rune(i)))
		case looksLikeName(name):
			return "", unknownPlaceholder(name, params)
		default:
			out.WriteString(before + "}}")
		}
	}
}

func looksLikeName(text string) bool {
	for word := range strings.SplitSeq(text, " ") {
		if word == "" || word[0] == '.' || word[0] == '-' || strings.ContainsFunc(word, func(r rune) bool {
			return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-.", r)
		}) {
			return false
		}
	}
	return true
}

func unknownPlaceholder(name string, params []Param) error {
	var names []string
	for _, p := range params {
		names = append(names, p.Name)
	}
	advice := suggest.Hint(name, names)
	if advice == "" {
		advice = "; add it to the parameters"
	}
	return fmt.Errorf("{{%.60s}} names no parameter%s", name, advice)
}

func unmark(text string, params []Param) string {
	var out strings.Builder
	for before, param := range segments(text) {
		if out.WriteString(before); param >= 0 {
			out.WriteString("{{" + params[param].Name + "}}")
		}
	}
	return out.String()
}
