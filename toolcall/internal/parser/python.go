package parser

import (
	"math/big"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// expressions reads Python calls. Only literals are values: nothing is evaluated.
func (p *Parser) expressions() {
	defer p.unfence(p.fence())
	// Llama 4's own template has JSON objects, after an empty pair of markers.
	closer := len(p.markerAt(0, p.markup.Call.Close))
	switch {
	case p.markup.Unmarked && p.at(p.gap(closer)) == '{':
		p.take(closer)
		p.objects()
	case p.next() == '[':
		p.sequence(']', func(int) { p.expression() })
	case p.tentative:
		p.refute()
	default:
		for p.expression(); !p.broken && p.accept(","); {
			p.expression()
		}
	}
}

func (p *Parser) expression() {
	p.begin()
	name := p.word()
	if name == "" || p.next() != '(' {
		p.expected("a tool's name and (")
		return
	}
	if p.setName(name); p.broken {
		return
	}
	count := 0
	p.sequence(')', func(index int) {
		var key string
		if p.atString() {
			key = p.text()
		} else if key = p.word(); key == "" {
			p.expected("name=value")
		}
		if !p.broken && !p.acceptByte('=') {
			p.expected("name=value")
		}
		if !p.broken {
			count++
			p.writeKey(index, key)
			p.value(1)
		}
	})
	p.writeEnd(count)
}

// pythonEscape takes an escape that JSON lacks. Python keeps the backslash of an unknown one.
func (p *Parser) pythonEscape(c byte) (text string, ok bool) {
	isOctal := func(c byte) bool { return '0' <= c && c <= '7' }
	switch {
	case c == '\n':
		p.take(2)
		return "", true
	case isOctal(c):
		n, _ := strconv.ParseUint(p.take(p.past(1, 3, isOctal))[1:], 8, 16)
		return string(rune(n)), true
	case c == 'x' || c == 'U':
		digits := 2
		if c == 'U' {
			digits = 8
		}
		r, ok := p.codePoint(digits)
		if ok {
			p.take(2 + digits)
		}
		return string(r), ok
	case c == 'N':
		return "", false
	}
	return p.take(1), true
}

// pythonNumber respells a number that JSON would spell otherwise, such as 1_000, .5 or 0xff.
func pythonNumber(word string) (string, bool) {
	digits := strings.TrimLeft(word, "+-")
	if len(word) > maxName || len(word)-len(digits) > 1 || digits == "" {
		return "", false
	}
	// Go reads 007 as octal; to Python it is an error.
	if n, ok := new(big.Int).SetString(word, 0); ok && (digits[0] != '0' || len(digits) > 1 && isLetter(digits[1])) {
		return n.String(), true
	}
	mantissa, exponent, scaled := strings.Cut(strings.ToLower(strings.ReplaceAll(digits, "_", "")), "e")
	whole, fraction, pointed := strings.Cut(mantissa, ".")
	if whole+fraction == "" || digits[0] == '_' {
		return "", false
	}
	number := strings.TrimPrefix(word[:len(word)-len(digits)], "+") + whole
	if whole == "" {
		number += "0"
	}
	if pointed && fraction == "" {
		fraction = "0"
	}
	if pointed {
		number += "." + fraction
	}
	if scaled {
		number += "e" + exponent
	}
	return number, jsonx.IsNumber(number)
}
