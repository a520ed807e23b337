package spec

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// maxNesting limits schemas that are made of schemas, by $ref or allOf.
const maxNesting = 100

// A Schema is one level of a document's schema, with $ref and allOf merged in.
// The levels below are read only when they are shown.
type Schema struct {
	description string
	types       []string
	keywords    []jsonx.Member // those that hold no schema
	nullable    bool
	readOnly    bool
	binary      bool

	properties []property
	required   map[string]bool
	extra      *subschema // of properties that are not declared
	closed     bool
	items      *subschema
	variants   []*subschema

	// origin is the schema that this one only annotates, or else itself.
	origin *Schema
	// head and below are worked out when the schema is first shown.
	head  []byte
	below *level
}

type property struct {
	name string
	*subschema
}

// A subschema is a node that may not have been read yet, or two that both apply.
type subschema struct {
	node   node
	both   [2]*subschema
	schema *Schema
}

func typed(name string) *Schema {
	s := &Schema{types: []string{name}}
	s.origin = s
	return s
}

func (s *Schema) is(name string) bool { return slices.Contains(s.types, name) }

func (s *Schema) hasStructure() bool {
	return s.properties != nil || s.items != nil || s.extra != nil || s.variants != nil
}

// A schemaReader reads each of a document's schemas once, and renders them for a model.
type schemaReader struct {
	resolver
	flawLog
	schemas  map[*jsonx.Member]*Schema
	nesting  int
	patterns map[string]bool
}

func (sr *schemaReader) resolve(sub *subschema) *Schema {
	switch {
	case sub.schema != nil:
	case sub.both[0] == nil:
		sub.schema = sr.schema(sub.node)
	default:
		sub.schema = new(Schema)
		sub.schema.inherit(sr.resolve(sub.both[0]))
		sub.schema.inherit(sr.resolve(sub.both[1]))
		sub.schema.origin = cmp.Or(sub.schema.origin, sub.schema)
	}
	return sub.schema
}

// schema reads a node once, however often it is referred to.
func (sr *schemaReader) schema(n node) *Schema {
	id := n.identity()
	if known := sr.schemas[id]; known != nil {
		return known
	}
	if id == nil || sr.nesting == maxNesting {
		return &Schema{readOnly: n.Kind == jsonx.Bool && !n.IsTrue()} // false allows no value
	}
	sr.schemas[id] = new(Schema) // what a schema that is made of itself finds
	sr.nesting++
	s := sr.readSchema(n)
	sr.nesting--
	sr.schemas[id] = s
	return s
}

func (sr *schemaReader) readSchema(n node) *Schema {
	var bases []*Schema
	if n.Get("$ref").Kind == jsonx.String {
		target, err := sr.target(n)
		if err != nil {
			sr.note("any value is accepted for a schema: %v", err)
		}
		if bases = append(bases, sr.schema(target)); len(n.Members) == 1 {
			return bases[0]
		}
	}
	s := new(Schema)
	for keyword, value := range n.members() {
		switch keyword = strings.ToLower(keyword); {
		case value.Kind == jsonx.Null:
		case keyword == "allof":
			for _, part := range value.list() {
				bases = append(bases, sr.parentOf(n, part))
			}
		case keyword == "oneof", keyword == "anyof":
			bases = append(bases, sr.readVariants(value, n.get("discriminator")))
		case !sr.readStructure(s, keyword, value):
			sr.readKeyword(s, keyword, value, n)
		}
	}
	if s.hasStructure() {
		s.origin = s
	}
	for _, base := range bases {
		s.inherit(base)
	}
	s.origin = cmp.Or(s.origin, s)
	sr.settle(s)
	return s
}

// parentOf reads a part of child's allOf. A parent that lists its children as
// variants does not pass them on.
func (sr *schemaReader) parentOf(child, part node) *Schema {
	parent := sr.schema(part)
	if !slices.ContainsFunc(parent.variants, func(variant *subschema) bool {
		target, _ := sr.follow(variant.node)
		return target.identity() == child.identity()
	}) {
		return parent
	}
	plain := *parent
	plain.variants = nil
	return &plain
}

