package parser

import (
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/callsyntax"
)

// atString reports whether a string comes next.
func (p *Parser) atString() bool {
	switch c := p.at(0); {
	case isQuote(c):
		return true
	case p.layout.Arguments == callsyntax.Gemma:
		return p.markerAt(0, []string{p.layout.Quote}) != ""
	default:
		return p.layout.Arguments == callsyntax.Python && (c|0x20 == 'r' || c|0x20 == 'u') && isQuote(p.at(1))
	}
}

func isQuote(c byte) bool { return c == '"' || c == '\'' }

// text returns the string that comes next.
func (p *Parser) text() string { return gather(func(use func(string)) { p.quoted(use) }) }

// quoted hands on the text of the string that comes next, and reports whether it is whole.
func (p *Parser) quoted(use func(string)) bool {
	if p.at(0) == '<' {
		quote := p.take(len(p.layout.Quote))
		if p.take(len(p.until(newMarkerSet([]string{quote}), use))) == "" {
			p.fail(cutOff)
			return false
		}
		return true
	}
	raw := !isQuote(p.at(0)) && p.take(1)[0]|0x20 == 'r'
	c, size := p.at(0), 1
	if p.layout.Arguments == callsyntax.Python && p.at(1) == c && p.at(2) == c {
		size = 3
	}
	for p.take(size); ; {
		p.while(func(b byte) bool { return b != c && b != '\\' }, use)
		switch {
		case !p.has(0) || p.at(0) == '\\' && !p.has(1):
			p.take(len(p.rest))
			p.fail(cutOff)
			return false
		case p.at(0) == '\\':
			use(p.escape(raw))
		case size == 1 || p.at(1) == c && p.at(2) == c:
			p.take(size)
			return true
		default:
			use(p.take(1))
		}
	}
}

// escape takes a backslash with what it escapes, and returns the text that they stand for.
func (p *Parser) escape(raw bool) string {
	const letters, meanings = `nrtbf\"'/av`, "\n\r\t\b\f\\\"'/\a\v"
	c, python := p.at(1), p.layout.Arguments == callsyntax.Python
	switch i := strings.IndexByte(letters, c); {
	case raw && c < utf8.RuneSelf:
		return p.take(2)
	case i >= 0 && (python && c != '/' || !python && c != 'a' && c != 'v'):
		p.take(2)
		return meanings[i : i+1]
	case c == 'u':
		if r, ok := p.codePoint(4); ok {
			return p.utf16(r)
		}
	case python:
		if text, ok := p.pythonEscape(c); ok {
			return text
		}
	}
	// In "C:\dir\new" this shows that the \n is no newline either, so it is not mended.
	if p.has(p.past(2, 8, isHex)) {
		p.fault(`a backslash in a string must be written as \\`)
	}
	return p.take(1)
}

// utf16 takes the escape of r, and the next one if they are a pair.
func (p *Parser) utf16(r rune) string {
	if p.take(6); utf16.IsSurrogate(r) && p.at(0) == '\\' && p.at(1) == 'u' {
		low, _ := p.codePoint(4)
		if whole := utf16.DecodeRune(r, low); whole != utf8.RuneError {
			p.take(6)
			return string(whole)
		}
	}
	return string(r)
}

// codePoint reads the hexadecimal digits of the escape that comes next.
func (p *Parser) codePoint(digits int) (rune, bool) {
	end := p.past(2, digits, isHex)
	n, err := strconv.ParseUint(p.rest[2:end], 16, 21)
	return rune(n), err == nil && end == 2+digits
}

func isHex(c byte) bool { return isDigit(c) || 'a' <= c|0x20 && c|0x20 <= 'f' }
