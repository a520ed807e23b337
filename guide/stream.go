package guide

import (
	"encoding/json"
	"unicode/utf8"
)

// A messageStream picks the text of "message" out of a call's arguments while they
// arrive. It is only for show: what is stored comes from the finished call.
type messageStream struct {
	depth    int
	inString bool
	// token is the string being read, as written. Of the message, it is what was not given yet.
	token   []byte
	escaped bool
	// key is the name whose value comes next, or "" while a name does.
	key  string
	done bool
	// before is the arguments up to the message's opening quote.
	before []byte
}

// add returns the text that the piece completes.
func (s *messageStream) add(piece string) (text string) {
	for i := 0; i < len(piece) && !s.done; i++ {
		c := piece[i]
		if !s.inString || !s.inMessage() {
			s.before = append(s.before, c)
		}
		switch {
		case !s.inString:
			s.structure(c)
		case c == '"' && !s.escaped:
			s.inString = false
			if s.done = s.inMessage(); s.done {
				return s.flush(len(s.token))
			}
			if s.depth == 1 && s.key == "" {
				s.key = string(s.token) + ":"
			}
		default:
			if s.escaped = c == '\\' && !s.escaped; s.depth == 1 {
				s.token = append(s.token, c)
			}
		}
	}
	if !s.inString || !s.inMessage() {
		return ""
	}
	return s.flush(wholeUpTo(s.token))
}

func (s *messageStream) inMessage() bool { return s.depth == 1 && s.key == "message:" }

func (s *messageStream) structure(c byte) {
	switch c {
	case '"':
		s.inString, s.token = true, s.token[:0]
	case '{', '[':
		s.depth++
	case '}', ']':
		s.depth--
		s.done = s.depth <= 0
	case ',':
		if s.depth == 1 {
			s.key = ""
		}
	}
}

func (s *messageStream) flush(end int) (text string) {
	quoted := append(append([]byte{'"'}, s.token[:end]...), '"')
	s.token = append(s.token[:0], s.token[end:]...)
	if json.Unmarshal(quoted, &text) != nil {
		s.done = true // the message is still shown once it is whole
	}
	return text
}

// wholeUpTo returns how much of a string's content can be read without what follows.
func wholeUpTo(raw []byte) int {
	for i := 0; i < len(raw); {
		size := 1
		switch {
		case raw[i] >= utf8.RuneSelf && !utf8.FullRune(raw[i:]):
			return i
		case raw[i] != '\\':
		case i+1 < len(raw) && raw[i+1] != 'u':
			size = 2
		case i+3 < len(raw) && raw[i+2]|0x20 == 'd' && (raw[i+3] == '8' || raw[i+3] == '9' || raw[i+3]|0x20 == 'a' || raw[i+3]|0x20 == 'b'):
			if size = 6; i+12 > len(raw) { // its other half may follow
				return i
			}
			if raw[i+6] == '\\' && raw[i+7] == 'u' && raw[i+8]|0x20 == 'd' && raw[i+9]|0x20 >= 'c' {
				size = 12
			}
		default:
			size = 6
		}
		if i+size > len(raw) {
			return i
		}
		i += size
	}
	return len(raw)
}
