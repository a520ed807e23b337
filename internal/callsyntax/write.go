package callsyntax

import (
	"strconv"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// Write spells calls in the layout. A Numbered one counts from first.
func (s *Syntax) Write(calls []troupe.Call, tools []*troupe.Tool, first int) string {
	l := &s.Layout
	text := []byte(l.Open)
	for i, call := range calls {
		if i > 0 {
			text = append(text, l.Separator...)
		}
		text = append(text, l.BeforeName+call.Name...)
		if l.Numbered {
			text = append(text, ":"+strconv.Itoa(first+i)...)
		}
		arguments, err := jsonx.Parse(call.Arguments)
		if err != nil || arguments.Kind != jsonx.Object {
			arguments = jsonx.NewObject()
		}
		if l.Wrapper != "" && !ParametersOf(tools, call.Name).Has(l.Wrapper) {
			arguments = jsonx.NewObject(jsonx.Member{Name: l.Wrapper, Value: arguments})
		}
		text = append(l.appendArguments(append(text, l.AfterName...), arguments), l.AfterCall...)
	}
	return string(text) + l.Close
}

// Spaced returns JSON as chat templates spell it, with a space after each colon and comma.
func Spaced(value jsonx.Value) string { return string(new(Layout).appendValue(nil, value)) }

func (l *Layout) appendArguments(dst []byte, arguments jsonx.Value) []byte {
	if l.Arguments == JSON || l.Arguments == Gemma {
		return l.appendValue(dst, arguments)
	}
	for i, m := range arguments.Members {
		switch {
		case l.Arguments == Python:
			dst = l.appendValue(append(l.appendKey(l.appendComma(dst, i), m.Name), '='), m.Value)
		case m.Value.Kind == jsonx.String:
			dst = append(dst, l.BeforeKey+m.Name+l.AfterKey+m.Value.Text+l.AfterValue...)
		case l.AfterJSONKey != "":
			dst = append(dst, l.BeforeKey+m.Name+l.AfterJSONKey+Spaced(m.Value)+l.AfterValue...)
		default:
			dst = append(dst, l.BeforeKey+m.Name+l.AfterKey+Spaced(m.Value)+l.AfterValue...)
		}
	}
	return dst
}

func (l *Layout) appendValue(dst []byte, v jsonx.Value) []byte {
	switch {
	case v.Kind == jsonx.Array:
		dst = append(dst, '[')
		for i, item := range v.Items {
			dst = l.appendValue(l.appendComma(dst, i), item)
		}
		return append(dst, ']')
	case v.Kind == jsonx.Object:
		dst = append(dst, '{')
		for i, m := range v.Members {
			if dst = l.appendComma(dst, i); l.Arguments == Gemma {
				dst = append(l.appendKey(dst, m.Name), ':')
			} else {
				dst = append(l.appendString(dst, m.Name), ": "...)
			}
			dst = l.appendValue(dst, m.Value)
		}
		return append(dst, '}')
	case v.Kind == jsonx.String:
		return l.appendString(dst, v.Text)
	case l.Arguments == Python && v.Kind == jsonx.Null:
		return append(dst, "None"...)
	case l.Arguments == Python && v.Kind == jsonx.Bool:
		return append(dst, strings.ToUpper(v.Text[:1])+v.Text[1:]...)
	}
	return v.Append(dst)
}

func (l *Layout) appendComma(dst []byte, index int) []byte {
	switch {
	case index == 0:
		return dst
	case l.Arguments == Gemma:
		return append(dst, ',')
	}
	return append(dst, ", "...)
}

// appendKey leaves out the quotes where it can.
func (l *Layout) appendKey(dst []byte, key string) []byte {
	const plain = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
	if key == "" || strings.Trim(key, plain) != "" {
		return l.appendString(dst, key)
	}
	return append(dst, key...)
}

// appendString falls back on JSON for a text that holds Gemma's quote, which has no escape.
func (l *Layout) appendString(dst []byte, text string) []byte {
	if l.Arguments == Gemma && !strings.Contains(text, l.Quote) {
		return append(dst, l.Quote+text+l.Quote...)
	}
	return jsonx.AppendString(dst, text)
}
