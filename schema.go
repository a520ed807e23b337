package troupe

import (
	"bytes"
	"encoding/json"
	"reflect"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/schema"
)

// A Schema is a compiled JSON Schema that keeps the order of its properties.
// It never changes. A nil Schema is an object that declares no properties.
type Schema struct {
	text     json.RawMessage
	compiled *schema.Schema
	foreign  bool
}

const emptySchema = `{"type":"object","properties":{}}`

// ParseSchema compiles a JSON Schema.
func ParseSchema(text []byte) (*Schema, error) {
	var compact bytes.Buffer
	if err := json.Compact(&compact, text); err != nil {
		return nil, err
	}
	compiled, err := schema.Compile(compact.Bytes())
	if err != nil {
		return nil, err
	}
	return &Schema{text: compact.Bytes(), compiled: compiled}, nil
}

// SchemaFor derives a schema from a Go type. Pointers and fields tagged omitempty
// or omitzero are optional. A field's "jsonschema" tag holds its description, JSON
// Schema keywords, or both:
//
//	Fruit string `json:"fruit" jsonschema:"enum=apple,enum=pear"`
//	Count int    `json:"count" jsonschema:"how many to buy,minimum=1,maximum=99"`
//
// A keyword that is unknown, malformed or unfit for its field is an error.
// docs/schemas.md lists the keywords.
func SchemaFor[T any]() (*Schema, error) {
	text, err := schema.For(reflect.TypeFor[T]())
	if err != nil {
		return nil, err
	}
	return ParseSchema(text)
}

// Foreign returns a copy for a schema that another program wrote and enforces, such as
// an MCP server. Its check refuses only what every likely reader of the schema refuses:
// "format", for one, is then only a hint for the model. docs/schemas.md has the rules.
func (s *Schema) Foreign() *Schema {
	if s == nil || s.compiled == nil {
		return s
	}
	return &Schema{text: s.text, compiled: s.compiled.Foreign(), foreign: true}
}

// JSON returns the schema as compact JSON, which the caller must not change.
func (s *Schema) JSON() json.RawMessage {
	if s == nil || s.text == nil {
		return json.RawMessage(emptySchema)
	}
	return s.text
}

// Check reads a value as a model wrote it and returns it as valid JSON that fits
// the schema. It mends only what has one meaning, such as a trailing comma or
// "3" for 3. The error is worded for the model.
func (s *Schema) Check(text string) (json.RawMessage, error) {
	value, err := jsonx.Mend(text)
	if err != nil {
		return nil, err
	}
	return s.check(value)
}

func (s *Schema) check(value json.RawMessage) (json.RawMessage, error) {
	if s == nil || s.compiled == nil {
		return value, nil
	}
	return s.compiled.Check(value)
}

// MarshalJSON returns [Schema.JSON].
func (s *Schema) MarshalJSON() ([]byte, error) { return s.JSON(), nil }

// UnmarshalJSON compiles text into s.
func (s *Schema) UnmarshalJSON(text []byte) error {
	parsed, err := ParseSchema(text)
	if err == nil {
		*s = *parsed
	}
	return err
}
