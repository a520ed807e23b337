package schema

import (
	"cmp"
	"encoding"
	"encoding/json"
	"fmt"
	"math/big"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe/internal/jsonx"
)

// For returns the schema of the JSON that encoding/json reads into t. Properties
// are in field order, and a field's tags describe and constrain it. Pointers and
// fields tagged omitempty or omitzero are optional; nothing is nullable. A struct
// allows no other properties. A type that contains itself is written with $ref.
func For(t reflect.Type) (json.RawMessage, error) {
	in := inferrer{root: indirect(t), refs: map[reflect.Type]string{}}
	schema, err := in.schema(t)
	if err != nil {
		return nil, fmt.Errorf("no schema for %s: %w", t, err)
	}
	if in.definitions.Kind == jsonx.Object {
		schema.Set("$defs", in.definitions)
	}
	return schema.Append(nil), nil
}

type inferrer struct {
	root        reflect.Type
	open        []reflect.Type          // being described
	refs        map[reflect.Type]string // names of the types that contain themselves
	definitions jsonx.Value
}

func indirect(t reflect.Type) reflect.Type {
	for t.Kind() == reflect.Pointer && t.Elem() != t {
		t = t.Elem()
	}
	return t
}

// keywords builds a schema from keywords and their text values.
func keywords(pairs ...string) jsonx.Value {
	schema := jsonx.NewObject()
	for pair := range slices.Chunk(pairs, 2) {
		schema.Set(pair[0], jsonx.NewString(pair[1]))
	}
	return schema
}

func (in *inferrer) schema(t reflect.Type) (jsonx.Value, error) {
	t = indirect(t)
	if slices.Contains(in.open, t) || in.refs[t] != "" {
		return in.ref(t), nil
	}
	in.open = append(in.open, t)
	schema, err := in.describe(t)
	in.open = in.open[:len(in.open)-1]
	if name := in.refs[t]; name != "" {
		in.definitions.Set(name, schema)
		return in.ref(t), err
	}
	return schema, err
}

func (in *inferrer) ref(t reflect.Type) jsonx.Value {
	if t == in.root {
		return keywords("$ref", "#")
	}
	if in.refs[t] == "" {
		name, _, _ := strings.Cut(cmp.Or(t.Name(), t.Kind().String()), "[")
		in.refs[t] = name + strconv.Itoa(len(in.refs)+1) // names repeat across packages
	}
	return keywords("$ref", "#/$defs/"+url.PathEscape(in.refs[t]))
}

func readsText(t reflect.Type) bool {
	return reflect.PointerTo(t).Implements(reflect.TypeFor[encoding.TextUnmarshaler]())
}

func (in *inferrer) describe(t reflect.Type) (jsonx.Value, error) {
	switch kind := t.Kind(); {
	case t == reflect.TypeFor[time.Time]():
		return keywords("type", "string", "format", "date-time"), nil
	case t == reflect.TypeFor[big.Int]():
		return keywords("type", "integer"), nil
	case t == reflect.TypeFor[json.Number]():
		return keywords("type", "number"), nil
	case readsText(t):
		return keywords("type", "string"), nil
	case reflect.PointerTo(t).Implements(reflect.TypeFor[json.Unmarshaler]()), kind == reflect.Interface && t.NumMethod() == 0:
		return keywords(), nil
	case kind == reflect.String:
		return keywords("type", "string"), nil
	case kind == reflect.Bool:
		return keywords("type", "boolean"), nil
	case kind == reflect.Float32, kind == reflect.Float64:
		return keywords("type", "number"), nil
	case isInteger(t):
		return integer(t), nil
	case kind == reflect.Slice && t.Elem().Kind() == reflect.Uint8 && !readsText(t.Elem()):
		return keywords("type", "string", "contentEncoding", "base64"), nil
	case kind == reflect.Slice, kind == reflect.Array:
		return in.list(t)
	case kind == reflect.Map:
		return in.dictionary(t)
	case kind == reflect.Struct:
		return in.object(t)
	}
	return jsonx.Value{}, fmt.Errorf(`JSON cannot be read into %s; change the type or tag the field json:"-"`, t)
}

func isInteger(t reflect.Type) bool { return reflect.Int <= t.Kind() && t.Kind() <= reflect.Uintptr }

// integer leaves out the bounds of 64 bits, which would only cost tokens.
func integer(t reflect.Type) jsonx.Value {
	schema, bits := keywords("type", "integer"), t.Bits()
	sized := bits < 64 && t.Kind() != reflect.Int && t.Kind() != reflect.Uint
	if t.Kind() >= reflect.Uint {
		schema.Set("minimum", jsonx.NewInt(0))
	} else if bits--; sized {
		schema.Set("minimum", jsonx.NewInt(-1<<bits))
	}
	if sized {
		schema.Set("maximum", jsonx.NewInt(1<<bits-1))
	}
	return schema
}

func (in *inferrer) list(t reflect.Type) (jsonx.Value, error) {
	schema := keywords("type", "array")
	items, err := in.schema(t.Elem())
	schema.Set("items", items)
	if t.Kind() == reflect.Array {
		schema.Set("minItems", jsonx.NewInt(int64(t.Len())))
		schema.Set("maxItems", jsonx.NewInt(int64(t.Len())))
	}
	return schema, err
}

func (in *inferrer) dictionary(t reflect.Type) (jsonx.Value, error) {
	schema := keywords("type", "object")
	switch key := t.Key(); {
	case key.Kind() == reflect.String, readsText(key):
	case isInteger(key):
		schema.Set("propertyNames", keywords("pattern", "^-?[0-9]+$"))
	default:
		return schema, fmt.Errorf("the keys of %s must be strings or integers", t)
	}
	values, err := in.schema(t.Elem())
	if len(values.Members) > 0 {
		schema.Set("additionalProperties", values)
	}
	return schema, err
}

func (in *inferrer) object(t reflect.Type) (jsonx.Value, error) {
	schema, properties := keywords("type", "object"), jsonx.NewObject()
	var required []jsonx.Value
	for _, f := range jsonFields(t) {
		if f.Tag.Get("jsonschema") == "-" {
			continue
		}
		property, err := in.schema(f.Type)
		if err != nil {
			return schema, fmt.Errorf("field %s: %w", f.Name, err)
		}
		if f.quoted && slices.Contains([]string{"integer", "number", "boolean"}, property.Get("type").Text) {
			property = keywords("type", "string")
		}
		if err := f.constrain(&property); err != nil {
			return schema, fmt.Errorf("field %s: %w", f.Name, err)
		}
		properties.Set(f.key, property)
		if !f.optional {
			required = append(required, jsonx.NewString(f.key))
		}
	}
	schema.Set("properties", properties)
	if required != nil {
		schema.Set("required", jsonx.NewArray(required...))
	}
	schema.Set("additionalProperties", jsonx.NewBool(false))
	return schema, nil
}
