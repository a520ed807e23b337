package conf

import (
	"encoding/json"
	"math"
	"strconv"
	"strings"
)

// JSON returns any value as compact JSON, with its keys in the order written.
// It returns nil for a missing value.
func (v *Value) JSON() json.RawMessage {
	if v == nil {
		return nil
	}
	return appendJSON(nil, v)
}

// Object returns a mapping as JSON, with its keys as they were written.
func (v *Value) Object() json.RawMessage {
	if len(v.Pairs()) == 0 {
		return nil
	}
	return appendJSON(nil, v)
}

func appendJSON(out []byte, v *Value) []byte {
	switch v.kind {
	case null:
		return append(out, "null"...)
	case scalar:
		return append(out, scalarJSON(v)...)
	}
	brackets := "[]"
	if v.kind == mapping {
		brackets = "{}"
	}
	out = append(out, brackets[0])
	for i, item := range v.items {
		if i > 0 {
			out = append(out, ',')
		}
		if v.kind == mapping {
			out = append(append(out, quote(item.key)...), ':')
		}
		out = appendJSON(out, item)
	}
	return append(out, brackets[1])
}

func scalarJSON(v *Value) string {
	lower := strings.ToLower(v.text)
	number, err := strconv.ParseFloat(lower, 64)
	switch {
	case v.quoted:
	case lower == "true", lower == "false", err == nil && json.Valid([]byte(lower)):
		return lower
	case err == nil && strings.ContainsAny(lower, ".+") && !math.IsInf(number, 0): // .5 and +1
		return strconv.FormatFloat(number, 'g', -1, 64)
	}
	return quote(v.text)
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // A string always encodes.
	return string(quoted)
}
