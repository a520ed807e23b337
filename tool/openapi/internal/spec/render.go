package spec

import (
	"bytes"
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

const (
	maxDepth             = 16
	maxDescription       = 600
	maxNestedDescription = 200
	// punctuation is about what a schema takes besides its keywords and its name.
	punctuation = 16
	// openObject is about what an object takes whose properties are not shown.
	openObject = 44
)

// A role is what a schema is to the one above it.
type role uint8

const (
	asProperty role = iota
	asItems
	asExtra
	asVariant
)

// An entry is a schema in its place.
type entry struct {
	role     role
	name     string
	required bool
	schema   *Schema
}

// A level is all that lies directly below a schema, and its size without descriptions.
type level struct {
	entries []entry
	size    int
	// least is the part that a value cannot do without.
	least *level
}

func newLevel(entries []entry) *level {
	l := &level{entries: entries}
	for _, e := range entries {
		if l.size += len(e.name) + len(e.schema.ownKeywords()) + punctuation; e.schema.is("object") {
			l.size += openObject
		}
		if e.required {
			l.size += len(e.name)
		}
	}
	return l
}

func (sr *schemaReader) levelBelow(s *Schema) *level {
	if s.below != nil {
		return s.below
	}
	var entries []entry
	if s.is("object") {
		entries = sr.writableProperties(s)
		if s.extra != nil {
			entries = append(entries, entry{role: asExtra, schema: sr.resolve(s.extra)})
		}
	}
	if s.is("array") && s.items != nil {
		entries = append(entries, entry{role: asItems, schema: sr.resolve(s.items)})
	}
	s.below = newLevel(append(entries, sr.tellingVariants(s)...))
	s.below.least = newLevel(slices.DeleteFunc(slices.Clone(entries), func(e entry) bool { return !e.required && e.role != asItems }))
	return s.below
}

func (sr *schemaReader) writableProperties(s *Schema) (entries []entry) {
	undeclared := maps.Clone(s.required)
	for _, p := range s.properties {
		delete(undeclared, p.name)
		if schema := sr.resolve(p.subschema); !schema.readOnly {
			entries = append(entries, entry{asProperty, p.name, s.required[p.name], schema})
		}
	}
	if s.properties != nil && s.variants == nil {
		for _, name := range slices.Sorted(maps.Keys(undeclared)) {
			entries = append(entries, entry{asProperty, name, true, new(Schema)})
		}
	}
	return entries
}

// tellingVariants returns none if one of them would be shown as allowing anything,
// as one does that only lists what is required.
func (sr *schemaReader) tellingVariants(s *Schema) (entries []entry) {
	for _, variant := range s.variants {
		schema := sr.resolve(variant)
		if !schema.hasStructure() && schema.keywords == nil && (schema.types == nil || slices.Equal(schema.types, s.types)) {
			return nil
		}
		entries = append(entries, entry{role: asVariant, schema: schema})
	}
	return entries
}

// A draft is an entry as it will be shown.
type draft struct {
	entry
	description string
	parent      *draft
	depth       int
	below       []draft
	// repeats marks a schema that lies within itself, and partial one that is not all shown.
	repeats, partial bool
}

// An Argument is an input under the key that a model gives it.
type Argument struct {
	Key string
	*Input
}

// TellName adds the input's own name to its description, if the key lost some of it.
func (a Argument) TellName() {
	if !strings.HasSuffix(a.Key, a.Name) {
		a.note = joinSentences(a.note, "Sent as "+Shorten(a.Name, maxNestedDescription)+".")
	}
}

// Render writes the JSON Schema of an object of arguments, with no references.
// Every argument is shown. Their descriptions take at most budget bytes, and so
// does what lies below them, which is shown level by level while it fits. An
// object that does not fit, or that lies within itself, shows only the properties
// that it requires and accepts any others. If extra is nil, no other arguments are allowed.
func (sr *schemaReader) Render(arguments []Argument, extra *Schema, budget int) []byte {
	top := draft{entry: entry{schema: &Schema{types: []string{"object"}, closed: extra == nil}}}
	for _, argument := range arguments {
		top.below = append(top.below, draft{entry: entry{asProperty, argument.Key, argument.Required, argument.schema}})
	}
	if extra != nil {
		top.below = append(top.below, draft{entry: entry{role: asExtra, schema: extra}})
	}
	left := budget
	for i, argument := range arguments {
		text := Shorten(cmp.Or(argument.description, argument.schema.description), maxDescription)
		if left -= len(text); left < 0 {
			text = ""
		}
		top.below[i].description = joinSentences(text, argument.note)
	}

	// Names come before descriptions: a call can be made without the second.
	nested, spent := sr.unfold(top.below, budget)
	left = budget - spent
	for _, d := range nested {
		text := Shorten(d.schema.description, maxNestedDescription)
		if size := len(text) + len(`"description":"",`); text != "" && size <= left {
			d.description, left = text, left-size
		}
	}
	return top.append(nil)
}

// unfold returns the drafts that it added below the roots, the shallowest first.
func (sr *schemaReader) unfold(roots []draft, budget int) (nested []*draft, spent int) {
	queue := make([]*draft, len(roots))
	for i := range roots {
		queue[i] = &roots[i]
	}
	for next := 0; next < len(queue); next++ {
		d := queue[next]
		if d.partial = d.schema.hasStructure(); !d.partial || d.depth == maxDepth {
			continue
		}
		isList, withinRepeat := d.schema.items != nil && d.schema.variants == nil, false // a list's items will tell
		for above := d.parent; above != nil; above = above.parent {
			d.repeats = d.repeats || above.schema.origin == d.schema.origin && !isList
			withinRepeat = withinRepeat || above.repeats
		}
		below := sr.levelBelow(d.schema)
		if d.partial = d.repeats || withinRepeat || spent+below.size > budget*2/3; d.partial {
			below = below.least
		}
		if d.repeats && withinRepeat || spent+below.size > budget {
			continue
		}
		spent += below.size
		d.below = make([]draft, len(below.entries))
		for i, e := range below.entries {
			d.below[i] = draft{entry: e, parent: d, depth: d.depth + 1}
			queue = append(queue, &d.below[i])
		}
	}
	return queue[len(roots):], spent
}

func (d *draft) append(out []byte) []byte {
	out = append(append(out, '{'), d.schema.ownKeywords()...)
	description := d.description
	if d.repeats {
		description = joinSentences(description, "Shaped like the one that encloses it.")
	}
	if description != "" {
		out = append(jsonx.AppendString(append(out, `"description":`...), description), ',')
	}
	if d.schema.is("object") {
		out = d.appendObject(out)
	}
	if d.schema.is("array") {
		out = append(out, `"items":`...)
		if items := d.find(asItems); items != nil {
			out = append(items.append(out), ',')
		} else {
			out = append(out, "{},"...)
		}
	}
	if d.find(asVariant) != nil {
		out = append(out, `"anyOf":[`...)
		for i := range d.below {
			if d.below[i].role == asVariant {
				out = append(d.below[i].append(out), ',')
			}
		}
		if d.schema.nullable {
			out = append(out, `{"type":"null"}`...)
		}
		out = append(trimComma(out), "],"...)
	}
	return append(trimComma(out), '}')
}

func (d *draft) appendObject(out []byte) []byte {
	var required []byte
	out = append(out, `"properties":{`...)
	for i := range d.below {
		if p := &d.below[i]; p.role == asProperty {
			out = append(p.append(append(jsonx.AppendString(out, p.name), ':')), ',')
			if p.required {
				required = append(jsonx.AppendString(required, p.name), ',')
			}
		}
	}
	out = append(trimComma(out), "},"...)
	if required != nil {
		out = append(append(append(out, `"required":[`...), trimComma(required)...), "],"...)
	}
	switch extra := d.find(asExtra); {
	case extra != nil && (extra.schema.types != nil || extra.below != nil):
		return append(extra.append(append(out, `"additionalProperties":`...)), ',')
	case extra == nil && d.schema.closed && d.schema.variants == nil && !d.partial:
		return append(out, `"additionalProperties":false,`...)
	case extra != nil || len(d.below) == 0 || d.partial:
		return append(out, `"additionalProperties":true,`...)
	}
	return out
}

func (d *draft) find(r role) *draft {
	for i := len(d.below) - 1; i >= 0; i-- {
		if d.below[i].role == r {
			return &d.below[i]
		}
	}
	return nil
}

func trimComma(out []byte) []byte { return bytes.TrimSuffix(out, []byte(",")) }

func joinSentences(a, b string) string {
	if a == "" || b == "" {
		return a + b
	}
	return a + " " + b
}
