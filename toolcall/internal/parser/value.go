package parser

import (
	"fmt"
	"strings"

	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
)

// value copies one value of the format's notation to the arguments, inside depth brackets.
func (p *Parser) value(depth int) {
	notation := p.layout.Arguments
	c := p.next()
	switch {
	case p.atString():
		p.write(`"`)
		if p.quoted(p.writeEscaped) {
			p.write(`"`)
		}
	case c != '{' && c != '[' && (c != '(' || notation != callsyntax.Python):
		p.scalar()
	case depth == jsonx.MaxDepth:
		p.fail(fmt.Sprintf("it is nested deeper than the limit of %d levels", jsonx.MaxDepth))
	case c == '{':
		p.object(depth + 1)
	default:
		p.list(depth + 1)
	}
}

// sequence reads items with commas between them, from the opening bracket that
// comes next to closer. It reports whether there was a comma.
func (p *Parser) sequence(closer byte, item func(index int)) (comma bool) {
	p.take(1)
	for index := 0; !p.acceptByte(closer); index++ {
		if item(index); p.broken {
			break
		}
		if p.acceptByte(',') {
			comma = true
		} else if p.at(0) != closer {
			p.expected("a comma or " + string(closer))
			break
		}
	}
	return comma
}

// members reads an object's keys, and calls value where each one's value stands.
func (p *Parser) members(value func(index int, key string)) (count int) {
	p.sequence('}', func(index int) {
		key := p.key()
		if !p.broken && !p.acceptByte(':') {
			p.expected("a colon")
		}
		if !p.broken {
			count++
			p.next()
			value(index, key)
		}
	})
	return count
}

func (p *Parser) key() (key string) {
	switch notation := p.layout.Arguments; {
	case p.atString():
		return p.text()
	case notation == callsyntax.Gemma:
		key = p.bare(":")
	case notation == callsyntax.Python && isDigit(p.at(0)):
		key = p.take(p.past(0, maxName, isDigit))
	}
	if key == "" {
		p.expected("a key in quotes")
	}
	return key
}

func (p *Parser) object(depth int) {
	p.writeEnd(p.members(func(index int, key string) {
		p.writeKey(index, key)
		if p.layout.Arguments == callsyntax.Gemma && depth == 1 && p.at(0) != '{' && p.at(0) != '[' && !p.atString() {
			p.bareValue(p.declared().Kinds(key))
		} else {
			p.value(depth)
		}
	}))
}

func (p *Parser) list(depth int) {
	closer, items := byte(']'), 0
	if p.at(0) == '(' {
		closer = ')'
	}
	p.write("[")
	comma := p.sequence(closer, func(index int) {
		if items++; index > 0 {
			p.write(",")
		}
		p.value(depth)
	})
	if closer == ')' && items == 1 && !comma {
		p.fault("a value in parentheses must be a tuple")
	}
	p.write("]")
}

func (p *Parser) scalar() {
	if p.layout.Arguments == callsyntax.Gemma {
		p.bareValue(0)
		return
	}
	word := gather(func(use func(string)) { p.while(func(c byte) bool { return isWordByte(c) || c == '+' }, use) })
	strict, ok := literal(word)
	if !ok && p.layout.Arguments == callsyntax.Python {
		strict, ok = pythonNumber(word)
	}
	switch {
	case word == "" || !p.has(0):
		p.expected("a value")
	case !ok:
		p.fail(fmt.Sprintf("%.40q is no literal value, and text goes in quotes", word))
	default:
		p.write(strict)
	}
}

func literal(word string) (strict string, ok bool) {
	switch word {
	case "true", "True", "false", "False":
		return strings.ToLower(word), true
	case "null", "None":
		return "null", true
	}
	return word, jsonx.IsNumber(word)
}

// bare reads text with no quotes in the Gemma notation, up to a bracket, a comma, a marker or one of stops.
func (p *Parser) bare(stops string) string {
	stops += ",{}[]<"
	return strings.TrimSpace(gather(func(use func(string)) {
		p.while(func(c byte) bool { return strings.IndexByte(stops, c) < 0 }, use)
	}))
}

func (p *Parser) bareValue(kinds callsyntax.Kinds) {
	if text := p.bare(""); text == "" || !p.has(0) {
		p.expected("a value")
	} else {
		p.typed(text, kinds)
	}
}

// typed writes text that has no quotes as the kind of value that the schema asks
// for. What cannot be that stays text, and the schema's check says what is wrong.
func (p *Parser) typed(text string, kinds callsyntax.Kinds) {
	trimmed := strings.TrimSpace(text)
	mayBeText := kinds == 0 || kinds.Has(jsonx.String)
	if !mayBeText && (strings.EqualFold(trimmed, "true") || strings.EqualFold(trimmed, "false")) {
		trimmed = strings.ToLower(trimmed)
	}
	strict, ok := literal(trimmed)
	if !ok && trimmed != "" && (!mayBeText || trimmed[0] == '{' || trimmed[0] == '[') {
		mended, err := jsonx.Mend(trimmed)
		if strict, ok = string(mended), err == nil; !ok && !mayBeText && (trimmed[0] == '{' || trimmed[0] == '[') {
			p.fault(err.Error())
		}
	}
	if ok && (!kinds.Has(jsonx.String) || kinds.Has(kindOf(strict))) {
		p.write(strict)
	} else {
		p.writeString(text)
	}
}

func kindOf(json string) jsonx.Kind {
	switch json[0] {
	case '{':
		return jsonx.Object
	case '[':
		return jsonx.Array
	case 't', 'f':
		return jsonx.Bool
	case 'n':
		return jsonx.Null
	}
	return jsonx.Number
}
