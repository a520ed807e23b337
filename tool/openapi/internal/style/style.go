// Package style writes values in OpenAPI's parameter styles.
//
//	tags := style.Format{Name: "tags", Style: style.Form}
//	tags.Pairs(value, style.Escape) // tags=a,b
package style

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// A Style is a way to write a list or an object as text.
type Style string

// The styles. TabDelimited is Swagger's tsv.
const (
	Simple         Style = "simple"
	Label          Style = "label"
	Matrix         Style = "matrix"
	Form           Style = "form"
	SpaceDelimited Style = "spaceDelimited"
	PipeDelimited  Style = "pipeDelimited"
	TabDelimited   Style = "tabDelimited"
	DeepObject     Style = "deepObject"
)

// A Format says how one parameter is written.
type Format struct {
	Name    string
	Style   Style
	Explode bool
}

// A Pair is a name and a value, both escaped.
type Pair struct{ Name, Value string }

// An Escaper makes text safe for its place in a request.
type Escaper func(string) string

// Text writes a value for a path or a header.
func (f Format) Text(v jsonx.Value, escape Escaper) string {
	switch f.Style {
	case Matrix:
		var out strings.Builder
		for _, pair := range f.Pairs(v, escape) {
			out.WriteString(";" + pair.Name)
			if pair.Value != "" {
				out.WriteString("=" + pair.Value)
			}
		}
		return out.String()
	case Label:
		return "." + f.join(v, escape)
	}
	return f.join(v, escape)
}

// Pairs writes a value for a query, a form or cookies. An empty list or object has none.
func (f Format) Pairs(v jsonx.Value, escape Escaper) (pairs []Pair) {
	switch {
	case f.Style == DeepObject:
		return deepPairs(nil, f.Name, v, escape)
	case v.Kind < jsonx.Array, !f.Explode && len(v.Items)+len(v.Members) > 0:
		return []Pair{{escape(f.Name), f.join(v, escape)}}
	}
	for _, item := range v.Items {
		pairs = append(pairs, Pair{escape(f.Name), escape(Plain(item))})
	}
	for name, member := range v.All() {
		if member.Kind == jsonx.Array {
			pairs = append(pairs, Format{name, f.Style, true}.Pairs(member, escape)...)
		} else if member.Kind != jsonx.Null {
			pairs = append(pairs, Pair{escape(name), escape(Plain(member))})
		}
	}
	return pairs
}

func (f Format) join(v jsonx.Value, escape Escaper) string {
	if v.Kind < jsonx.Array {
		return escape(Plain(v))
	}
	var parts []string
	for _, item := range v.Items {
		parts = append(parts, escape(Plain(item)))
	}
	for name, member := range v.All() {
		switch {
		case member.Kind == jsonx.Null:
		case f.Explode:
			parts = append(parts, escape(name)+"="+escape(Plain(member)))
		default:
			parts = append(parts, escape(name), escape(Plain(member)))
		}
	}
	return strings.Join(parts, f.separator(escape))
}

func (f Format) separator(escape Escaper) string {
	switch {
	case f.Style == SpaceDelimited:
		return escape(" ")
	case f.Style == PipeDelimited:
		return escape("|")
	case f.Style == TabDelimited:
		return escape("\t")
	case f.Style == Label && f.Explode:
		return "."
	}
	return ","
}

// deepPairs goes on below the one level that the standard defines, as Rails and PHP read it.
func deepPairs(pairs []Pair, name string, v jsonx.Value, escape Escaper) []Pair {
	if v.Kind < jsonx.Array && v.Kind != jsonx.Null {
		return append(pairs, Pair{escape(name), escape(v.Text)})
	}
	for i, item := range v.Items {
		pairs = deepPairs(pairs, name+"["+strconv.Itoa(i)+"]", item, escape)
	}
	for key, member := range v.All() {
		pairs = deepPairs(pairs, name+"["+key+"]", member, escape)
	}
	return pairs
}

// Plain returns a value's own text, or JSON for a list or an object.
func Plain(v jsonx.Value) string {
	if v.Kind < jsonx.Array {
		return v.Text
	}
	return v.String()
}

// Join writes pairs as name=value.
func Join(pairs []Pair, separator string) string {
	parts := make([]string, len(pairs))
	for i, pair := range pairs {
		parts[i] = pair.Name + "=" + pair.Value
	}
	return strings.Join(parts, separator)
}

// Escape leaves only the characters that mean nothing in any part of a URL.
func Escape(text string) string { return escapeExcept(text, "") }

// EscapeSegments is for a path value that may span segments.
func EscapeSegments(text string) string { return escapeExcept(text, "/") }

// EscapeReserved is for allowReserved. It still escapes what would end the value.
func EscapeReserved(text string) string { return escapeExcept(text, ":/?@!$'()*,") }

// EscapeCookie leaves what a cookie may hold, since few servers decode them.
func EscapeCookie(text string) string { return escapeExcept(text, "!#$%&'()*+/:<=>?@[]^`{|}") }

// Verbatim is for places that need no escapes.
func Verbatim(text string) string { return text }

func escapeExcept(text, kept string) string {
	var out strings.Builder
	for _, c := range []byte(text) {
		if 'a' <= c|0x20 && c|0x20 <= 'z' || '0' <= c && c <= '9' || strings.IndexByte("-._~", c) >= 0 || strings.IndexByte(kept, c) >= 0 {
			out.WriteByte(c)
		} else {
			fmt.Fprintf(&out, "%%%02X", c)
		}
	}
	return out.String()
}
