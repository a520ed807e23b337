// Package toolschema rewrites the schemas of tools and of replies into the part of
// JSON Schema that a provider accepts.
package toolschema

import (
	"slices"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/transcript"
)

// maxRemembered limits the bytes of the schemas that a [Reducer] remembers.
const maxRemembered = 4 << 20

// A Reducer rewrites schemas to what a service accepts, in their order. What it
// leaves out it says in the description; values are still checked against the
// original. It is safe for concurrent use.
type Reducer struct {
	// Keeps reports whether the service takes a constraint, such as "pattern".
	Keeps func(keyword string, value jsonx.Value) bool
	// Parameters marks the schemas of tools: plain objects with legal keys.
	Parameters bool
	// References keeps $ref, for a service that takes recursion.
	References bool
	// Closed is for a service that allows only the properties and types that are listed.
	Closed bool
	// Ordered adds Gemini's propertyOrdering.
	Ordered bool

	mu    sync.Mutex
	known map[string]*Reduced
	size  int
}

// Reduced is a schema as a service gets it.
type Reduced struct {
	JSON string
	// Narrow is set if holding a reply to it could forbid a valid answer.
	Narrow bool

	toWire, fromWire map[string]string
}

// Reduce returns the reduced form of a schema.
func (r *Reducer) Reduce(schema *troupe.Schema) *Reduced {
	text := schema.JSON()
	r.mu.Lock()
	defer r.mu.Unlock()
	if reduced := r.known[string(text)]; reduced != nil {
		return reduced
	}
	if r.known == nil || r.size > maxRemembered {
		r.known, r.size = map[string]*Reduced{}, 0
	}
	reduced := r.reduce(text)
	r.known[string(text)], r.size = reduced, r.size+len(text)+len(reduced.JSON)
	return reduced
}

func (r *Reducer) reduce(text []byte) *Reduced {
	root, _ := jsonx.Parse(text) // it was compiled
	x := expander{root: root, keepRefs: r.References, names: map[string]string{}, taken: map[string]bool{}}
	schema := x.expand(root, true, []string{"#"})
	reduced := &Reduced{Narrow: x.cut}
	if r.Parameters {
		schema = reduced.renameKeys(plainObject(schema))
	}
	schema = r.trim(schema, reduced)
	for i := range x.defs {
		x.defs[i].Value = r.trim(x.defs[i].Value, reduced)
	}
	if len(x.defs) > 0 {
		schema.Set("$defs", jsonx.NewObject(x.defs...))
	}
	reduced.JSON = schema.String()
	return reduced
}

// trim drops from an expanded schema what the service lacks.
func (r *Reducer) trim(schema jsonx.Value, reduced *Reduced) jsonx.Value {
	schema = complete(modernise(schema))
	out, told := jsonx.NewObject(), jsonx.NewObject()
	for keyword, value := range schema.All() {
		if keyword == "const" && !r.Keeps(keyword, value) {
			keyword, value = "enum", jsonx.NewArray(value)
		}
		switch keyword {
		case "type", "required", "title", "description", "$ref":
		case "properties":
			value.Members = slices.Clone(value.Members)
			for i := range value.Members {
				value.Members[i].Value = r.trim(value.Members[i].Value, reduced)
			}
		case "anyOf", "prefixItems":
			value.Items = slices.Clone(value.Items)
			for i := range value.Items {
				value.Items[i] = r.trim(value.Items[i], reduced)
			}
		case "items", "additionalProperties":
			if keyword == "items" || value.Kind == jsonx.Object {
				value = r.trim(value, reduced)
			}
		default:
			if !isConstraint(keyword) {
				continue
			}
			if !r.Keeps(keyword, value) {
				told.Set(keyword, value)
				continue
			}
		}
		out.Set(keyword, value)
	}
	if len(told.Members) > 0 {
		out.Set("description", jsonx.NewString(transcript.JoinText(out.Get("description").Text, told.String())))
	}

	properties := out.Get("properties").Members
	if r.Closed {
		reduced.Narrow = reduced.Narrow || schema.Has("patternProperties") || !canClose(out)
		if hasType(out, "object") {
			out.Set("additionalProperties", jsonx.NewBool(false))
		}
	}
	if r.Ordered && len(properties) > 1 {
		order := jsonx.NewArray()
		for _, property := range properties {
			order.Items = append(order.Items, jsonx.NewString(property.Name))
		}
		out.Set("propertyOrdering", order)
	}
	return out
}

