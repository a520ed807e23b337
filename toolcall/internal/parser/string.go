package parser

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/callsyntax"
)

// atString reports whether a string comes next.
func (r *valueReader) atString() bool {
	switch c := r.at(0); {
	case isQuote(c):
		return true
	case r.layout.Arguments == callsyntax.Gemma:
		return r.markerAt(0, []string{r.layout.Quote}) != ""
	default:
		return r.layout.Arguments == callsyntax.Python && (c|0x20 == 'r' || c|0x20 == 'u') && isQuote(r.at(1))
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// text returns the string that comes next.
func (r *valueReader) text() string { return gather(func(use func(string)) { r.quoted(use) }) }

// quoted hands on the text of the string that comes next, and reports whether it is whole.
func (r *valueReader) quoted(use func(string)) bool {
	if r.at(0) == '<' {
		quote := r.take(len(r.layout.Quote))
		if r.take(len(r.until(newMarkerSet([]string{quote}), use))) == "" {
			r.fail(cutOff)
			return false
		}
		return true
	}
	raw := !isQuote(r.at(0)) && r.take(1)[0]|0x20 == 'r'
	c, size := r.at(0), 1
	if r.layout.Arguments == callsyntax.Python && r.at(1) == c && r.at(2) == c {
		size = 3
	}
	for r.take(size); ; {
		r.while(func(b byte) bool { return b != c && b != '\\' }, use)
		switch {
		case !r.has(0) || r.at(0) == '\\' && !r.has(1):
			r.take(len(r.rest))
			r.fail(cutOff)
			return false
		case r.at(0) == '\\':
			use(r.escape(raw))
		case size == 1 || r.at(1) == c && r.at(2) == c:
			r.take(size)
			return true
		default:
			use(r.take(1))
		}
	}
}

// escape takes a backslash with what it escapes, and returns the text that they stand for.
func (r *valueReader) escape(raw bool) string {
	const letters, meanings = `nrtbf\"'/av`, "\n\r\t\b\f\\\"'/\a\v"
	c, python := r.at(1), r.layout.Arguments == callsyntax.Python
	switch i := strings.IndexByte(letters, c); {
	case raw && c < utf8.RuneSelf:
		return r.take(2)
	case i >= 0 && (python && c != '/' || !python && c != 'a' && c != 'v'):
		r.take(2)
		return meanings[i : i+1]
	case c == 'u':
		if unit, ok := r.codePoint(4); ok {
			return r.utf16(unit)
		}
	case python:
		if text, ok := r.pythonEscape(c); ok {
			return text
		}
	}
	// In "C:\dir\new" this shows that the \n is no newline either, so it is not mended.
	if r.has(r.past(2, 8, isHex)) {
		r.fault(`a backslash in a string must be written as \\`)
	}
	return r.take(1)
}

// utf16 takes the escape of unit, and the next one if they are a pair.
func (r *valueReader) utf16(unit rune) string {
	if r.take(6); utf16.IsSurrogate(unit) && r.at(0) == '\\' && r.at(1) == 'u' {
		low, _ := r.codePoint(4)
		if whole := utf16.DecodeRune(unit, low); whole != utf8.RuneError {
			r.take(6)
			return string(whole)
		}
	}
	return string(unit)
}

// codePoint reads the hexadecimal digits of the escape that comes next.
func (r *valueReader) codePoint(digits int) (rune, bool) {
	end := r.past(2, digits, isHex)
	n, err := strconv.ParseUint(r.rest[2:end], 16, 21)
	return rune(n), err == nil && end == 2+digits
}

func isHex(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }

// pythonEscape takes an escape that JSON lacks. Python keeps the backslash of an unknown one.
func (r *valueReader) pythonEscape(c byte) (text string, ok bool) {
	isOctal := func(c byte) bool { return '0' <= c && c <= '7' }
	switch {
	case c == '\n':
		r.take(2)
		return "", true
	case isOctal(c):
		n, _ := strconv.ParseUint(r.take(r.past(1, 3, isOctal))[1:], 8, 16)
		return string(rune(n)), true
	case c == 'x' || c == 'U':
		digits := 2
		if c == 'U' {
			digits = 8
		}
		point, ok := r.codePoint(digits)
		if ok {
			r.take(2 + digits)
		}
		return string(point), ok
	case c == 'N':
		return "", false
	}
	return r.take(1), true
}