// readVariants takes oneOf for anyOf: variants that are cut short may overlap.
func (sr *schemaReader) readVariants(list, discriminator node) *Schema {
	s := new(Schema)
	var variants []*subschema
	for _, variant := range list.list() {
		if kind := variant.Get("type"); kind.Kind == jsonx.Null || kind.Text == "null" {
			s.nullable = true
		} else {
			variants = append(variants, tagged(variant, discriminator))
		}
	}
	if len(variants) == 1 {
		s.inherit(sr.resolve(variants[0]))
	} else {
		s.variants = variants
	}
	return s
}

// tagged adds to a variant the value by which the server knows it, which often
// stands nowhere but in the discriminator.
func tagged(variant, discriminator node) *subschema {
	plain, ref, name := &subschema{node: variant}, variant.Get("$ref").Text, discriminator.text("propertyName")
	if ref == "" || name == "" {
		return plain
	}
	var values []jsonx.Value
	for value, target := range discriminator.get("mapping").All() {
		if target.Text == ref || target.Text == path.Base(ref) {
			values = append(values, jsonx.NewString(value))
		}
	}
	tag := typed("string")
	if values != nil && spend(jsonx.NewArray(values...), maxEnumBytes) >= 0 {
		tag.keywords = []jsonx.Member{{Name: "enum", Value: jsonx.NewArray(values...)}}
	} else {
		tag.description = "Unless a value is listed, " + path.Base(ref) + "."
	}
	holder := typed("object")
	holder.properties = []property{{name, &subschema{schema: tag}}}
	holder.require(name)
	return &subschema{node: variant, both: [2]*subschema{plain, {schema: holder}}}
}

func (sr *schemaReader) readStructure(s *Schema, keyword string, value node) (known bool) {
	switch keyword {
	case "properties":
		seen := make(map[string]bool, len(value.Members))
		for name, n := range value.members() {
			if !seen[name] {
				seen[name], s.properties = true, append(s.properties, property{name, &subschema{node: n}})
			}
			if n.Get("required").IsTrue() { // as in draft 3
				s.require(name)
			}
		}
	case "required":
		for _, name := range value.Items {
			s.require(name.Text)
		}
	case "items":
		if value.Kind == jsonx.Object {
			s.items = cmp.Or(s.items, &subschema{node: value})
		}
	case "prefixitems": // then items speaks only of the rest
		s.items = new(subschema)
	case "additionalproperties":
		if s.closed = value.Text == "false"; !s.closed {
			s.extra = cmp.Or(s.extra, &subschema{node: value})
		}
	case "patternproperties", "discriminator": // both admit names that are not listed
		s.extra = new(subschema)
	default:
		return false
	}
	return true
}

func (s *Schema) require(name string) {
	if s.required == nil {
		s.required = map[string]bool{}
	}
	s.required[name] = true
}

// inherit adds what base says and s does not.
func (s *Schema) inherit(base *Schema) {
	if base.hasStructure() {
		if s.origin = base.origin; s.hasStructure() {
			s.origin = s
		}
	}
	s.description = cmp.Or(s.description, base.description)
	if s.types == nil {
		s.types = base.types
	}
	for _, keyword := range base.keywords {
		if !slices.ContainsFunc(s.keywords, func(own jsonx.Member) bool { return own.Name == keyword.Name }) {
			s.keywords = append(s.keywords, keyword)
		}
	}
	s.nullable, s.readOnly = s.nullable || base.nullable, s.readOnly || base.readOnly
	s.binary, s.closed = s.binary || base.binary, s.closed || base.closed
	s.properties = mergeProperties(s.properties, base.properties)
	for name := range base.required {
		s.require(name)
	}
	s.items, s.extra = combine(s.items, base.items), combine(s.extra, base.extra)
	if s.variants == nil {
		s.variants = base.variants
	}
}

func mergeProperties(own, others []property) []property {
	if own == nil || others == nil {
		return append(own, others...)
	}
	index := make(map[string]int, len(own))
	for i, p := range own {
		index[p.name] = i
	}
	for _, p := range others {
		if i, ok := index[p.name]; ok {
			own[i].subschema = combine(own[i].subschema, p.subschema)
		} else {
			own = append(own, p)
		}
	}
	return own
}

func combine(a, b *subschema) *subschema {
	if a == nil || b == nil || a == b {
		return cmp.Or(a, b)
	}
	return &subschema{both: [2]*subschema{a, b}}
}
