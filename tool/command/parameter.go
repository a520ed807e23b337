package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/toolname"
	"github.com/troupe/troupe/tool/command/internal/shell"
)

// maxValueBytes keeps a variable under Linux's limit of 128 KiB.
const maxValueBytes = 128_000

type parameter struct {
	shell.Param
	// key is the name that the model sees, which every provider accepts.
	key      string
	schema   jsonx.Value
	required bool
	fallback jsonx.Value
}

func (m *manifest) parameters(list *conf.Value) (params []parameter) {
	if string(list.JSON()) == "{}" {
		return nil
	}
	if len(list.List()) > shell.MaxParams {
		list.Errorf("a function can have at most %d parameters; split it", shell.MaxParams)
		return nil
	}
	for _, item := range list.List() {
		if !item.IsMapping() {
			item.Want(`a list of objects such as {"name": ..., "description": ...}`)
			continue
		}
		p := m.readParameter(item)
		if p.Name == "" {
			item.Errorf(`the parameter has no name; write "parameters": [{"name": ..., "description": ...}]`)
		} else if i := slices.IndexFunc(params, func(other parameter) bool {
			return other.Variable == p.Variable || strings.EqualFold(other.Name, p.Name)
		}); i >= 0 {
			item.Errorf("the parameters %q and %q would both be %s; rename one of them", params[i].Name, p.Name, params[i].Variable)
		}
		params = append(params, p)
	}
	return params
}

func (m *manifest) readParameter(item *conf.Value) parameter {
	keys := m.section(item)
	p := parameter{required: cmp.Or(keys.Get("isRequired"), keys.Get("required")).Bool()}
	p.Name, p.AllowDash = keys.Get("name").Word(), keys.Get("allowDash").Bool()
	if p.key = p.Name; len(p.key) > 64 || strings.ContainsFunc(p.key, func(r rune) bool { return !isKeyCharacter(r) }) {
		p.key = toolname.Make("", p.Name)
	}
	p.Variable = "ARGS_" + strings.NewReplacer("-", "_", ".", "_").Replace(strings.ToUpper(p.key))

	kind := readType(keys.Get("type"))
	p.Numeric = kind == "integer" || kind == "number"
	p.schema.Set("type", jsonx.NewString(kind))
	if description := toolname.Describe(p.key, p.Name, "", keys.Get("description").Word()); description != "" {
		p.schema.Set("description", jsonx.NewString(description))
	}
	var choices []jsonx.Value
	for _, choice := range keys.Get("enum").List() {
		choices = append(choices, p.typed(choice, kind))
		p.Choices = append(p.Choices, textOf(choices[len(choices)-1]))
	}
	if kind == "boolean" {
		p.Choices = []string{"true", "false"}
	}
	if choices != nil {
		p.schema.Set("enum", jsonx.NewArray(choices...))
	}
	// Editors of manifests write an empty default where there is none.
	fallback := cmp.Or(keys.Get("defaultValue"), keys.Get("default"))
	if blank := string(fallback.JSON()) == `""`; fallback.IsSet() && (!blank || kind == "string" && !p.required && choices == nil) {
		p.fallback, p.required = p.typed(fallback, kind), false
		p.schema.Set("default", p.fallback)
	}
	m.unknown(keys)
	return p
}

func isKeyCharacter(r rune) bool {
	return r >= 'a' && r <= 'z' || r >= 'A' && r <= 'Z' || r >= '0' && r <= '9' || r == '_' || r == '-' || r == '.'
}

func readType(value *conf.Value) string {
	switch strings.ToLower(value.Word()) {
	case "", "text", "str":
		return "string"
	case "int":
		return "integer"
	case "float", "double":
		return "number"
	case "bool":
		return "boolean"
	}
	return cmp.Or(value.OneOf("string", "integer", "number", "boolean", "array", "object"), "string")
}

// typed reads a value from the manifest as one of the parameter's own.
func (p *parameter) typed(value *conf.Value, kind string) jsonx.Value {
	written, _ := jsonx.Parse(value.JSON()) // JSON returns valid JSON.
	if kind == "string" {
		written = jsonx.NewString(textOf(written))
	}
	schema, err := schemaOf([]parameter{*p})
	if err == nil {
		var checked []byte
		if checked, err = schema.Check(jsonx.NewObject(jsonx.Member{Name: p.key, Value: written}).String()); err == nil {
			mended, _ := jsonx.Parse(checked)
			return mended.Get(p.key)
		}
	}
	value.Errorf("%s does not fit the parameter: %s", value.Key(), strings.Join(strings.Fields(err.Error()), " "))
	return written
}

func schemaOf(params []parameter) (*troupe.Schema, error) {
	properties, required := jsonx.NewObject(), jsonx.NewArray()
	for _, p := range params {
		if properties.Set(p.key, p.schema); p.required {
			required.Items = append(required.Items, jsonx.NewString(p.key))
		}
	}
	var schema jsonx.Value
	schema.Set("type", jsonx.NewString("object"))
	if schema.Set("properties", properties); len(required.Items) > 0 {
		schema.Set("required", required)
	}
	return troupe.ParseSchema(schema.Append(nil))
}

// textOf is a value as a command gets it: a string as it is, anything else as JSON.
func textOf(value jsonx.Value) string {
	if value.Kind == jsonx.String {
		return value.Text
	}
	return value.String()
}

// valuesOf returns a call's values by variable. It relies on no schema, since a
// tool may be offered under another's.
func valuesOf(params []parameter, arguments []byte) (map[string]string, error) {
	given, err := jsonx.Parse(arguments)
	if err != nil && len(arguments) > 0 {
		return nil, fmt.Errorf("invalid arguments: %w", err)
	}
	values := map[string]string{}
	for _, p := range params {
		value := given.Get(p.key)
		for name, other := range given.All() {
			if value.Kind == jsonx.Absent && strings.EqualFold(name, p.Name) {
				value = other
			}
		}
		if value.Kind == jsonx.Absent || value.Kind == jsonx.Null {
			value = p.fallback
		}
		switch text := textOf(value); {
		case value.Kind == jsonx.Absent && p.required:
			return nil, fmt.Errorf("%s is required", p.key)
		case value.Kind == jsonx.Absent:
		case strings.Contains(text, "\x00"):
			return nil, fmt.Errorf("the value of %s holds a NUL byte, which a command cannot take", p.key)
		case len(text) > maxValueBytes:
			return nil, fmt.Errorf("the value of %s has %d bytes, and a command can take %d", p.key, len(text), maxValueBytes)
		default:
			values[p.Variable] = text
		}
	}
	return values, nil
}
