package jsonx

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"
)

// Limits of [Mend].
const (
	MaxDepth = 100      // objects and arrays inside one another
	MaxSize  = 16 << 20 // bytes of text
)

// ErrIncomplete means that the text ends before its value does, or is blank.
var ErrIncomplete = errors.New("the JSON is cut off before its end")

// Mend turns one JSON value, as a model writes it, into compact strict JSON with
// the same key order and digits. It mends only what has one meaning: a code fence
// around the value, a byte order mark, comments, trailing commas, single quotes,
// unquoted keys, Python's True, False and None, raw control characters in a
// string, and a key repeated with the same value. It never completes text that is
// cut off. Errors are worded for the model.
func Mend(text string) (json.RawMessage, error) {
	if len(text) > MaxSize {
		return nil, fmt.Errorf("the JSON is larger than the limit of %d MiB", MaxSize>>20)
	}
	if !utf8.ValidString(text) {
		text = strings.Map(func(r rune) rune { return r }, text) // each bad byte becomes U+FFFD
	}
	text = unfence(strings.TrimSpace(strings.TrimPrefix(strings.TrimSpace(text), "\uFEFF")))
	m := mender{rest: text, out: make([]byte, 0, len(text))}
	if err := m.value(0); err != nil {
		return nil, err
	}
	if m.skip(); m.rest != "" {
		return nil, fmt.Errorf("there must be one JSON value and nothing else, but %s follows it", excerpt(m.rest))
	}
	return m.out, nil
}

// unfence removes a Markdown code fence. The closing one may be missing.
func unfence(text string) string {
	if !strings.HasPrefix(text, "`") {
		return text
	}
	block := strings.HasPrefix(text, "```")
	text = strings.TrimLeft(strings.Trim(text, "`"), " \t")
	language, rest := text[:wordLength(text)], text[wordLength(text):]
	if _, isValue := literal(language); isValue || !block {
		return text
	}
	return rest
}

// A mender copies rest to out.
type mender struct {
	rest string
	out  []byte
}

// skip passes white space and comments.
func (m *mender) skip() {
	for m.rest != "" {
		switch c := m.rest[0]; {
		case c == ' ' || c == '\n' || c == '\t' || c == '\r':
			m.rest = m.rest[1:]
		case c > '/':
			return
		case strings.HasPrefix(m.rest, "//"), strings.HasPrefix(m.rest, "# "): // #fff may be a value without its quotes
			end := strings.IndexAny(m.rest, "\r\n")
			if end < 0 {
				end = len(m.rest)
			}
			m.rest = m.rest[end:]
		case strings.HasPrefix(m.rest, "/*"):
			_, m.rest, _ = strings.Cut(m.rest[2:], "*/")
		default:
			return
		}
	}
}

// accept passes c if it comes next.
func (m *mender) accept(c byte) bool {
	m.skip()
	if m.rest == "" || m.rest[0] != c {
		return false
	}
	m.rest = m.rest[1:]
	return true
}

func (m *mender) expected(what string) error {
	if m.rest == "" || m.rest == "/" || m.rest == "#" {
		return ErrIncomplete
	}
	return fmt.Errorf("the JSON is not valid: expected %s at %s", what, excerpt(m.rest))
}

func excerpt(text string) string {
	const length = 30
	if len(text) > length {
		text = text[:length] + "..."
	}
	return "`" + strings.Join(strings.Fields(strings.ToValidUTF8(text, "")), " ") + "`"
}

func (m *mender) value(depth int) error {
	if m.skip(); m.rest == "" {
		return ErrIncomplete
	}
	switch c := m.rest[0]; {
	case c == '"' || c == '\'':
		return m.string()
	case c != '{' && c != '[':
		return m.word(depth)
	case depth == MaxDepth:
		return fmt.Errorf("the JSON is nested deeper than the limit of %d levels", MaxDepth)
	case c == '{':
		return m.object(depth + 1)
	default:
		return m.array(depth + 1)
	}
}

func (m *mender) word(depth int) error {
	word := m.rest[:wordLength(m.rest)]
	if strict, ok := literal(word); ok {
		m.out, m.rest = append(m.out, strict...), m.rest[len(word):]
		return nil
	}
	if word == m.rest && (depth > 0 || startsLiteral(word)) {
		return ErrIncomplete
	}
	return m.expected("a value (text goes in double quotes)")
}

func literal(word string) (strict string, ok bool) {
	switch word {
	case "true", "True":
		return "true", true
	case "false", "False":
		return "false", true
	case "null", "None":
		return "null", true
	}
	return word, IsNumber(word)
}

func startsLiteral(word string) bool {
	const literals = " true True false False null None"
	return IsNumber(word+"0") || strings.Contains(literals, " "+word)
}

func (m *mender) array(depth int) error {
	m.out, m.rest = append(m.out, '['), m.rest[1:]
	for first := true; !m.accept(']'); first = false {
		if !first {
			m.out = append(m.out, ',')
		}
		if err := m.value(depth); err != nil {
			return err
		}
		if !m.accept(',') && !strings.HasPrefix(m.rest, "]") {
			return m.expected("a comma or ]")
		}
	}
	m.out = append(m.out, ']')
	return nil
}

func (m *mender) object(depth int) error {
	m.out, m.rest = append(m.out, '{'), m.rest[1:]
	var seen memberSet
	for !m.accept('}') {
		before := len(m.out)
		if seen.count > 0 {
			m.out = append(m.out, ',')
		}
		member, err := m.member(depth)
		if err != nil {
			return err
		}
		if earlier, repeated := seen.add(m.out, member); repeated {
			if !bytes.Equal(earlier.value(m.out), member.value(m.out)) {
				return fmt.Errorf("the JSON has the key %s twice, with different values", excerpt(string(member.key(m.out))))
			}
			m.out = m.out[:before]
		}
		if !m.accept(',') && !strings.HasPrefix(m.rest, "}") {
			return m.expected("a comma or }")
		}
	}
	m.out = append(m.out, '}')
	return nil
}

func (m *mender) member(depth int) (span, error) {
	s := span{start: len(m.out)}
	if err := m.key(); err != nil {
		return s, err
	}
	if !m.accept(':') {
		return s, m.expected("a colon")
	}
	s.colon, m.out = len(m.out), append(m.out, ':')
	err := m.value(depth)
	s.end = len(m.out)
	return s, err
}

// A span is where a member lies in the output.
type span struct{ start, colon, end int }

func (s span) key(out []byte) []byte   { return out[s.start:s.colon] }
func (s span) value(out []byte) []byte { return out[s.colon+1 : s.end] }

// A memberSet finds repeated keys, without allocating for a small object.
type memberSet struct {
	count int
	first [16]span
	rest  map[string]span
}

func (set *memberSet) add(out []byte, member span) (earlier span, repeated bool) {
	key := member.key(out)
	for _, s := range set.first[:min(set.count, len(set.first))] {
		if bytes.Equal(s.key(out), key) {
			return s, true
		}
	}
	if s, ok := set.rest[string(key)]; ok {
		return s, true
	}
	switch {
	case set.count < len(set.first):
		set.first[set.count] = member
	case set.rest == nil:
		set.rest = map[string]span{string(key): member}
	default:
		set.rest[string(key)] = member
	}
	set.count++
	return span{}, false
}
