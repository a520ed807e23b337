package term

import (
	"strings"
	"unicode"
	"unicode/utf8"
)

// inline renders the spans of a line whose earlier part ended in before. Unless
// the line is whole, it stops at a span that may yet close, and returns the rest.
func (s Style) inline(text string, before rune, whole bool) (shown, rest string, last rune) {
	var out strings.Builder
	for text != "" {
		used := strings.IndexAny(text, "*_~`[\\")
		if used < 0 {
			used = len(text)
		}
		rendered := text[:used]
		if used == 0 {
			window := text[:min(len(text), maxHeld)]
			final := whole || len(window) == maxHeld
			var open bool
			if rendered, used, open = s.span(window, before, final); open && !final {
				break
			}
			if used == 0 {
				rendered = leadingRun(window)
				used = len(rendered)
			}
		}
		out.WriteString(rendered)
		before, _ = utf8.DecodeLastRuneInString(text[:used])
		text = text[used:]
	}
	return out.String(), text, before
}

func (s Style) wholeInline(text string) string {
	shown, _, _ := s.inline(text, ' ', true)
	return shown
}

// span renders the span that text starts with, and says how many bytes it used.
// If there is none, open says whether more text could make one.
func (s Style) span(text string, before rune, final bool) (rendered string, used int, open bool) {
	marker := leadingRun(text)
	switch {
	case marker == text:
		return "", 0, true
	case marker == `\` && strings.ContainsAny(text[1:2], "*_~`|#"):
		return text[1:2], 2, false
	case marker == "[":
		return s.link(text, before)
	case marker[0] == '`':
		inner, ok := enclosed(text, marker, final, func(rune, rune) bool { return true })
		if !ok {
			return "", 0, true
		}
		return s.Paint(Cyan, inner), len(inner) + 2*len(marker), false
	}
	// Stricter than CommonMark, which would eat the stars of 2*3*4.
	attributes := emphasis(marker)
	if attributes == nil || isOperand(before) || text[len(marker)] == ' ' {
		return "", 0, false
	}
	inner, ok := enclosed(text, marker, final, func(before, after rune) bool {
		return before != ' ' && !isWord(after) && after != '('
	})
	if !ok {
		return "", 0, true
	}
	rendered = s.wholeInline(inner)
	for _, a := range attributes {
		rendered = s.Paint(a, rendered)
	}
	return rendered, len(inner) + 2*len(marker), false
}

// emphasis leaves out "__", which in replies is nearly always a name like __init__.
func emphasis(marker string) []Attribute {
	switch marker {
	case "*", "_":
		return []Attribute{italic}
	case "**":
		return []Attribute{Bold}
	case "***":
		return []Attribute{Bold, italic}
	case "~~":
		return []Attribute{struck}
	}
	return nil
}

// enclosed returns the text between the marker at the start and the one that closes it.
func enclosed(text, marker string, final bool, closes func(before, after rune) bool) (string, bool) {
	for at := len(marker); at < len(text); at++ {
		if text[at] != marker[0] {
			continue
		}
		run := leadingRun(text[at:])
		rest := text[at+len(run):]
		before, _ := utf8.DecodeLastRuneInString(text[:at])
		after, _ := utf8.DecodeRuneInString(rest)
		if run == marker && (final || rest != "") && closes(before, after) {
			return text[len(marker):at], true
		}
		at += len(run) - 1
	}
	return "", false
}

// link shows the address too, so that a label cannot disguise it.
func (s Style) link(text string, before rune) (rendered string, used int, open bool) {
	if isOperand(before) {
		return "", 0, false
	}
	label, rest, _ := strings.Cut(text[1:], "]")
	if rest == "" || rest[0] != '(' {
		return "", 0, rest == ""
	}
	address, _, closed := strings.Cut(rest[1:], ")")
	if !closed {
		return "", 0, true
	}
	rendered = s.Paint(underline, s.wholeInline(label)) + " (" + address + ")"
	return rendered, len(label) + len(address) + len("[]()"), false
}

// isWord leaves out scripts that put no spaces round their words.
func isWord(r rune) bool {
	return unicode.IsDigit(r) || unicode.In(r, unicode.Latin, unicode.Greek, unicode.Cyrillic)
}

func isOperand(r rune) bool { return isWord(r) || strings.ContainsRune(")]/", r) }
