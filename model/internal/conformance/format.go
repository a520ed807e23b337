package conformance

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/jsonx"
)

// An object is JSON that a wire writes.
type object = map[string]any

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

// decodeStrictly refuses unknown and repeated members, and text that is not UTF-8.
func decodeStrictly(body []byte, into any) error {
	document, err := jsonx.Parse(body)
	if err != nil || !utf8.Valid(body) {
		return errors.New("the body is not valid JSON")
	}
	if name := repeatedMember(document); name != "" {
		return fmt.Errorf("the member %q is repeated", name)
	}
	decoder := json.NewDecoder(bytes.NewReader(body))
	decoder.DisallowUnknownFields()
	return decoder.Decode(into)
}

func repeatedMember(value jsonx.Value) string {
	children, seen := slices.Clone(value.Items), map[string]bool{}
	for name, child := range value.All() {
		if seen[name] {
			return name
		}
		children, seen[name] = append(children, child), true
	}
	for _, child := range children {
		if name := repeatedMember(child); name != "" {
			return name
		}
	}
	return ""
}

// pieces splits text as a stream might.
func (r *Reply) pieces(text string) (all []json.RawMessage) {
	if r.Cut != nil {
		return r.Cut(text)
	}
	for piece := range slices.Chunk([]rune(text), 7) {
		all = append(all, json.RawMessage(encode(string(piece))))
	}
	return all
}

func joinText(first, second string) string {
	if first == "" {
		return second
	}
	return first + "\n\n" + second
}

// eachSchema checks a schema and all inside it.
func eachSchema(text json.RawMessage, check func(schema jsonx.Value) error) error {
	root, err := jsonx.Parse(text)
	for queue := []jsonx.Value{root}; err == nil && len(queue) > 0; queue = queue[1:] {
		err = check(queue[0])
		for keyword, value := range queue[0].All() {
			switch keyword {
			case "properties", "$defs", "definitions":
				for _, child := range value.All() {
					queue = append(queue, child)
				}
			case "anyOf", "oneOf", "allOf", "prefixItems":
				queue = append(queue, value.Items...)
			case "items", "additionalProperties", "not":
				if value.Kind == jsonx.Object {
					queue = append(queue, value)
				}
			}
		}
	}
	return err
}

func onlyKeywords(schema jsonx.Value, allowed ...string) error {
	for keyword := range schema.All() {
		if !slices.Contains(allowed, keyword) {
			return fmt.Errorf("the schema keyword %q is not supported", keyword)
		}
	}
	return nil
}

// checkDraft refuses the forms of older drafts and of OpenAPI that JSON Schema 2020-12 lacks.
func checkDraft(schema jsonx.Value) error {
	kinds := schema.Get("type").Items
	if schema.Get("type").Kind == jsonx.String {
		kinds = []jsonx.Value{schema.Get("type")}
	}
	for _, kind := range kinds {
		if !slices.Contains([]string{"object", "array", "string", "number", "integer", "boolean", "null"}, kind.Text) {
			return fmt.Errorf("the schema has the unknown type %s", kind)
		}
	}
	if schema.Get("items").Kind == jsonx.Array || schema.Get("required").Kind == jsonx.Bool ||
		schema.Get("exclusiveMinimum").Kind == jsonx.Bool || schema.Get("exclusiveMaximum").Kind == jsonx.Bool {
		return errors.New("the schema must match JSON Schema draft 2020-12")
	}
	return nil
}
