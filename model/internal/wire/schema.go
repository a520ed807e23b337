package wire

import "bytes"

// SchemaOptions say how [Scanner.AppendSchema] changes a schema. Values are
// still checked against the original.
type SchemaOptions struct {
	// Parameters marks a tool's schema, which must say that it is an object.
	Parameters bool
	// Unbounded leaves out patterns and limits on length, which can break the
	// grammar that a server derives from the schema.
	Unbounded bool
}

// AppendSchema appends a JSON Schema with what strict servers demand filled in:
// "properties" for each object and "items" for each array. Order is kept.
func (s *Scanner) AppendSchema(dst, schema []byte, options SchemaOptions) []byte {
	s.Reset(schema)
	if filled := s.appendSchema(dst, options); !s.failed {
		return filled
	}
	return append(dst, schema...) // nested too deeply to walk
}

func (s *Scanner) appendSchema(dst []byte, options SchemaOptions) []byte {
	top := options.Parameters
	options.Parameters = false
	if s.Peek() == '[' {
		dst = append(dst, '[')
		for list := s.Array(); s.Next(&list); {
			dst = s.appendSchema(AppendComma(dst), options)
		}
		return append(dst, ']')
	}
	if s.Peek() != '{' {
		return s.appendValue(dst)
	}

	var kind []byte
	var properties, additional, items, composed bool
	dst = append(dst, '{')
	for members := s.Object(); s.Next(&members); {
		key := View(members.Key)
		if options.Unbounded && isBound(key) {
			s.Skip()
			continue
		}
		dst = AppendKey(dst, key)
		switch key {
		case "type":
			kind = s.Raw()
			dst = appendOrNull(dst, kind)
		case "properties", "patternProperties", "dependentSchemas", "$defs", "definitions":
			properties = properties || key == "properties"
			dst = s.appendNamedSchemas(dst, options)
		case "anyOf", "oneOf", "allOf", "$ref":
			composed = true
			dst = s.appendSchema(dst, options)
		case "items", "additionalProperties", "prefixItems", "additionalItems", "contains", "not", "if", "then", "else":
			items, additional = items || key == "items", additional || key == "additionalProperties"
			dst = s.appendSchema(dst, options)
		default:
			dst = s.appendValue(dst)
		}
	}

	if top && kind == nil {
		dst = append(AppendComma(dst), `"type":"object"`...)
	}
	if !properties && (top || !composed && bytes.Contains(kind, []byte(`"object"`))) {
		dst = append(AppendComma(dst), `"properties":{}`...)
		if !top && !additional {
			// llama.cpp would otherwise allow only {} for an object that was free.
			dst = append(dst, `,"additionalProperties":true`...)
		}
	}
	if !items && bytes.Contains(kind, []byte(`"array"`)) {
		dst = append(AppendComma(dst), `"items":{}`...)
	}
	return append(dst, '}')
}

// appendNamedSchemas copies an object whose keys are names, not keywords.
func (s *Scanner) appendNamedSchemas(dst []byte, options SchemaOptions) []byte {
	dst = append(dst, '{')
	for members := s.Object(); s.Next(&members); {
		dst = s.appendSchema(AppendKey(dst, View(members.Key)), options)
	}
	return append(dst, '}')
}

func (s *Scanner) appendValue(dst []byte) []byte { return appendOrNull(dst, s.Raw()) }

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
