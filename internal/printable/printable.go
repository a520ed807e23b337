// Package printable makes text from models and tools safe to print. What it returns
// cannot move a terminal's cursor, set its title or reach the clipboard.
package printable

import (
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// Clean makes control characters visible, so that a terminal does not obey them.
// It keeps tabs and line feeds, and drops carriage returns.
func Clean(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t' || !unicode.IsControl(r):
			return r
		case r == '\r':
			return -1
		case r < ' ':
			return '␀' + r
		}
		return unicode.ReplacementChar
	}, text)
}

// Line is [Clean] on one line. It also shows the characters that reorder text,
// since people decide on what such lines say.
func Line(text string) string {
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\n' || r == '\t':
			return ' '
		case unicode.Is(unicode.Bidi_Control, r):
			return unicode.ReplacementChar
		}
		return r
	}, Clean(strings.TrimSpace(text)))
}

// Brief is [Line], cut to at most width columns.
func Brief(text string, width int) string {
	text = strings.Join(strings.Fields(Line(text)), " ")
	used, fits := 0, 0
	for clusters := uniseg.NewGraphemes(text); clusters.Next(); {
		used += clusters.Width()
		if used > width {
			return text[:fits] + "…"
		}
		if used < width {
			_, fits = clusters.Positions()
		}
	}
	return text
}
