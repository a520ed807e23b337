package callsyntax

import (
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// Parameters holds the kinds of value that each parameter of a tool takes.
type Parameters struct {
	declared map[string]Kinds
	others   Kinds
}

// Kinds is a set of JSON kinds. It is empty if the schema names none.
type Kinds uint8

// KindsOf returns the set of one kind.
func KindsOf(kind jsonx.Kind) Kinds { return 1 << kind }

// Has reports whether the set holds kind.
func (k Kinds) Has(kind jsonx.Kind) bool { return k&KindsOf(kind) != 0 }

// Has reports whether the tool declares the parameter.
func (p Parameters) Has(name string) bool {
	_, ok := p.declared[name]
	return ok
}

// Kinds returns what the parameter takes.
func (p Parameters) Kinds(name string) Kinds {
	if kinds, ok := p.declared[name]; ok {
		return kinds
	}
	return p.others
}

// ParametersOf reads the schema of the named tool. An unknown tool has no parameters.
func ParametersOf(tools []*troupe.Tool, name string) Parameters {
	p := Parameters{declared: map[string]Kinds{}}
	for _, tool := range tools {
		if tool.Name != name {
			continue
		}
		root, _ := jsonx.Parse(tool.Parameters.JSON()) // a Schema is valid JSON
		for _, part := range parts(root, root) {
			for key, property := range part.Get("properties").All() {
				p.declared[key] |= kindsIn(root, property)
			}
			p.others |= kindsIn(root, part.Get("additionalProperties"))
		}
	}
	return p
}

// parts returns a schema and those that it refers to or is made of.
func parts(root, schema jsonx.Value) []jsonx.Value {
	all, followed := []jsonx.Value{schema}, map[string]bool{}
	for i := 0; i < len(all); i++ {
		for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
			all = append(all, all[i].Get(keyword).Items...)
		}
		if ref := all[i].Get("$ref").Text; strings.HasPrefix(ref, "#/") && !followed[ref] {
			followed[ref], all = true, append(all, resolve(root, ref[len("#/"):]))
		}
	}
	return all
}

func resolve(value jsonx.Value, pointer string) jsonx.Value {
	for step := range strings.SplitSeq(pointer, "/") {
		if i, err := strconv.Atoi(step); err == nil && i >= 0 && i < len(value.Items) {
			value = value.Items[i]
		} else {
			value = value.Get(strings.ReplaceAll(strings.ReplaceAll(step, "~1", "/"), "~0", "~"))
		}
	}
	return value
}

func kindsIn(root, schema jsonx.Value) (kinds Kinds) {
	for _, part := range parts(root, schema) {
		types := part.Get("type")
		for _, name := range append(types.Items, types) {
			kinds |= kindNamed(name.Text)
		}
		for _, value := range append(part.Get("enum").Items, part.Get("const")) {
			kinds |= KindsOf(value.Kind) &^ KindsOf(jsonx.Absent)
		}
		if part.Get("nullable").IsTrue() {
			kinds |= KindsOf(jsonx.Null)
		}
	}
	return kinds
}

func kindNamed(name string) Kinds {
	switch strings.ToLower(name) {
	case "string":
		return KindsOf(jsonx.String)
	case "integer", "number":
		return KindsOf(jsonx.Number)
	case "boolean":
		return KindsOf(jsonx.Bool)
	case "array":
		return KindsOf(jsonx.Array)
	case "object":
		return KindsOf(jsonx.Object)
	case "null":
		return KindsOf(jsonx.Null)
	}
	return 0
}
