package schema

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// maxVisits bounds the search of a schema whose definitions share each other. What it
// misses stays in the model's view, and [Fill] overwrites it all the same.
const maxVisits = 20_000

// A Place is where a schema declares a parameter.
type Place struct {
	// Path names the properties that lead to it. It passes through arrays.
	Path []string
	// from is the first index in Path at which an absent object can be made up, as
	// it is no array and requires nothing else.
	from int
}

func (p Place) String() string { return strings.Join(p.Path, ".") }

// Places returns where a schema declares the parameter, in any spelling.
func Places(raw json.RawMessage, name string) []Place {
	_, places := Without(raw, name)
	return places
}

// Without drops a parameter, and its entries in required, from all of its places, and
// keeps the order of the rest. A definition that must change is copied, because other
// values may share it.
func Without(raw json.RawMessage, name string) (json.RawMessage, []Place) {
	document, err := parse(raw)
	if err != nil {
		return raw, nil
	}
	d := &dropper{name: spelling(name), resource: resource{&document, &document}, visiting: map[*jsonx.Value]bool{&document: true}, fixed: map[string]bool{}}
	reduced := d.drop(document, nil)
	if len(d.places) == 0 {
		return raw, nil
	}
	for i := range d.places {
		place := &d.places[i]
		for length := 1; length < len(place.Path); length++ {
			if d.fixed[strings.Join(place.Path[:length], ".")] {
				place.from = length
			}
		}
	}
	return reduced.Append(nil), d.places
}

type dropper struct {
	name     parameter
	resource resource
	visiting map[*jsonx.Value]bool
	places   []Place
	visits   int
	// fixed holds the objects that cannot be made up, by their paths.
	fixed map[string]bool
}

// drop reduces the schema of the value at path.
func (d *dropper) drop(schema jsonx.Value, path []string) jsonx.Value {
	if d.visits++; schema.Kind != jsonx.Object || d.visits > maxVisits && len(path) > 0 {
		return schema
	}
	if required := schema.Get("required").Items; len(required) > 0 {
		required = slices.DeleteFunc(slices.Clone(required), func(v jsonx.Value) bool { return d.found(path, v.Text) })
		if schema.Set("required", jsonx.NewArray(required...)); len(required) == 0 {
			schema.Delete("required") // draft 4 forbids an empty list
		}
	}
	if schema.Has("required") || schema.Has("items") || schema.Has("prefixItems") {
		d.fixed[strings.Join(path, ".")] = true
	}
	if properties := schema.Get("properties"); properties.Kind == jsonx.Object {
		var kept []jsonx.Member
		for name, property := range properties.All() {
			if !d.found(path, name) {
				kept = append(kept, jsonx.Member{Name: name, Value: d.drop(property, append(path, name))})
			}
		}
		schema.Set("properties", jsonx.NewObject(kept...))
	}
	for _, keyword := range []string{"allOf", "anyOf", "oneOf", "items", "prefixItems", "then", "else"} {
		switch part := schema.Get(keyword); part.Kind {
		case jsonx.Object:
			schema.Set(keyword, d.drop(part, path))
		case jsonx.Array:
			parts := make([]jsonx.Value, len(part.Items))
			for i := range parts {
				parts[i] = d.drop(part.Items[i], path)
			}
			schema.Set(keyword, jsonx.NewArray(parts...))
		default:
		}
	}
	if schema.Has("$ref") {
		return d.dropBehindRef(schema, path)
	}
	return schema
}

// found reports whether the property is the parameter, and notes its place.
func (d *dropper) found(parent []string, name string) bool {
	path := append(slices.Clip(parent), name)
	if !d.name.isAt(path) {
		return false
	}
	if !slices.ContainsFunc(d.places, func(p Place) bool { return slices.Equal(p.Path, path) }) {
		d.places = append(d.places, Place{Path: path})
	}
	return true
}

func (d *dropper) dropBehindRef(schema jsonx.Value, path []string) jsonx.Value {
	target, _, _ := d.resource.resolve(schema.Get("$ref").Text)
	if target == nil || d.visiting[target] {
		return schema
	}
	d.visiting[target] = true
	reduced := d.drop(*target, path)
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