// isConstraint reports whether a keyword tells a model anything about a value.
func isConstraint(keyword string) bool {
	switch keyword {
	case "enum", "const", "default", "examples", "format", "pattern", "minLength", "maxLength",
		"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf",
		"minItems", "maxItems", "uniqueItems", "contains", "minProperties", "maxProperties",
		"patternProperties", "propertyNames", "dependentRequired", "dependencies", "not", "if", "then", "else":
		return true
	}
	return false
}

// canClose reports whether a schema lists all that a value may hold.
func canClose(schema jsonx.Value) bool {
	switch more := schema.Get("additionalProperties"); {
	case schema.Has("anyOf"):
		return !schema.Has("type")
	case hasType(schema, "object"):
		return more.Text == "false" || more.Kind == jsonx.Absent && len(schema.Get("properties").Members) > 0
	}
	return !schema.Has("prefixItems") && (schema.Has("type") || schema.Has("enum") || schema.Has("const"))
}

func typesOf(schema jsonx.Value) []jsonx.Value {
	if kind := schema.Get("type"); kind.Kind == jsonx.String {
		return []jsonx.Value{kind}
	}
	return schema.Get("type").Items
}

func hasType(schema jsonx.Value, name string) bool {
	return slices.ContainsFunc(typesOf(schema), func(kind jsonx.Value) bool { return kind.Text == name })
}

// modernise rewrites the forms of draft 4 and OpenAPI 3.0, and drops those of no draft.
func modernise(schema jsonx.Value) jsonx.Value {
	if schema.Kind != jsonx.Object {
		return jsonx.NewObject()
	}
	if slices.ContainsFunc(typesOf(schema), func(kind jsonx.Value) bool {
		return !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, kind.Text)
	}) || len(typesOf(schema)) == 0 {
		schema.Delete("type")
	} else if schema.Get("nullable").IsTrue() {
		schema.Set("type", jsonx.NewArray(union(typesOf(schema), jsonx.NewString("null"))...))
	}
	for _, bound := range [][2]string{{"exclusiveMinimum", "minimum"}, {"exclusiveMaximum", "maximum"}} {
		if flag := schema.Get(bound[0]); flag.IsTrue() && schema.Has(bound[1]) {
			schema.Set(bound[0], schema.Get(bound[1]))
			schema.Delete(bound[1])
		} else if flag.Kind == jsonx.Bool {
			schema.Delete(bound[0])
		}
	}
	for _, keyword := range []string{"required", "anyOf", "prefixItems"} {
		if len(schema.Get(keyword).Items) == 0 {
			schema.Delete(keyword)
		}
	}
	for _, keyword := range []string{"title", "description"} {
		if schema.Get(keyword).Kind != jsonx.String {
			schema.Delete(keyword)
		}
	}
	return schema
}

// complete fills in what services demand and JSON Schema does not.
func complete(schema jsonx.Value) jsonx.Value {
	if required := schema.Get("required"); required.Kind == jsonx.Array {
		schema.Set("required", jsonx.NewArray(union(nil, required.Items...)...))
		for _, name := range required.Items {
			if properties := schema.Get("properties"); !properties.Has(name.Text) {
				properties.Set(name.Text, jsonx.NewObject())
				schema.Set("properties", properties)
			}
		}
	}
	if schema.Has("properties") && !schema.Has("type") {
		schema.Set("type", jsonx.NewString("object"))
	}
	if hasType(schema, "object") && !schema.Has("properties") && !schema.Has("anyOf") {
		schema.Set("properties", jsonx.NewObject())
		if !schema.Has("additionalProperties") {
			schema.Set("additionalProperties", jsonx.NewBool(true))
		}
	}
	if hasType(schema, "array") && !schema.Has("items") {
		schema.Set("items", jsonx.NewObject())
	}
	return schema
}
