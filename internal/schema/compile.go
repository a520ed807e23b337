package schema

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/suggest"
)

// A compiler turns a document into nodes. It keeps its first error.
type compiler struct {
	place    []string // from the document's root to what is being read
	resource resource
	targets  map[*jsonx.Value]*node
	err      error
}

func parse(raw []byte) (jsonx.Value, error) {
	document, err := jsonx.Parse(raw)
	if err != nil {
		err = fmt.Errorf("the schema is not valid JSON: %w", err)
	}
	return document, err
}

func compile(raw []byte) (*node, error) {
	document, err := parse(raw)
	if err != nil {
		return nil, err
	}
	root := new(node)
	c := compiler{resource: resource{&document, &document}, targets: map[*jsonx.Value]*node{&document: root}}
	c.fill(root, &document)
	return root, c.err
}

func (c *compiler) fail(format string, args ...any) {
	if c.err != nil {
		return
	}
	where := "schema"
	if len(c.place) > 0 {
		where += " at " + strings.Join(c.place, ".")
	}
	c.err = fmt.Errorf("%s: %s", where, fmt.Sprintf(format, args...))
}

func (c *compiler) enter(name string) { c.place = append(c.place, name) }
func (c *compiler) leave()            { c.place = c.place[:len(c.place)-1] }

// is reports whether v has the kind, and fails if it does not.
func (c *compiler) is(v *jsonx.Value, kind jsonx.Kind, wanted string) bool {
	if v.Kind != kind {
		c.fail("must be %s, not %s", wanted, show(*v))
	}
	return v.Kind == kind
}

func (c *compiler) schema(v *jsonx.Value) *node {
	n := new(node)
	c.fill(n, v)
	return n
}

func (c *compiler) fill(n *node, v *jsonx.Value) {
	if v.Kind == jsonx.Bool {
		n.never = !v.IsTrue()
		return
	}
	if !c.is(v, jsonx.Object, `an object such as {"type":"string"}`) {
		return
	}
	outer := c.resource
	c.resource = outer.within(v)
	for i := range v.Members {
		// Generators write null for a keyword that is not set.
		if m := &v.Members[i]; m.Value.Kind != jsonx.Null || m.Name == "const" {
			c.enter(m.Name)
			c.valueKeyword(n, m.Name, &m.Value, v)
			c.arrayKeyword(n, m.Name, &m.Value, v)
			c.objectKeyword(n, m.Name, &m.Value)
			c.logicKeyword(n, m.Name, &m.Value)
			c.leave()
		}
	}
	c.resource = outer
	n.hasDefault = v.Has("default")
	n.onlyRefs = v.Has("$ref") && n.properties == nil && !strings.Contains(outer.document.Get("$schema").Text, "/draft/20")
	for _, name := range n.required {
		if n.properties[name] == nil {
			n.names = append(n.names, name)
		}
	}
}

func (c *compiler) valueKeyword(n *node, keyword string, v, parent *jsonx.Value) {
	switch keyword {
	case "type":
		n.types = c.types(v)
	case "nullable", "x-nullable":
		n.nullable = v.IsTrue()
	case "const":
		n.enums = append(n.enums, []jsonx.Value{*v})
	case "enum":
		if c.is(v, jsonx.Array, "a list of values") && len(v.Items) > 0 {
			n.enums = append(n.enums, v.Items)
		}
	case "pattern":
		n.pattern = newPattern(v.Text)
	case "format":
		n.format = v.Text
	case "minimum", "maximum":
		if exclusive := "exclusiveM" + keyword[1:]; parent.Get(exclusive).IsTrue() {
			keyword = exclusive // draft 4
		}
		fallthrough
	case "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		if jsonx.IsNumber(v.Text) {
			n.bounds = append(n.bounds, bound{keyword, jsonx.Value{Kind: jsonx.Number, Text: v.Text}})
		}
	}
}

func (c *compiler) types(v *jsonx.Value) (set typeSet) {
	switch name := strings.ToLower(v.Text); {
	case v.Kind == jsonx.Array:
		for i := range v.Items {
			set |= c.types(&v.Items[i])
		}
	case v.Kind == jsonx.Null: // YAML's reading of [string, null]
		set = typeNull
	case name == "file": // OpenAPI 2
		set = typeString
	case name == "any": // draft 3
	case slices.Contains(typeNames, name):
		set = 1 << slices.Index(typeNames, name)
	default:
		c.fail("unknown type %s%s; the types are %s", show(*v), suggest.Hint(name, typeNames), strings.Join(typeNames, ", "))
	}
	return set
}

