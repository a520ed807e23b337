package api

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/internal/textfile"
)

// Text decodes a body or a field. It refuses to guess, since the client can say or mend the encoding.
func Text(subject string, data []byte, contentType string) (string, error) {
	text := textfile.Decode(data, contentType)
	if doubt, ok := errors.AsType[*textfile.EncodingError](text.Err()); ok {
		cause := doubt.Cause
		if doubt.Guessed {
			cause = "is not UTF-8"
		}
		return "", Invalid("%s %s; send UTF-8, or name the charset in its Content-Type", subject, cause)
	}
	return strings.TrimPrefix(text.Raw, "\ufeff"), nil
}

// Decode reads a JSON object, whatever media type it has. No body is an empty object.
func (r *Request) Decode(into any, strict bool) error {
	contentType := r.Header.Get("Content-Type")
	if utf8.Valid(r.Data) && !bytes.Contains(r.Data, []byte{0}) { // JSON is UTF-8 (RFC 8259), although some clients label it Latin-1
		contentType = ""
	}
	text, err := Text("the body", r.Data, contentType)
	data := strings.TrimSpace(text)
	if r.Data, r.Body = nil, http.NoBody; err != nil || data == "" { // a request may last as long as its turn
		return err
	}
	decoder := json.NewDecoder(strings.NewReader(data))
	if strict {
		decoder.DisallowUnknownFields()
	}
	err = decoder.Decode(into)
	if err == nil && decoder.InputOffset() < int64(len(data)) {
		return Invalid("the body has more after its JSON, at byte %d; send one object", decoder.InputOffset())
	} else if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field == "" {
		return Invalid("the body must be a JSON object, not a JSON %s", wrong.Value)
	} else if ok {
		name := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:] // its path has Go's names too
		return Invalid("the field %q must be %s, not a JSON %s", name, kindOf(wrong.Type), wrong.Value)
	}
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		name, known := strings.Trim(quoted, `"`), fieldsOf(reflect.TypeOf(into).Elem())
		return Invalid("unknown field %.80q%s; the body's fields are %s", name, suggest.Hint(name, known), strings.Join(known, ", "))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return Invalid("the body is not JSON: %v, at byte %d", err, syntax.Offset)
	}
	return Invalid("the body cannot be read: %v", err)
}

func kindOf(t reflect.Type) string {
	switch {
	case t.Kind() == reflect.Slice && t.Elem().Kind() == reflect.Uint8:
		return "a string in base64"
	case t.Kind() == reflect.Slice:
		return "a list"
	case t.Kind() == reflect.Map, t.Kind() == reflect.Struct:
		return "an object"
	case t.Kind() == reflect.Bool:
		return "true or false"
	case t.Kind() == reflect.String:
		return "a string"
	case t.Kind() == reflect.Int:
		return "a whole number"
	}
	return "a number"
}

func fieldsOf(t reflect.Type) (names []string) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" && name != "-" {
			names = append(names, name)
		}
	}
	return names
}

// A Scalar is text that may be written as any JSON value. Null is empty.
type Scalar string

// UnmarshalJSON implements [json.Unmarshaler].
func (s *Scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = Scalar(data)
	return nil
}
