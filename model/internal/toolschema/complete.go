package toolschema

import (
	"bytes"

	"github.com/troupe/troupe/model/internal/rawjson"
)

// Options say how [AppendSchema] changes a schema. Values are
// still checked against the original.
type Options struct {
	// Parameters marks a tool's schema, which must say that it is an object.
	Parameters bool
	// Unbounded leaves out patterns and limits on length, which can break the
	// grammar that a server derives from the schema.
	Unbounded bool
}

// AppendSchema appends a JSON Schema with what strict servers demand filled in:
// "properties" for each object and "items" for each array. Order is kept.
func AppendSchema(s *rawjson.Scanner, dst, schema []byte, options Options) []byte {
	s.Reset(schema)
	if filled := appendSchema(s, dst, options); !s.Failed() {
		return filled
	}
	return append(dst, schema...) // nested too deeply to walk
}

func appendSchema(s *rawjson.Scanner, dst []byte, options Options) []byte {
	top := options.Parameters
	options.Parameters = false
	if s.Peek() == '[' {
		dst = append(dst, '[')
		for list := s.Array(); s.Next(&list); {
			dst = appendSchema(s, rawjson.AppendComma(dst), options)
		}
		return append(dst, ']')
	}
	if s.Peek() != '{' {
		return appendValue(s, dst)
	}

	var kind []byte
	var properties, additional, items, composed bool
	dst = append(dst, '{')
	for members := s.Object(); s.Next(&members); {
		key := rawjson.View(members.Key)
		if options.Unbounded && isBound(key) {
			s.Skip()
			continue
		}
		dst = rawjson.AppendKey(dst, key)
		switch key {
		case "type":
			kind = s.Raw()
			dst = appendOrNull(dst, kind)
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			properties = properties || key == "properties"
			dst = appendNamedSchemas(s, dst, options)
		case "anyOf", "oneOf", "allOf", "$ref":
			composed = true
			dst = appendSchema(s, dst, options)
		case "items", "additionalProperties", "prefixItems", "additionalItems", "contains", "not", "if", "then", "else":
			items, additional = items || key == "items", additional || key == "additionalProperties"
			dst = appendSchema(s, dst, options)
		default:
			dst = appendValue(s, dst)
		}
	}

	if top && kind == nil {
		dst = append(rawjson.AppendComma(dst), `"type":"object"`...)
	}
	if !properties && (top || !composed && bytes.Contains(kind, []byte(`"object"`))) {
		dst = append(rawjson.AppendComma(dst), `"properties":{}`...)
		if !top && !additional {
			// llama.cpp would otherwise allow only {} for an object that was free.
			dst = append(dst, `,"additionalProperties":true`...)
		}
	}
	if !items && bytes.Contains(kind, []byte(`"array"`)) {
		dst = append(rawjson.AppendComma(dst), `"items":{}`...)
	}
	return append(dst, '}')
}

// appendNamedSchemas copies an object whose keys are names, not keywords.
func appendNamedSchemas(s *rawjson.Scanner, dst []byte, options Options) []byte {
	dst = append(dst, '{')
	for members := s.Object(); s.Next(&members); {
		dst = appendSchema(s, rawjson.AppendKey(dst, rawjson.View(members.Key)), options)
	}
	return append(dst, '}')
}

func appendValue(s *rawjson.Scanner, dst []byte) []byte { return appendOrNull(dst, s.Raw()) }

func appendOrNull(dst, raw []byte) []byte {
	if raw == nil {
		return append(dst, "null"...)
	}
	return append(dst, raw...)
}

func isBound(keyword string) bool {
	switch keyword {
	case "pattern", "minLength", "maxLength", "minItems", "maxItems":
		return true
	}
	return false
}