func (c *compiler) arrayKeyword(n *node, keyword string, v, parent *jsonx.Value) {
	switch keyword {
	case "prefixItems":
		n.prefixItems = c.list(v)
	case "items":
		if v.Kind == jsonx.Array {
			n.prefixItems = c.list(v)
		} else {
			n.items = c.schema(v)
		}
	case "additionalItems":
		if parent.Get("items").Kind == jsonx.Array {
			n.items = c.schema(v)
		}
	case "uniqueItems":
		n.uniqueItems = v.IsTrue()
	case "contains":
		n.contains = &contains{c.schema(v), parent.Get("minContains"), parent.Get("maxContains")}
		if n.contains.least.Kind != jsonx.Number {
			n.contains.least = jsonx.NewInt(1)
		}
	case "unevaluatedItems":
		n.unevaluatedItems = c.schema(v)
	}
}

func (c *compiler) objectKeyword(n *node, keyword string, v *jsonx.Value) {
	switch keyword {
	case "properties":
		n.properties, n.names = make(map[string]*node, len(v.Members)), make([]string, 0, len(v.Members))
		c.each(v, func(name string, v *jsonx.Value) {
			n.names, n.properties[name] = append(n.names, name), c.schema(v)
		})
	case "required":
		if v.Kind != jsonx.Bool { // draft 3 marks the property itself
			n.required = c.nameList(v)
		}
	case "patternProperties":
		c.each(v, func(source string, v *jsonx.Value) {
			n.patternProperties = append(n.patternProperties, patternProperty{newPattern(source), c.schema(v)})
		})
	case "additionalProperties":
		n.additionalProperties = c.schema(v)
	case "unevaluatedProperties":
		n.unevaluatedProperties = c.schema(v)
	case "propertyNames":
		n.propertyNames = c.schema(v)
	case "dependencies", "dependentRequired", "dependentSchemas":
		c.each(v, func(name string, v *jsonx.Value) {
			if v.Kind == jsonx.Array {
				n.dependencies = append(n.dependencies, dependency{name, &node{required: c.nameList(v)}})
			} else {
				n.dependencies = append(n.dependencies, dependency{name, c.schema(v)})
			}
		})
	}
}

func (c *compiler) logicKeyword(n *node, keyword string, v *jsonx.Value) {
	switch keyword {
	case "$ref", "$dynamicRef", "$recursiveRef":
		if c.is(v, jsonx.String, `a reference such as "#/$defs/name"`) {
			n.refs = append(n.refs, c.reference(v.Text))
		}
	case "allOf":
		n.allOf = c.list(v)
	case "anyOf":
		n.anyOf = c.list(v)
	case "oneOf":
		n.oneOf = c.list(v)
	case "not":
		n.not = c.schema(v)
	case "if":
		n.when = c.schema(v)
	case "then":
		n.then = c.schema(v)
	case "else":
		n.orElse = c.schema(v)
	}
}

func (c *compiler) each(v *jsonx.Value, read func(name string, v *jsonx.Value)) {
	if c.is(v, jsonx.Object, "an object with a schema for each name") {
		for i := range v.Members {
			c.enter(v.Members[i].Name)
			read(v.Members[i].Name, &v.Members[i].Value)
			c.leave()
		}
	}
}

func (c *compiler) list(v *jsonx.Value) (nodes []*node) {
	if c.is(v, jsonx.Array, "a list of schemas") {
		for i := range v.Items {
			c.enter(strconv.Itoa(i))
			nodes = append(nodes, c.schema(&v.Items[i]))
			c.leave()
		}
	}
	return nodes
}

func (c *compiler) nameList(v *jsonx.Value) (names []string) {
	if c.is(v, jsonx.Array, "a list of property names") {
		for i := range v.Items {
			if item := &v.Items[i]; c.is(item, jsonx.String, "a property name") && !slices.Contains(names, item.Text) {
				names = append(names, item.Text)
			}
		}
	}
	return names
}

// reference compiles a target once, however often it is referred to.
func (c *compiler) reference(ref string) *node {
	target, within, remote := c.resource.resolve(ref)
	if target == nil {
		if !remote {
			c.fail("%q refers to nothing in this schema", ref)
		}
		return new(node)
	}
	n := c.targets[target]
	if n == nil {
		n = new(node)
		c.targets[target] = n
		place, resource := c.place, c.resource
		c.place, c.resource = []string{ref}, within
		c.fill(n, target)
		c.place, c.resource = place, resource
	}
	return n
}
