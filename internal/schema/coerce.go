package schema

import (
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// maxZeros bounds the zeros that are written out when 1e3 becomes 1000.
const maxZeros = 400

func (c *checker) checkType(n *node, v jsonx.Value) jsonx.Value {
	if !n.types.admits(v) {
		// Pydantic reads 90 as seconds, but not "90".
		if c.excuse(n.lists(v) || v.Kind == jsonx.Number && (n.format == "duration" || n.format == "time")) {
			return v
		}
		converted, ok := c.convert(n, v)
		if !ok {
			c.mustBe(func() string { return n.types.String() }, v)
			return v
		}
		v = converted
		c.changes++
	}
	// JSON Schema calls 3.0 an integer, but encoding/json does not.
	if c.mend && v.Kind == jsonx.Number && n.types&(typeInteger|typeNumber) == typeInteger && strings.ContainsAny(v.Text, ".eE") {
		d := jsonx.ParseDecimal(v.Text)
		switch {
		case d.Exponent > maxZeros:
			c.mustBe(func() string { return "a smaller integer" }, v)
			return v
		case d.Sign == 0:
			v.Text = "0"
		case d.Sign < 0:
			v.Text = "-" + d.Digits + strings.Repeat("0", int(d.Exponent))
		default:
			v.Text = d.Digits + strings.Repeat("0", int(d.Exponent))
		}
		c.changes++
	}
	return v
}

// convert gives v one of the node's types, if that needs no guess.
func (c *checker) convert(n *node, v jsonx.Value) (jsonx.Value, bool) {
	if !c.mend || v.Kind == jsonx.Null || v.Kind == jsonx.Array {
		return v, false
	}
	other := respell(v)
	if other.Kind != jsonx.Absent && n.types.admits(other) {
		return other, true
	}
	if loose := respellLoosely(v, n.types); c.foreign && loose.Kind != jsonx.Absent && n.types.admits(loose) {
		return loose, true
	}
	if !n.types.has(typeArray) || c.wrapped || n.prefixItems != nil {
		return v, false
	}
	// Blank text, "null" and a broken list are not lone items.
	if text := strings.TrimSpace(v.Text); v.Kind == jsonx.String && (text == "" || text[0] == '[' || other.Kind == jsonx.Null) {
		return v, false
	}
	found := c.aside(true, true, func() {
		c.wrapped = true
		v = c.checkAt(step{}, n.items, v)
	})
	// An object's own faults say more than "must be an array".
	wantsObjects := v.Kind == jsonx.Object && n.items != nil && n.items.types == typeObject
	return jsonx.NewArray(v), found.failures == 0 || wantsObjects
}

// respell returns the value that a string spells, or the string that spells a
// number or a boolean. Otherwise it returns the zero Value.
func respell(v jsonx.Value) jsonx.Value {
	if v.Kind == jsonx.Number || v.Kind == jsonx.Bool {
		return jsonx.NewString(v.Text)
	}
	if v.Kind != jsonx.String {
		return jsonx.Value{}
	}
	switch text := strings.TrimSpace(v.Text); {
	case jsonx.IsNumber(text):
		return jsonx.Value{Kind: jsonx.Number, Text: text}
	case strings.EqualFold(text, "true"), strings.EqualFold(text, "false"):
		return jsonx.NewBool(len(text) == len("true"))
	case text == "null", text == "None":
		return jsonx.Value{Kind: jsonx.Null}
	case strings.HasPrefix(text, "{"), strings.HasPrefix(text, "["):
		if strict, err := jsonx.Mend(text); err == nil {
			inner, _ := jsonx.Parse(strict) // Mend's output always parses
			return inner
		}
	}
	return jsonx.Value{}
}

func (c *checker) checkEnum(n *node, allowed []jsonx.Value, v jsonx.Value) jsonx.Value {
	if has(allowed, v) || c.excuse(n.outlistsEnum(allowed, v)) {
		return v
	}
	if c.mend {
		var readings []jsonx.Value
		other := respell(v)
		for _, a := range allowed {
			if jsonx.Equal(a, other) || a.Kind == jsonx.String && v.Kind == jsonx.String && strings.EqualFold(a.Text, v.Text) {
				readings = append(readings, a)
			}
		}
		if reading, ok := agreed(readings); ok {
			c.changes++
			return reading
		}
	}
	c.fail(func() string { return c.path.subject() + " must be " + choices(allowed, v) })
	return v
}
