package grammar

import (
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// A notation is a way to write values. Its zero value is JSON.
type notation struct {
	python bool
	// quote, if set, encloses a string that has no escapes, and keys are bare.
	quote string
}

// values writes the rules for one schema's values in one notation.
type values struct {
	*builder
	document
	notation
	rules map[string]string // by node
}

// newValues returns the root of a schema. One that is not JSON allows anything.
func newValues(b *builder, schema []byte, n notation) (*values, node) {
	root, _ := jsonx.Parse(schema)
	return &values{builder: b, document: document{root: &root}, notation: n, rules: map[string]string{}}, node{&root}
}

// value matches what fits n. Where that is nothing, or past a limit, it matches
// any value, and the check afterwards tells the model what is wrong.
func (v *values) value(n node) string {
	if name, known := v.rules[n.key()]; known {
		return name
	}
	if len(n) == 0 {
		return v.anything()
	}
	shapes := v.shapes(n)
	if len(shapes) == 0 || v.steps > maxSteps || v.text.Len() > maxSize {
		return v.anything()
	}
	// Most values are scalars, whose rules all tools share.
	if !slices.ContainsFunc(shapes, func(s shape) bool { return s.constant == nil && s.kind >= jsonx.Array }) {
		v.rules[n.key()] = v.rule(v.each(shapes)...)
		return v.rules[n.key()]
	}
	name := v.reserve()
	v.rules[n.key()] = name
	v.define(name, v.each(shapes)...)
	return name
}

func (v *values) anything() string {
	key := "any\x00" + strconv.FormatBool(v.python) + v.quote
	name, known := v.names[key]
	if !known {
		name = v.reserve()
		v.names[key] = name
		v.define(name, v.each(shapesOf(nil))...)
	}
	return name
}

func (v *values) each(shapes []shape) (alternatives []string) {
	for _, s := range shapes {
		alternatives = append(alternatives, v.shape(s))
	}
	return alternatives
}

func (v *values) shape(s shape) string {
	switch {
	case s.constant != nil:
		return v.constant(*s.constant)
	case s.kind == jsonx.String && s.source != "":
		return v.excerpt(s.source)
	case s.kind == jsonx.String:
		return v.string()
	case s.kind == jsonx.Number:
		return v.number(s.whole)
	case s.kind == jsonx.Bool:
		return v.rule(v.constant(jsonx.NewBool(true)), v.constant(jsonx.NewBool(false)))
	case s.kind == jsonx.Array:
		return seq(v.padded("["), v.items(s), `"]"`)
	case s.kind == jsonx.Object:
		return v.object(s)
	}
	return v.constant(jsonx.Value{Kind: jsonx.Null})
}

func (v *values) constant(c jsonx.Value) string {
	var parts []string
	switch {
	case c.Kind == jsonx.String:
		return v.quoted(c.Text)
	case c.Kind == jsonx.Array:
		for _, item := range c.Items {
			parts = append(parts, v.constant(item))
		}
		return seq(`"["`, strings.Join(parts, " "+v.comma()+" "), `"]"`)
	case c.Kind == jsonx.Object:
		for name, item := range c.All() {
			parts = append(parts, seq(v.key(name), v.colon(), v.constant(item)))
		}
		return seq(`"{"`, strings.Join(parts, " "+v.comma()+" "), `"}"`)
	case v.python && c.Kind == jsonx.Null:
		return `"None"`
	case v.python && c.Kind == jsonx.Bool:
		return literal(strings.ToUpper(c.Text[:1]) + c.Text[1:])
	}
	return literal(c.String())
}

func (v *values) quoted(text string) string {
	if v.quote != "" {
		return literal(v.quote + text + v.quote)
	}
	double := jsonx.NewString(text).String()
	if !v.python {
		return literal(double)
	}
	single := strings.NewReplacer(`\\`, `\\`, `\"`, `"`, `'`, `\'`).Replace(double[1 : len(double)-1])
	return v.rule(literal(double), literal("'"+single+"'"))
}

func (v *values) string() string {
	if v.quote != "" {
		return seq(literal(v.quote), v.without([]string{v.quote}, nil), literal(v.quote))
	}
	within := func(quote, escapes string) string {
		character := v.rule(`[^`+escape(quote, `"`)+`\x5C\x00-\x1F]`, seq(literal(`\`), oneOf(escapes)), literal(`\u`)+" [0-9a-fA-F]{4}")
		return seq(literal(quote), character+"*", literal(quote))
	}
	if v.python {
		return v.rule(within(`"`, `"'\bfnrt`), within(`'`, `"'\bfnrt`))
	}
	return v.rule(within(`"`, `"/\bfnrt`))
}

// number bounds the digits, which a small model may otherwise repeat without end.
func (v *values) number(whole bool) string {
	digits := v.rule(`"0"`, "[1-9] [0-9]{0,39}")
	integer := v.rule(digits, seq(`"-"`, digits))
	if whole {
		return integer
	}
	return v.rule(seq(integer, v.optional(`"." [0-9]{1,40}`), v.optional(`[eE] [\x2D+]? [0-9]{1,3}`)))
}

func (v *values) comma() string { return v.padded(",") }
func (v *values) colon() string { return seq(`":"`, v.optional(`" "`)) }

func (v *values) key(name string) string {
	if v.quote != "" && isBare(name) {
		return literal(name)
	}
	return v.quoted(name)
}

func isBare(name string) bool {
	return name != "" && strings.Trim(name, nameRest+strings.ToUpper(nameRest)+"-.") == ""
}

// items matches what stands between the brackets of an array.
func (v *values) items(s shape) string {
	at := func(i int) node {
		if i < len(s.prefix) {
			return s.prefix[i]
		}
		return s.items
	}
	counted := max(len(s.prefix), s.least, s.most, 1)
	for i := range counted + 1 {
		if (s.most < 0 || i < s.most) && len(v.shapes(at(i))) == 0 {
			s.most = i
		}
	}
	if s.most == 0 {
		return nothing
	}
	rest := nothing
	if s.most > 0 {
		counted = s.most
	} else {
		rest = v.rule(seq(v.comma(), v.value(s.items))) + "*"
	}
	for i := counted - 1; i >= 0; i-- {
		sequence := seq(v.comma(), v.value(at(i)), rest)
		if i == 0 {
			sequence = seq(v.value(at(i)), rest, v.space())
		}
		if i < s.least {
			rest = v.rule(sequence)
		} else {
			rest = v.optional(sequence)
		}
	}
	return rest
}

func (v *values) object(s shape) string {
	key := func(name string) string { return seq(v.key(name), v.colon()) }
	otherKey := func(name string) string {
		switch {
		case v.quote != "":
			return seq(name, v.colon())
		case len(s.properties) == 0:
			return seq(v.string(), v.colon())
		}
		return seq(literal(`"`), name, literal(`"`), v.colon())
	}
	members := v.members(s, v.comma(),
		func(p property) string { return seq(key(p.name), v.value(p.value)) },
		func(name string) string { return seq(otherKey(name), v.value(s.others)) })
	return seq(v.padded("{"), members, v.space(), `"}"`)
}

// members matches an object's properties in their order, of which the optional
// ones may be left out, and then others, whose name matches the rule given.
func (v *values) members(s shape, separator string, named func(property) string, other func(name string) string) string {
	// first matches from a property on if nothing came before it, and later if something did.
	first, later := nothing, nothing
	if s.open {
		var taken []string
		for _, p := range s.properties {
			taken = append(taken, strings.ToLower(p.name))
		}
		one := v.rule(other(v.nameExcept("", taken)))
		later = v.rule(seq(separator, one)) + "*"
		first = v.optional(one, later)
	}
	for _, p := range slices.Backward(s.properties) {
		if !p.required && len(v.shapes(p.value)) == 0 {
			continue
		}
		one := v.rule(named(p))
		if p.required {
			first, later = v.rule(seq(one, later)), v.rule(seq(separator, one, later))
		} else {
			first, later = v.rule(seq(one, later), first), v.rule(seq(separator, one, later), later)
		}
	}
	return first
}
