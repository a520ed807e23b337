package jsonx

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

func (m *mender) key() error {
	if m.rest != "" && (m.rest[0] == '"' || m.rest[0] == '\'') {
		return m.string()
	}
	name := m.rest[:wordLength(m.rest)]
	if name == "" || strings.ContainsFunc(name, outsideName) {
		return m.expected("a key in double quotes")
	}
	m.out, m.rest = AppendString(m.out, name), m.rest[len(name):]
	return nil
}

func outsideName(r rune) bool {
	return !unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mark) && !strings.ContainsRune("_$-", r)
}

// string copies a string in either kind of quotes. It is spelled as AppendString
// would spell it, so that equal strings have equal bytes.
func (m *mender) string() error {
	quote := m.rest[0]
	m.out, m.rest = append(m.out, '"'), m.rest[1:]
	for {
		i := 0
		for i < len(m.rest) && m.rest[i] != quote && m.rest[i] != '\\' {
			i++
		}
		if i == len(m.rest) {
			return ErrIncomplete
		}
		m.out, m.rest = appendEscaped(m.out, m.rest[:i]), m.rest[i:]
		if m.rest[0] == quote {
			m.out, m.rest = append(m.out, '"'), m.rest[1:]
			return nil
		}
		if err := m.escape(); err != nil {
			return err
		}
	}
}

// escape copies one escape. An unknown one is not mended: in "C:\dir\new" it
// shows that the \n is no newline either.
func (m *mender) escape() error {
	r, size := unescape(m.rest)
	switch {
	case size > 0:
	case strings.HasPrefix(m.rest, `\'`):
		r, size = '\'', 2
	case m.rest == `\` || m.rest[1] == 'u' && len(m.rest) < 6 && !strings.ContainsAny(m.rest, `"'`):
		return ErrIncomplete
	default:
		return fmt.Errorf(`the JSON is not valid: a backslash in a string must be written as \\ at %s`, excerpt(m.rest))
	}
	var buffer [utf8.UTFMax]byte
	m.out, m.rest = appendEscaped(m.out, string(utf8.AppendRune(buffer[:0], r))), m.rest[size:]
	return nil
}
