package parser

import (
	"fmt"
	"math/big"
	"strings"

	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
)

// A valueReader reads values in the notation of a format, and writes them as strict JSON.
type valueReader struct{ callWriter }

// value copies one value of the format's notation to the arguments, inside depth brackets.
func (r *valueReader) value(depth int) {
	notation := r.layout.Arguments
	c := r.next()
	switch {
	case r.atString():
		r.write(`"`)
		if r.quoted(r.writeEscaped) {
			r.write(`"`)
		}
	case c != '{' && c != '[' && (c != '(' || notation != callsyntax.Python):
		r.scalar()
	case depth == jsonx.MaxDepth:
		r.fail(fmt.Sprintf("it is nested deeper than the limit of %d levels", jsonx.MaxDepth))
	case c == '{':
		r.object(depth + 1)
	default:
		r.list(depth + 1)
	}
}

// sequence reads items with commas between them, from the opening bracket that
// comes next to closer. It reports whether there was a comma.
func (r *valueReader) sequence(closer byte, item func(index int)) (comma bool) {
	r.take(1)
	for index := 0; !r.acceptByte(closer); index++ {
		if item(index); r.broken {
			break
		}
		if r.acceptByte(',') {
			comma = true
		} else if r.at(0) != closer {
			r.expected("a comma or " + string(closer))
			break
		}
	}
	return comma
}

// members reads an object's keys, and calls value where each one's value stands.
func (r *valueReader) members(value func(index int, key string)) (count int) {
	r.sequence('}', func(index int) {
		key := r.key()
		if !r.broken && !r.acceptByte(':') {
			r.expected("a colon")
		}
		if !r.broken {
			count++
			r.next()
			value(index, key)
		}
	})
	return count
}

func (r *valueReader) key() (key string) {
	switch notation := r.layout.Arguments; {
	case r.atString():
		return r.text()
	case notation == callsyntax.Gemma:
		key = r.bare(":")
	case notation == callsyntax.Python && isDigit(r.at(0)):
		key = r.take(r.past(0, maxName, isDigit))
	}
	if key == "" {
		r.expected("a key in quotes")
	}
	return key
}

func (r *valueReader) object(depth int) {
	r.writeEnd(r.members(func(index int, key string) {
		r.writeKey(index, key)
		if r.layout.Arguments == callsyntax.Gemma && depth == 1 && r.at(0) != '{' && r.at(0) != '[' && !r.atString() {
			r.bareValue(r.declared().Kinds(key))
		} else {
			r.value(depth)
		}
	}))
}

func (r *valueReader) list(depth int) {
	closer, items := byte(']'), 0
	if r.at(0) == '(' {
		closer = ')'
	}
	r.write("[")
	comma := r.sequence(closer, func(index int) {
		if items++; index > 0 {
			r.write(",")
		}
		r.value(depth)
	})
	if closer == ')' && items == 1 && !comma {
		r.fault("a value in parentheses must be a tuple")
	}
	r.write("]")
}

func (r *valueReader) scalar() {
	if r.layout.Arguments == callsyntax.Gemma {
		r.bareValue(0)
		return
	}
	word := gather(func(use func(string)) { r.while(func(c byte) bool { return isWordByte(c) || c == '+' }, use) })
	strict, ok := literal(word)
	if !ok && r.layout.Arguments == callsyntax.Python {
		strict, ok = pythonNumber(word)
	}
	switch {
	case word == "" || !r.has(0):
		r.expected("a value")
	case !ok:
		r.fail(fmt.Sprintf("%.40q is no literal value, and text goes in quotes", word))
	default:
		r.write(strict)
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
func (r *valueReader) bare(stops string) string {
	stops += ",{}[]<"
	return strings.TrimSpace(gather(func(use func(string)) {
		r.while(func(c byte) bool { return strings.IndexByte(stops, c) < 0 }, use)
	}))
}

func (r *valueReader) bareValue(kinds callsyntax.Kinds) {
	if text := r.bare(""); text == "" || !r.has(0) {
		r.expected("a value")
	} else {
		r.typed(text, kinds)
	}
}

// typed writes text that has no quotes as the kind of value that the schema asks
// for. What cannot be that stays text, and the schema's check says what is wrong.
func (r *valueReader) typed(text string, kinds callsyntax.Kinds) {
	trimmed := strings.TrimSpace(text)
	mayBeText := kinds == 0 || kinds.Has(jsonx.String)
	if !mayBeText && (strings.EqualFold(trimmed, "true") || strings.EqualFold(trimmed, "false")) {
		trimmed = strings.ToLower(trimmed)
	}
	strict, ok := literal(trimmed)
	if !ok && trimmed != "" && (!mayBeText || trimmed[0] == '{' || trimmed[0] == '[') {
		mended, err := jsonx.Mend(trimmed)
		if strict, ok = string(mended), err == nil; !ok && !mayBeText && (trimmed[0] == '{' || trimmed[0] == '[') {
			r.fault(err.Error())
		}
	}
	if ok && (!kinds.Has(jsonx.String) || kinds.Has(kindOf(strict))) {
		r.write(strict)
	} else {
		r.writeString(text)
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

func (r *valueReader) ignoreValue() {
	r.call.muted = true
	r.value(1)
	r.call.muted = false
}

// arguments reads an object, a string that holds one, or null.
func (r *valueReader) arguments() {
	switch {
	case r.next() == '{':
		r.object(1)
	case r.atString():
		if text := r.text(); !r.broken {
			r.writeArguments(text)
		}
	case r.accept("null", "None"):
	default:
		if r.ignoreValue(); !r.broken {
			r.fault("its arguments must be a JSON object")
		}
	}
}

// writeArguments takes the arguments from their whole text.
func (r *valueReader) writeArguments(text string) {
	if strings.TrimSpace(text) == "" {
		return
	}
	switch strict, err := jsonx.Mend(text); {
	case err != nil:
		r.fault(err.Error())
	case strict[0] == '{':
		r.write(string(strict))
	case string(strict) != "null":
		r.fault("its arguments must be a JSON object")
	}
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
