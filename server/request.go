package server

import (
	"bytes"
	"encoding/json"
	"errors"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/server/internal/access"
	"github.com/troupe/troupe/server/internal/room"
)

const maxKey = 255

// A request is one that has passed the checks of its route.
type request struct {
	*http.Request
	out    *response
	caller access.Caller
	view   access.View
	// body is there until it is decoded, and holds are the memory that it has been given.
	body  []byte
	holds []*room.Hold
	// user is nil for an admin, who has no limits of their own.
	user *user
	// conversation is the one that the request names, and that the caller may reach.
	conversation troupe.Conversation
	// acted is set once an input may be stored, or a side effect has started.
	acted bool
}

// decode reads a JSON object, whatever the Content-Type says. No body is an empty object.
func (r *request) decode(into any, strict bool) error {
	data := bytes.TrimSpace(bytes.TrimPrefix(r.body, []byte("\uFEFF")))
	if r.body, r.Body = nil, http.NoBody; len(data) == 0 { // a request may last as long as its turn
		return nil
	}
	decoder := json.NewDecoder(bytes.NewReader(data))
	if strict {
		decoder.DisallowUnknownFields()
	}
	err := decoder.Decode(into)
	if err == nil && decoder.InputOffset() < int64(len(data)) {
		return invalid("the body has more after its JSON, at byte %d; send one object", decoder.InputOffset())
	} else if err == nil {
		return nil
	}
	if wrong, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && wrong.Field == "" {
		return invalid("the body must be a JSON object, not a JSON %s", wrong.Value)
	} else if ok {
		name := wrong.Field[strings.LastIndex(wrong.Field, ".")+1:] // its path has Go's names too
		return invalid("the field %q must be %s, not a JSON %s", name, kindOf(wrong.Type), wrong.Value)
	}
	if quoted, ok := strings.CutPrefix(err.Error(), "json: unknown field "); ok {
		name, known := strings.Trim(quoted, `"`), fieldsOf(reflect.TypeOf(into).Elem())
		return invalid("unknown field %.80q%s; the body's fields are %s", name, suggest.Hint(name, known), strings.Join(known, ", "))
	}
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return invalid("the body is not JSON: %v, at byte %d", err, syntax.Offset)
	}
	return invalid("the body cannot be read: %v", err)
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

// A scalar is text that may be written as any JSON value. Null is empty.
type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if data[0] == '"' || string(data) == "null" {
		return json.Unmarshal(data, (*string)(s))
	}
	*s = scalar(data)
	return nil
}

// count reads a whole number from a parameter or a header.
func count(name, text string, fallback int64) (int64, error) {
	if text == "" {
		return fallback, nil
	}
	n, err := strconv.ParseInt(strings.TrimSpace(text), 10, 64)
	if err != nil || n < 0 {
		return 0, invalid("%s must be a whole number, not %.40q", name, text)
	}
	return n, nil
}

// pageSize reads ?limit, which is cut to most.
func (r *request) pageSize(fallback, most int) (int, error) {
	n, err := count("limit", r.URL.Query().Get("limit"), int64(fallback))
	return int(min(max(n, 1), int64(most))), err
}

func (r *request) idempotencyKey() (string, error) {
	key := r.Header.Get("Idempotency-Key")
	if len(key) > maxKey {
		return "", invalid("the Idempotency-Key has %d bytes; the limit is %d", len(key), maxKey)
	}
	return key, nil
}
