package toolschema

import (
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/model/internal/identifier"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/transcript"
)

// plainObject makes an expanded schema one object, with the properties of all its alternatives.
func plainObject(schema jsonx.Value) jsonx.Value {
	properties := jsonx.NewObject(schema.Get("properties").Members...)
	own, choices := properties, jsonx.NewArray()
	for _, branch := range schema.Get("anyOf").Items {
		for name, property := range plainObject(branch).Get("properties").All() {
			if known := properties.Get(name); own.Has(name) {
				continue
			} else if known.Kind != jsonx.Absent && !jsonx.Equal(known, property) {
				forms := []jsonx.Value{known}
				if len(known.Members) == 1 && known.Has("anyOf") {
					forms = known.Get("anyOf").Items
				}
				property = jsonx.NewObject(jsonx.Member{Name: "anyOf", Value: jsonx.NewArray(union(forms, property)...)})
			}
			properties.Set(name, property)
		}
		if required := branch.Get("required"); len(required.Items) > 0 {
			choices.Items = union(choices.Items, required)
		}
	}
	if len(choices.Items) > 0 {
		schema.Set("description", jsonx.NewString(transcript.JoinText(schema.Get("description").Text, "Each form needs one of these sets of properties: "+choices.String())))
	}
	schema.Delete("anyOf")
	schema.Delete("nullable")
	schema.Set("type", jsonx.NewString("object"))
	schema.Set("properties", properties)
	return complete(schema)
}

// renameKeys gives parameters such as filter[id] a name that every service takes.
func (r *Reduced) renameKeys(schema jsonx.Value) jsonx.Value {
	properties := schema.Get("properties")
	taken := map[string]bool{}
	for name := range properties.All() {
		taken[name] = true
	}
	r.toWire, r.fromWire = map[string]string{}, map[string]string{}
	for name := range properties.All() {
		if key := identifier.Legal(name, "_", "_.-"); key != name {
			key = identifier.Unique(key, taken)
			r.toWire[name], r.fromWire[key] = key, name
			if property := properties.Get(name); strings.ContainsFunc(name, func(r rune) bool { return r > unicode.MaxASCII }) {
				property.Set("description", jsonx.NewString(toolname.Describe(key, name, "", property.Get("description").Text)))
				properties.Set(name, property)
			}
		}
	}
	schema.Set("properties", renameMembers(properties, r.toWire))
	required := slices.Clone(schema.Get("required").Items)
	for i := range required {
		if key, ok := r.toWire[required[i].Text]; ok {
			required[i].Text = key
		}
	}
	schema.Set("required", jsonx.NewArray(required...))
	return schema
}

func renameMembers(object jsonx.Value, names map[string]string) jsonx.Value {
	object.Members = slices.Clone(object.Members)
	for i := range object.Members {
		if name, ok := names[object.Members[i].Name]; ok {
			object.Members[i].Name = name
		}
	}
	return object
}

// Declared holds the reduced parameters of a request's tools, by the tools' names.
type Declared map[string]*Reduced

// Declare reduces the parameters of tools.
func (r *Reducer) Declare(tools []*troupe.Tool) Declared {
	declared := make(Declared, len(tools))
	for _, tool := range tools {
		declared[tool.Name] = r.Reduce(tool.Parameters)
	}
	return declared
}

// Renames reports whether a tool's parameters have other names on the wire.
func (d Declared) Renames(tool string) bool { return d[tool] != nil && len(d[tool].toWire) > 0 }

// ToWire returns a tool's arguments under the names that the model knows.
func (d Declared) ToWire(tool string, arguments []byte) string {
	if !d.Renames(tool) {
		return rawjson.View(arguments)
	}
	return renameArguments(arguments, d[tool].toWire)
}

// FromWire returns a model's arguments under the names that the tool knows.
func (d Declared) FromWire(tool string, arguments []byte) string {
	if !d.Renames(tool) {
		return string(arguments)
	}
	return renameArguments(arguments, d[tool].fromWire)
}

func renameArguments(arguments []byte, names map[string]string) string {
	object, err := jsonx.Parse(arguments)
	if err != nil {
		return string(arguments) // the runner tells the model what is wrong
	}
	return renameMembers(object, names).String()
}
