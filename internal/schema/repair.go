package schema

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// typeAliases are what authors call the types in their own languages.
var typeAliases = map[string]string{
	"str": "string", "text": "string", "file": "string",
	"int": "integer", "int32": "integer", "int64": "integer", "long": "integer", "bigint": "integer",
	"float": "number", "double": "number", "decimal": "number", "bool": "boolean",
	"list": "array", "tuple": "array", "dict": "object", "map": "object", "none": "null",
}

// Repair returns a foreign schema that compiles, and that providers accept. A keyword that is
// malformed gets its evident meaning or is left out, so that it asks nothing of a value.
func Repair(document jsonx.Value) jsonx.Value {
	repaired := resource{&document, &document}.repair(document)
	if _, err := compile(repaired.Append(nil)); err != nil {
		// A reference leads to what was left out, or to a flaw outside of any keyword.
		return resource{new(jsonx.Value), new(jsonx.Value)}.repair(repaired)
	}
	return repaired
}

func (r resource) repair(v jsonx.Value) jsonx.Value {
	switch v.Kind {
	case jsonx.Bool:
		return v
	case jsonx.String: // a type's name in place of a schema
		return r.repair(jsonx.NewObject(jsonx.Member{Name: "type", Value: v}))
	}
	r = r.within(&v)
	out := jsonx.NewObject()
	for keyword, value := range v.All() {
		if value = r.repairKeyword(keyword, value); value.Kind != jsonx.Absent {
			out.Members = append(out.Members, jsonx.Member{Name: keyword, Value: value})
		}
	}
	return out
}

// repairKeyword returns the zero Value for a keyword that is of no use.
func (r resource) repairKeyword(keyword string, v jsonx.Value) jsonx.Value {
	usable := true
	switch keyword {
	case "type":
		return repairType(v)
	case "required":
		return repairNames(v)
	case "enum":
		usable = len(v.Items) > 0
	case "description", "title", "pattern", "format":
		usable = v.Kind == jsonx.String
	case "exclusiveMinimum", "exclusiveMaximum", "minimum", "maximum", "multipleOf",
		"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties":
		if usable = v.Kind == jsonx.Bool && strings.HasPrefix(keyword, "exclusive"); jsonx.IsNumber(v.Text) {
			return jsonx.Value{Kind: jsonx.Number, Text: v.Text}
		}
	case "$ref", "$dynamicRef", "$recursiveRef":
		target, _, _ := r.resolve(v.Text)
		usable = v.Kind == jsonx.String && r.document.Kind != jsonx.Absent && target != nil && (target.Kind == jsonx.Object || target.Kind == jsonx.Bool)
	case "properties", "patternProperties", "$defs", "definitions", "dependencies", "dependentRequired", "dependentSchemas":
		named := jsonx.NewObject()
		for name, member := range v.All() {
			if strings.HasPrefix(keyword, "depend") && member.Kind == jsonx.Array {
				member = repairNames(member)
			} else {
				member = r.repair(member)
			}
			named.Members = append(named.Members, jsonx.Member{Name: name, Value: member})
		}
		return named
	case "items", "prefixItems", "allOf", "anyOf", "oneOf":
		if keyword == "items" && v.Kind > jsonx.Null && v.Kind != jsonx.Array {
			return r.repair(v)
		}
		v, usable = eachItem(v, r.repair), len(v.Items) > 0
	case "additionalProperties", "additionalItems", "unevaluatedProperties", "unevaluatedItems", "propertyNames", "contains", "not", "if", "then", "else":
		v, usable = r.repair(v), v.Kind == jsonx.Object || v.Kind == jsonx.Bool
	}
	if !usable {
		return jsonx.Value{}
	}
	return v
}

// repairType gives up on a list with one unknown name, since that may stand for anything.
func repairType(v jsonx.Value) jsonx.Value {
	if v.Kind == jsonx.Array {
		var names []jsonx.Value
		for _, item := range v.Items {
			if item.Kind == jsonx.Null {
				item = jsonx.NewString("null")
			}
			if item = repairType(item); item.Kind != jsonx.String {
				return jsonx.Value{}
			} else if !has(names, item) {
				names = append(names, item)
			}
		}
		if names != nil {
			return jsonx.NewArray(names...)
		}
	}
	if name := strings.ToLower(v.Text); slices.Contains(typeNames, name) {
		return jsonx.NewString(name)
	} else if alias := typeAliases[name]; alias != "" {
		return jsonx.NewString(alias)
	}
	return jsonx.Value{}
}

func repairNames(v jsonx.Value) jsonx.Value {
	if v.Kind == jsonx.Bool { // draft 3 marks the property itself
		return v
	}
	if v.Kind != jsonx.Array {
		return jsonx.Value{}
	}
	seen := map[string]bool{}
	return jsonx.NewArray(slices.DeleteFunc(slices.Clone(v.Items), func(name jsonx.Value) bool {
		repeated := seen[name.Text]
		seen[name.Text] = true
		return repeated || name.Kind != jsonx.String
	})...)
}
