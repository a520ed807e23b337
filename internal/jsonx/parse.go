package jsonx

import (
	"encoding/json"
	"strings"
	"unicode/utf8"
)

// Parse reads strict JSON, exactly the texts that encoding/json accepts, and
// returns that package's errors. The Value does not refer to data.
func Parse(data []byte) (Value, error) {
	if !json.Valid(data) {
		return Value{}, json.Unmarshal(data, new(json.RawMessage))
	}
	p := parser{rest: string(data)}
	return p.value(), nil
}

// A parser reads text that is known to be valid.
type parser struct{ rest string }

// next skips to the next value or closing bracket.
func (p *parser) next() byte {
	for i := 0; ; i++ {
		if c := p.rest[i]; c > ' ' && c != ',' && c != ':' {
			p.rest = p.rest[i:]
			return c
		}
	}
}

func (p *parser) take(n int) (text string) {
	text, p.rest = p.rest[:n], p.rest[n:]
	return text
}

func (p *parser) value() Value {
	switch p.next() {
	case '{':
		return p.object()
	case '[':
		return p.array()
	case '"':
		return NewString(p.string())
	case 't':
		return Value{Kind: Bool, Text: p.take(len("true"))}
	case 'f':
		return Value{Kind: Bool, Text: p.take(len("false"))}
	case 'n':
		p.take(len("null"))
		return Value{Kind: Null}
	}
	return Value{Kind: Number, Text: p.take(wordLength(p.rest))}
}

func (p *parser) object() Value {
	members := make([]Member, 0, 8) // on the stack, so a small object costs one allocation
	for p.take(1); p.next() != '}'; {
		name := p.string()
		members = append(members, Member{name, p.value()})
	}
	p.take(1)
	return NewObject(append([]Member(nil), members...)...)
}

func (p *parser) array() Value {
	items := make([]Value, 0, 8)
	for p.take(1); p.next() != ']'; {
		items = append(items, p.value())
	}
	p.take(1)
	return NewArray(append([]Value(nil), items...)...)
}

func (p *parser) string() string {
	p.take(1)
	var decoded []byte
	for i := 0; ; {
		i += plainPrefix(p.rest[i:])
		if p.rest[i] == '"' {
			text := p.take(i + 1)[:i]
			if decoded == nil {
				return text
			}
			return string(append(decoded, text...))
		}
		r, size := utf8.DecodeRuneInString(p.rest[i:])
		if r == '\\' {
			r, size = unescape(p.rest[i:])
		} else if size > 1 {
			i += size
			continue
		}
		decoded = utf8.AppendRune(append(decoded, p.take(i + size)[:i]...), r)
		i = 0
	}
}

// wordLength measures the number, literal or unquoted name that starts s.
func wordLength(s string) int {
	for i := range len(s) {
		c := s[i]
		inWord := '0' <= c && c <= '9' || 'a' <= c|0x20 && c|0x20 <= 'z' || c >= utf8.RuneSelf
		if !inWord && strings.IndexByte("_$+-.", c) < 0 {
			return i
		}
	}
	return len(s)
}
