// Package rawjson reads and writes JSON in place, without reflection or allocation.
// Providers use it for every request and for every chunk of a reply.
//
//	var s rawjson.Scanner
//	s.Reset(data)
//	for members := s.Object(); s.Next(&members); {
//		fmt.Printf("%s is %s\n", members.Key, s.Raw())
//	}
package rawjson

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf16"
	"unicode/utf8"
)

const maxDepth = 200

// A Scanner reads JSON in one pass, without reflection or allocation. Each
// reading method takes one whole value, and gives the zero value for one of
// another type, since servers that imitate an API differ in types most of all.
// Bad syntax, or nesting over 200 deep, stops it: see [Scanner.Failed].
type Scanner struct {
	data      []byte
	at, depth int
	failed    bool
	unescaped []byte
}

// Reset starts on data. Text that was returned before is no longer valid.
func (s *Scanner) Reset(data []byte) { *s = Scanner{data: data, unescaped: s.unescaped[:0]} }

// Failed reports whether what was read so far is not JSON.
func (s *Scanner) Failed() bool { return s.failed }

// Rest returns the input that is not yet read.
func (s *Scanner) Rest() []byte {
	s.Peek()
	return s.data[s.at:]
}

func (s *Scanner) fail() { s.failed, s.at = true, len(s.data) }

// Peek returns the first byte of the next value, or 0 at the end.
func (s *Scanner) Peek() byte {
	for ; s.at < len(s.data); s.at++ {
		if c := s.data[s.at]; c > ' ' || c != ' ' && c != '\n' && c != '\t' && c != '\r' {
			return c
		}
	}
	return 0
}

func (s *Scanner) take(c byte) bool {
	if s.Peek() != c {
		return false
	}
	s.at++
	return true
}

// Items walks an object or an array. Read one value after each Next.
type Items struct {
	// Key names the member of an object.
	Key    []byte
	closer byte
	begun  bool
}

// Object enters an object.
func (s *Scanner) Object() Items { return s.enter('{', '}') }

// ObjectAfter enters an object and passes over known, if the object starts with
// it. Known is the start of an earlier object, through the comma after a member.
func (s *Scanner) ObjectAfter(known []byte) Items {
	skip := len(known) > 0 && bytes.HasPrefix(s.Rest(), known)
	members := s.Object()
	if skip {
		s.at += len(known) - len("{,") // Next takes the comma
		members.begun = true
	}
	return members
}

// Array enters an array.
func (s *Scanner) Array() Items { return s.enter('[', ']') }

func (s *Scanner) enter(opener, closer byte) Items {
	if !s.take(opener) {
		s.Skip()
		return Items{}
	}
	if s.depth++; s.depth > maxDepth {
		s.fail()
	}
	return Items{closer: closer}
}

// Next moves to the next of items, and reports whether there is one.
func (s *Scanner) Next(items *Items) bool {
	if items.closer == 0 || s.failed {
		return false
	}
	if s.take(items.closer) {
		s.depth--
		return false
	}
	if items.begun && !s.take(',') {
		s.fail()
	}
	items.begun = true
	if items.closer == '}' {
		if s.Peek() != '"' {
			s.fail()
		}
		if items.Key = s.Text(); !s.take(':') {
			s.fail()
		}
	}
	return !s.failed
}

// Skip passes over a value.
func (s *Scanner) Skip() {
	switch c := s.Peek(); c {
	case '"':
		s.quoted()
	case '{', '[':
		for items := s.enter(c, c+2); s.Next(&items); { // in ASCII each closer is two after its opener
			s.Skip()
		}
	case 'n':
		s.word("null")
	case 't':
		s.word("true")
	case 'f':
		s.word("false")
	default:
		s.number()
	}
}

// Raw returns a value as it is written, or nil for null.
func (s *Scanner) Raw() []byte {
	first := s.Peek()
	start := s.at
	if s.Skip(); first == 'n' || s.failed {
		return nil
	}
	return s.data[start:s.at]
}

// Int reads a count. It reports false for anything but a number from 0 to 2³¹-1.
func (s *Scanner) Int() (int, bool) {
	raw := s.Raw()
	if len(raw) == 0 || raw[0] > '9' || raw[0] == '"' {
		return 0, false
	}
	if len(raw) == 1 {
		return int(raw[0] - '0'), true
	}
	value, err := strconv.ParseFloat(string(raw), 64)
	if err != nil || value < 0 || value > math.MaxInt32 {
		return 0, false
	}
	return int(value), true
}

