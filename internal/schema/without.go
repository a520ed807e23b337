package schema

import (
	"encoding/json"
	"slices"

	"github.com/troupe/troupe/internal/jsonx"
)

// Without drops top-level properties and their entries in required, and keeps the
// order of the rest. It looks through $ref, allOf, anyOf and oneOf; a definition
// that must change is copied, because deeper values may share it.
func Without(raw json.RawMessage, names ...string) (json.RawMessage, error) {
	document, err := parse(raw)
	if err != nil {
		return nil, err
	}
	d := dropper{names: names, resource: resource{&document, &document}, visiting: map[*jsonx.Value]bool{&document: true}}
	return d.drop(document).Append(nil), nil
}

type dropper struct {
	names    []string
	resource resource
	visiting map[*jsonx.Value]bool
}

func (d dropper) drop(schema jsonx.Value) jsonx.Value {
	if properties := schema.Get("properties"); properties.Kind == jsonx.Object {
		for _, name := range d.names {
			properties.Delete(name)
		}
		schema.Set("properties", properties)
	}
	if required := schema.Get("required").Items; len(required) > 0 {
		required = slices.DeleteFunc(slices.Clone(required), func(v jsonx.Value) bool { return slices.Contains(d.names, v.Text) })
		if schema.Set("required", jsonx.NewArray(required...)); len(required) == 0 {
			schema.Delete("required") // draft 4 forbids an empty list
		}
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf"} {
		if parts := slices.Clone(schema.Get(keyword).Items); len(parts) > 0 {
			for i := range parts {
				parts[i] = d.drop(parts[i])
			}
			schema.Set(keyword, jsonx.NewArray(parts...))
		}
	}
	if schema.Has("$ref") {
		return d.dropBehindRef(schema)
	}
	return schema
}

func (d dropper) dropBehindRef(schema jsonx.Value) jsonx.Value {
	target, _, _ := d.resource.resolve(schema.Get("$ref").Text)
	if target == nil || d.visiting[target] {
		return schema
	}
	d.visiting[target] = true
	reduced := d.drop(*target)
	delete(d.visiting, target)
	if jsonx.Equal(reduced, *target) {
		return schema
	}
	schema.Delete("$ref")
	if slices.ContainsFunc(reduced.Members, func(m jsonx.Member) bool { return schema.Has(m.Name) }) {
		schema.Set("allOf", jsonx.NewArray(append(slices.Clone(schema.Get("allOf").Items), reduced)...))
		return schema
	}
	return jsonx.NewObject(slices.Concat(reduced.Members, schema.Members)...)
}
