package grammar

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
)

// A node is the subschemas that one value must all fit. With none it is any value.
type node []*jsonx.Value

// key is equal for the same subschemas of the same document.
func (n node) key() string {
	var key []byte
	for _, part := range n {
		key = fmt.Appendf(key, "%p", part)
	}
	return string(key)
}

func (n node) with(part *jsonx.Value) node {
	if part == nil || slices.Contains(n, part) {
		return n
	}
	return append(slices.Clip(n), part)
}

// A shape is one kind of value that a node allows.
type shape struct {
	kind     jsonx.Kind
	constant *jsonx.Value // the only value, if set
	whole    bool         // of a number
	source   string       // of a string, if it must be an excerpt

	prefix      []node // of an array
	items       node
	least, most int // most is negative for no limit

	properties []property // of an object
	open       bool       // to other properties
	others     node
	// empty has "properties" with none in it, which for a tool means no parameters.
	empty bool
}

type property struct {
	name     string
	value    node
	required bool
}

// A document is a JSON Schema, read for what a grammar can say.
type document struct {
	root *jsonx.Value
	// steps counts the subschemas visited, whose combinations can be exponentially many.
	steps int
}

// shapes returns what n allows: nothing, if it contradicts itself.
func (d *document) shapes(n node) (shapes []shape) {
	if d.steps > maxSteps {
		return shapesOf(nil)
	}
	budget := maxAlternatives
	for _, flat := range d.flatten(nil, n, &budget) {
		d.steps += len(flat)
		shapes = append(shapes, shapesOf(flat)...)
	}
	if len(n) == 1 && isNullable(n[0]) {
		shapes = append(shapes, shape{kind: jsonx.Null})
	}
	return shapes
}

// flatten follows $ref and allOf, and returns a node for each choice among anyOf and oneOf.
func (d *document) flatten(done, todo node, budget *int) (flat []node) {
	for len(todo) > 0 {
		part := todo[0]
		if todo = todo[1:]; part == nil || slices.Contains(done, part) || len(done) == maxParts {
			continue
		}
		done = done.with(part)
		todo = slices.Concat(node{d.resolve(part.Get("$ref").Text)}, children(member(part, "allOf")), todo)
		choices := children(member(part, "anyOf"))
		if len(choices) == 0 {
			choices = children(member(part, "oneOf"))
		}
		if len(choices) == 0 || len(choices) > *budget {
			continue
		}
		*budget -= len(choices)
		for _, choice := range choices {
			flat = append(flat, d.flatten(done, append(node{choice}, todo...), budget)...)
		}
		return flat
	}
	return []node{done}
}

// resolve follows a JSON Pointer into the document. Any other reference gives nil.
func (d *document) resolve(ref string) *jsonx.Value {
	if ref != "#" && !strings.HasPrefix(ref, "#/") {
		return nil
	}
	if decoded, err := url.PathUnescape(ref); err == nil {
		ref = decoded
	}
	at := d.root
	for _, name := range strings.Split(ref, "/")[1:] {
		if i, err := strconv.Atoi(name); err == nil && i >= 0 && i < len(at.Items) {
			at = &at.Items[i]
		} else if at = member(at, strings.ReplaceAll(strings.ReplaceAll(name, "~1", "/"), "~0", "~")); at == nil {
			break
		}
	}
	return at
}

// member is like [jsonx.Value.Get], but keeps the identity by which nodes are known.
func member(v *jsonx.Value, name string) *jsonx.Value {
	for i := range slices.Backward(v.Members) {
		if m := &v.Members[i]; m.Name == name && (m.Value.Kind != jsonx.Null || name == "const") {
			return &m.Value
		}
	}
	return nil
}

func children(list *jsonx.Value) (items node) {
	for i := 0; list != nil && i < len(list.Items); i++ {
		items = append(items, &list.Items[i])
	}
	return items
}

// isNullable reads OpenAPI's way to allow null.
func isNullable(part *jsonx.Value) bool {
	return part.Get("nullable").IsTrue() || part.Get("x-nullable").IsTrue()
}

func forbids(part *jsonx.Value) bool { return part.Kind == jsonx.Bool && !part.IsTrue() }

