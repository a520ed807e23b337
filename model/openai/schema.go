package openai

import (
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/wire"
)

// maxMerges bounds the work on references that lead in a circle.
const maxMerges = 256

// schema writes what OpenAI accepts of a schema, which allows at least the same values.
func (e *encoder) schema(schema *troupe.Schema, parameters bool) {
	text := schema.JSON()
	if e.needsReshaping(text) {
		root, _ := jsonx.Parse(text) // it was compiled
		root = modernised(root)
		if flat, isObject := flattened(root); isObject || parameters {
			root = flat
		}
		text = root.Append(nil)
	}
	e.out = e.scanner.AppendSchema(e.out, text, wire.SchemaOptions{Parameters: parameters, Unbounded: e.has(unboundedSchemas)})
}

// outputSchema writes the members that name a reply's schema.
func (e *encoder) outputSchema() {
	e.raw(`"name":"output"`)
	if e.has(responsesAPI) {
		root, _ := jsonx.Parse(e.request.Output.JSON())
		e.key("strict")
		e.raw(strconv.FormatBool(root.Get("type").Text == "object" && isStrict(root)))
	}
	e.key("schema")
	e.schema(e.request.Output, false)
}

// needsReshaping spares the usual schema a parse.
func (e *encoder) needsReshaping(text []byte) bool {
	typed := false
	e.scanner.Reset(text)
	for members := e.scanner.Object(); e.scanner.Next(&members); {
		if refusedOnTop(wire.View(members.Key)) {
			return true
		}
		value := e.scanner.Raw()
		typed = typed || string(members.Key) == "type" && string(value) == `"object"`
	}
	return !typed || wire.ContainsAny(wire.View(text), `"items":[`, `imum":true`, `imum":false`, `"required":true`, `"required":false`)
}

func refusedOnTop(keyword string) bool {
	return slices.Contains([]string{"anyOf", "oneOf", "allOf", "$ref", "enum", "not"}, keyword)
}

// modernised drops or rewrites the forms of older drafts.
func modernised(schema jsonx.Value) jsonx.Value {
	if schema.Kind == jsonx.Array {
		for i, item := range schema.Items {
			schema.Items[i] = modernised(item)
		}
	}
	for keyword, value := range schema.All() {
		switch keyword {
		case "exclusiveMinimum", "exclusiveMaximum", "required":
			if value.Kind == jsonx.Bool {
				schema.Delete(keyword)
			}
		case "properties", "patternProperties", "$defs", "definitions":
			for i := range value.Members {
				value.Members[i].Value = modernised(value.Members[i].Value)
			}
		case "items":
			if value = modernised(value); value.Kind == jsonx.Array {
				schema.Set("prefixItems", value)
				value = jsonx.NewObject()
			}
			schema.Set(keyword, value)
		case "anyOf", "oneOf", "allOf", "prefixItems", "additionalProperties", "not":
			schema.Set(keyword, modernised(value))
		}
	}
	return schema
}

// flattened returns an object's schema that has the properties of all the root's
// branches, and reports whether the root describes an object at all.
func flattened(root jsonx.Value) (flat jsonx.Value, isObject bool) {
	m := merger{root: root}
	required := m.add(root)
	flat, conditions := root, jsonx.NewObject()
	for keyword, value := range root.All() {
		if refusedOnTop(keyword) {
			flat.Delete(keyword)
			if keyword != "allOf" && keyword != "$ref" {
				conditions.Set(keyword, value)
			}
		}
	}
	flat.Set("type", jsonx.NewString("object"))
	flat.Set("properties", jsonx.NewObject(m.properties...))
	if len(required) > 0 {
		flat.Set("required", jsonx.NewArray(required...))
	}
	if len(conditions.Members) > 0 {
		flat.Set("description", jsonx.NewString(strings.TrimSpace(root.Get("description").Text+" It must also fit: "+conditions.String())))
	}
	return flat, len(m.properties) > 0 && !m.otherType
}

type merger struct {
	root       jsonx.Value
	properties []jsonx.Member
	otherType  bool
	merges     int
}

// add takes a schema's properties, and returns the names that it always requires.
func (m *merger) add(schema jsonx.Value) (required []jsonx.Value) {
	if m.merges++; m.merges > maxMerges {
		return nil
	}
	m.otherType = m.otherType || schema.Has("type") && schema.Get("type").Text != "object"
	for name, property := range schema.Get("properties").All() {
		m.addProperty(name, property)
	}
	required = slices.Clone(schema.Get("required").Items)
	if path, local := strings.CutPrefix(schema.Get("$ref").Text, "#/"); local {
		target := m.root
		for name := range strings.SplitSeq(path, "/") {
			target = target.Get(name)
		}
		required = append(required, m.add(target)...)
	}
	for _, branch := range schema.Get("allOf").Items {
		required = append(required, m.add(branch)...)
	}
	for _, keyword := range []string{"anyOf", "oneOf"} {
		var common []jsonx.Value
		for i, branch := range schema.Get(keyword).Items {
			if own := m.add(branch); i == 0 {
				common = own
			} else {
				common = slices.DeleteFunc(common, func(name jsonx.Value) bool { return !holds(own, name) })
			}
		}
		required = append(required, common...)
	}
	var unique []jsonx.Value
	for _, name := range required {
		if !holds(unique, name) {
			unique = append(unique, name)
		}
	}
	return unique
}

// addProperty lets a property that branches describe differently be any of those.
func (m *merger) addProperty(name string, property jsonx.Value) {
	at := slices.IndexFunc(m.properties, func(p jsonx.Member) bool { return p.Name == name })
	if at < 0 {
		m.properties = append(m.properties, jsonx.Member{Name: name, Value: property})
		return
	}
	known := m.properties[at].Value
	forms := []jsonx.Value{known}
	if len(known.Members) == 1 && known.Has("anyOf") {
		forms = slices.Clone(known.Get("anyOf").Items)
	}
	if !holds(forms, property) {
		m.properties[at].Value = jsonx.NewObject(jsonx.Member{Name: "anyOf", Value: jsonx.NewArray(append(forms, property)...)})
	}
}

func holds(values []jsonx.Value, wanted jsonx.Value) bool {
	text := wanted.String()
	return slices.ContainsFunc(values, func(v jsonx.Value) bool { return v.String() == text })
}

// isStrict reports whether OpenAI can hold a reply to the schema as it is: it has
// only plain keywords, and each object has all its properties and no others.
func isStrict(schema jsonx.Value) bool {
	for keyword, value := range schema.All() {
		switch keyword {
		case "type", "title", "description", "enum", "required", "additionalProperties", "minItems", "maxItems", "minimum", "maximum":
		case "items":
			if !isStrict(value) {
				return false
			}
		case "properties":
			for name, property := range value.All() {
				if !isStrict(property) || !holds(schema.Get("required").Items, jsonx.NewString(name)) {
					return false
				}
			}
		default:
			return false
		}
	}
	switch kind := schema.Get("type").String(); {
	case strings.Contains(kind, `"object"`):
		return schema.Get("additionalProperties").Text == "false" && len(schema.Get("required").Items) == len(schema.Get("properties").Members)
	case strings.Contains(kind, `"array"`):
		return schema.Has("items")
	}
	return schema.Has("type")
}