func (s *Scanner) word(word string) {
	if end := s.at + len(word); end <= len(s.data) && string(s.data[s.at:end]) == word {
		s.at = end
		return
	}
	s.fail()
}

func (s *Scanner) number() {
	s.either('-', '-')
	if !s.either('0', '0') {
		s.digits()
	}
	if s.either('.', '.') {
		s.digits()
	}
	if s.either('e', 'E') {
		s.either('+', '-')
		s.digits()
	}
}

func (s *Scanner) either(a, b byte) bool {
	if s.at == len(s.data) || s.data[s.at] != a && s.data[s.at] != b {
		return false
	}
	s.at++
	return true
}

func (s *Scanner) digits() {
	start := s.at
	for s.at < len(s.data) && s.data[s.at]-'0' < 10 {
		s.at++
	}
	if s.at == start {
		s.fail()
	}
}

// Text reads a string. Bytes that are not UTF-8 stay as they are.
func (s *Scanner) Text() []byte { return s.text(false) }

// Piece reads a string that is a piece of a longer text, and may begin or end
// in the middle of a character. Pass it through a [Joiner].
func (s *Scanner) Piece() []byte { return s.text(true) }

func (s *Scanner) text(keepHalves bool) []byte {
	if s.Peek() != '"' {
		s.Skip()
		return nil
	}
	text, escaped := s.quoted()
	if !escaped {
		return text
	}
	start := len(s.unescaped)
	s.unescaped = appendUnescaped(s.unescaped, text, keepHalves)
	return s.unescaped[start:len(s.unescaped):len(s.unescaped)]
}

const escapes, escapeMeanings = `"\/bfnrt`, "\"\\/\b\f\n\r\t"

// quoted checks a string and returns what is between its quotes.
func (s *Scanner) quoted() (text []byte, escaped bool) {
	data, start := s.data, s.at+1
	for i := skipPlain(data, start); i < len(data) && data[i] >= ' '; i = skipPlain(data, i+1) {
		switch data[i] {
		case '"':
			s.at = i + 1
			return data[start:i:i], escaped
		case '\\':
			if escaped = true; codeUnit(data[i:]) >= 0 {
				i += 5
			} else if i++; i == len(data) || bytes.IndexByte([]byte(escapes), data[i]) < 0 {
				i = len(data)
			}
		}
	}
	s.fail()
	return nil, false
}

// skipPlain moves towards the next quote, backslash or control character, eight bytes at a time.
func skipPlain(data []byte, i int) int {
	const ones, tops = 0x0101010101010101, 0x8080808080808080
	for ; i+8 <= len(data); i += 8 {
		w := binary.LittleEndian.Uint64(data[i:])
		if special := ((w - ones*' ') | (w ^ ones*'"' - ones) | (w ^ ones*'\\' - ones)) &^ w & tops; special != 0 {
			return i + bits.TrailingZeros64(special)/8
		}
	}
	return i
}

func appendUnescaped(out, text []byte, keepHalves bool) []byte {
	for {
		at := bytes.IndexByte(text, '\\')
		if at < 0 {
			return append(out, text...)
		}
		out, text = append(out, text[:at]...), text[at:]
		r := codeUnit(text)
		if r < 0 {
			out, text = append(out, escapeMeanings[bytes.IndexByte([]byte(escapes), text[1])]), text[2:]
			continue
		}
		text = text[6:]
		if pair := utf16.DecodeRune(r, codeUnit(text)); pair != utf8.RuneError {
			r, text = pair, text[6:]
		}
		if keepHalves && utf16.IsSurrogate(r) {
			out = appendHalf(out, r)
		} else {
			out = utf8.AppendRune(out, r)
		}
	}
}

// codeUnit returns the value of the \uXXXX that starts text, or -1.
func codeUnit(text []byte) rune {
	if len(text) < 6 || text[0] != '\\' || text[1] != 'u' {
		return -1
	}
	var unit rune
	for _, c := range text[2:6] {
		switch {
		case c-'0' < 10:
			unit = unit<<4 | rune(c-'0')
		case c|0x20-'a' < 6:
			unit = unit<<4 | rune(c|0x20-'a'+10)
		default:
			return -1
		}
	}
	return unit
}

// IsObject reports whether data is exactly one JSON object.
func (s *Scanner) IsObject(data []byte) bool {
	if s.Reset(data); s.Peek() != '{' {
		return false
	}
	s.Skip()
	return !s.failed && len(s.Rest()) == 0
}