func shapesOf(flat node) (shapes []shape) {
	if slices.ContainsFunc(flat, forbids) {
		return nil
	}
	allowed := typesOf(flat)
	if constants, listed := constantsOf(flat); listed {
		for _, constant := range constants {
			if allowed.admits(constant) {
				shapes = append(shapes, shape{kind: constant.Kind, constant: constant})
			}
		}
		return shapes
	}
	var source string
	for _, part := range flat {
		source = cmp.Or(part.Get(schema.ExcerptOf).Text, source)
	}
	for _, kind := range []jsonx.Kind{jsonx.String, jsonx.Number, jsonx.Bool, jsonx.Null} {
		if allowed&typeOf(kind) != 0 {
			shapes = append(shapes, shape{kind: kind, whole: allowed&fractions == 0, source: source})
		}
	}
	if allowed&typeOf(jsonx.Array) != 0 {
		shapes = append(shapes, arrayOf(flat))
	}
	if allowed&typeOf(jsonx.Object) != 0 {
		shapes = append(shapes, objectOf(flat))
	}
	return shapes
}

// constantsOf returns the values that every enum and const of the node lists.
func constantsOf(flat node) (constants node, listed bool) {
	for _, part := range flat {
		for _, list := range []node{children(member(part, "enum")), node{}.with(member(part, "const"))} {
			switch {
			case len(list) == 0 || len(list) > maxConstants:
			case !listed:
				constants, listed = list, true
			default:
				constants = slices.DeleteFunc(constants, func(a *jsonx.Value) bool {
					return !slices.ContainsFunc(list, func(b *jsonx.Value) bool { return jsonx.Equal(*a, *b) })
				})
			}
		}
	}
	return constants, listed
}

func arrayOf(flat node) shape {
	s := shape{kind: jsonx.Array, most: -1}
	for _, part := range flat {
		prefix, items := children(member(part, "prefixItems")), member(part, "items")
		if items != nil && items.Kind == jsonx.Array {
			prefix, items = children(items), member(part, "additionalItems")
		}
		if len(prefix) > maxCount {
			prefix, items = prefix[:maxCount], nil
		}
		for len(s.prefix) < len(prefix) {
			s.prefix = append(s.prefix, s.items)
		}
		for i := range s.prefix {
			if i < len(prefix) {
				s.prefix[i] = s.prefix[i].with(prefix[i])
			} else {
				s.prefix[i] = s.prefix[i].with(items)
			}
		}
		s.items = s.items.with(items)
		if least, ok := count(part, "minItems"); ok {
			s.least = max(s.least, least)
		}
		if most, ok := count(part, "maxItems"); ok && (s.most < 0 || most < s.most) {
			s.most = most
		}
	}
	return s
}

func count(part *jsonx.Value, keyword string) (int, bool) {
	n, err := strconv.Atoi(part.Get(keyword).Text)
	return n, err == nil && n >= 0 && n <= maxCount
}

// objectOf offers other properties only where the schema asks for them or names none.
func objectOf(flat node) shape {
	s := shape{kind: jsonx.Object}
	index := map[string]int{}
	find := func(name string) *property {
		if _, known := index[name]; !known {
			index[name] = len(s.properties)
			s.properties = append(s.properties, property{name: name})
		}
		return &s.properties[index[name]]
	}
	for _, part := range flat {
		properties := member(part, "properties")
		s.empty = s.empty || properties != nil
		for i := 0; properties != nil && i < len(properties.Members); i++ {
			p := find(properties.Members[i].Name)
			p.value = p.value.with(&properties.Members[i].Value)
		}
		if member(part, "patternProperties") != nil {
			s.open = true
		} else if others := member(part, "additionalProperties"); others != nil {
			s.open, s.others = true, s.others.with(others)
		}
	}
	s.empty = s.empty && !s.open && len(s.properties) == 0
	s.open = s.open || len(s.properties) == 0
	for _, part := range flat {
		for _, name := range part.Get("required").Items {
			p := find(name.Text)
			if p.required = true; p.value == nil {
				p.value = s.others
			}
		}
	}
	if len(s.properties) > maxProperties {
		return shape{kind: jsonx.Object, open: true}
	}
	s.open = s.open && !slices.ContainsFunc(s.others, forbids)
	return s
}
