package grammar

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
)

// calls matches one call or more, in the syntax's layout.
func (w writer) calls() string {
	l, m := &w.Syntax.Layout, &w.Syntax.Markup
	var each []string
	for _, tool := range w.Tools {
		each = append(each, seq(literal(tool.Name), w.id(), w.anyOf(spellings(l.AfterName)), w.arguments(tool), w.idMember()))
	}
	call := w.rule(each...)

	var starts []string
	for _, before := range w.beforeName() {
		starts = append(starts, l.Open+before)
	}
	// Some models leave out the outer marker.
	if i := strings.Index(starts[0], m.Loose); i > 0 {
		starts = append(starts, starts[0][i:])
	}
	end := literal(l.AfterCall + l.Close)
	// Harmony's closing marker ends the reply, which llama.cpp allows only where the grammar may end.
	if m.Family == callsyntax.Channels {
		end = w.optional(end)
	}
	// A small model that may repeat a forced call often does, up to the output limit.
	if w.Choice.Required && w.Choice.Name != "" {
		return w.rule(seq(w.anyOf(starts), call, end))
	}
	separators := spellings(l.Separator)
	if l.Separator == "\n" {
		separators = append(separators, "") // as some tuned models have it
	}
	next := w.rule(seq(literal(l.AfterCall), w.anyOf(separators), w.anyOf(w.beforeName()), call))
	return w.rule(seq(w.anyOf(starts), call, fmt.Sprintf("%s{0,%d}", next, maxCalls-1), end))
}

func (w writer) beforeName() []string {
	before := w.Syntax.Layout.BeforeName
	if rest, isObject := strings.CutPrefix(before, "{"); isObject && w.Syntax.Markup.Unmarked {
		// Llama 3 often copies this from the list of tools.
		return slices.Concat(spellings(before), spellings(`{"type": "function", `+rest))
	}
	return spellings(before)
}

// spellings returns a part of a layout with and without the spaces after punctuation.
func spellings(text string) []string {
	return slices.Compact([]string{text, strings.NewReplacer(": ", ":", ", ", ",", "; ", ";").Replace(text)})
}

// id matches what tells one call from another, after the name.
func (w writer) id() string {
	l, m := &w.Syntax.Layout, &w.Syntax.Markup
	switch {
	case l.Numbered:
		return `":" [0-9]{1,6}`
	case m.CallID != "" && slices.Contains(m.NameEnd, l.AfterName):
		return w.optional(literal(m.CallID), "[A-Za-z0-9]{1,32}")
	}
	return nothing
}

// idMember matches the id that Mistral's older models write after the arguments.
func (w writer) idMember() string {
	if m := &w.Syntax.Markup; m.CallID == "" || slices.Contains(m.NameEnd, w.Syntax.Layout.AfterName) {
		return nothing
	}
	return w.optional(w.anyOf(spellings(`, "id": "`)), "[A-Za-z0-9]{1,32}", literal(`"`))
}

func (w writer) arguments(tool *troupe.Tool) string {
	l := &w.Syntax.Layout
	v, root := newValues(w.builder, tool.Parameters.JSON(), notation{python: l.Arguments == callsyntax.Python, quote: l.Quote})
	shapes := slices.DeleteFunc(v.shapes(root), func(s shape) bool { return s.kind != jsonx.Object || s.constant != nil })
	if len(shapes) == 0 {
		shapes = []shape{{kind: jsonx.Object, open: true}}
	}
	var alternatives []string
	for _, s := range shapes {
		s.open = s.open && !s.empty
		switch l.Arguments {
		case callsyntax.Python:
			alternatives = append(alternatives, v.keywords(s))
		case callsyntax.Tags:
			alternatives = append(alternatives, w.tags(v, s))
		default:
			alternatives = append(alternatives, v.object(s))
		}
	}
	arguments := w.rule(alternatives...)
	if l.Wrapper == "" || callsyntax.ParametersOf([]*troupe.Tool{tool}, tool.Name).Has(l.Wrapper) {
		return arguments
	}
	return w.rule(arguments, seq(v.padded("{"), v.key(l.Wrapper), v.colon(), arguments, w.space(), `"}"`))
}

// keywords matches the arguments of a Python call.
func (v *values) keywords(s shape) string {
	return v.members(s, v.comma(),
		func(p property) string {
			key := literal(p.name)
			if !isBare(p.name) {
				key = v.quoted(p.name)
			}
			return seq(key, `"="`, v.value(p.value))
		},
		func(name string) string { return seq(name, `"="`, v.value(s.others)) })
}

// tags matches arguments that each stand between markers: strings as they are, other values as JSON.
func (w writer) tags(v *values, s shape) string {
	l := &w.Syntax.Layout
	afterJSONKey := l.AfterJSONKey
	if afterJSONKey == "" {
		afterJSONKey = l.AfterKey
	}
	// Nothing is escaped, so these markers would end a string.
	markers := append(slices.Clone(w.Syntax.Markup.Value.Close), l.BeforeKey)
	argument := func(key string, value node) string {
		shapes := v.shapes(value)
		if len(shapes) == 0 || w.text.Len() > maxSize {
			shapes = shapesOf(nil)
		}
		var texts, others, values []string
		for _, s := range shapes {
			switch {
			case s.kind != jsonx.String:
				others = append(others, v.shape(s))
			case s.constant != nil:
				texts = append(texts, literal(s.constant.Text))
			default:
				texts = append(texts, w.without(markers, nil))
			}
		}
		if len(texts) > 0 {
			values = append(values, seq(literal(l.AfterKey), w.rule(texts...)))
		}
		if len(others) > 0 {
			values = append(values, seq(literal(afterJSONKey), w.rule(others...)))
		}
		return seq(literal(l.BeforeKey), key, w.rule(values...), literal(l.AfterValue))
	}
	return v.members(s, nothing,
		func(p property) string { return argument(literal(p.name), p.value) },
		func(name string) string { return argument(name, s.others) })
}
