package mcp

import (
	"bytes"
	"strings"
)

// A splitter finds the messages in what a server writes, wherever lines start and end:
// among other output, several on a line, or spread over many.
type splitter struct {
	take func(reading)
	// skip gets the output that is no message.
	skip func(text []byte)

	// text is the present line less its messages, with the earlier lines of an open object.
	text []byte
	// The open object is text[start:], if depth is not 0. last is the last byte outside strings and spaces.
	start, depth    int
	last            byte
	quoted, escaped bool
	// amid says that other output came first on the line, and fresh that nothing has come on it yet.
	amid, fresh bool
	// oneLine is set while lines are read again, each on its own.
	oneLine bool
}

func (s *splitter) Write(p []byte) (int, error) {
	for i, b := range p {
		if len(s.text) >= maxMessageBytes {
			s.text, s.depth = nil, 0
			return i, errTooLarge
		}
		s.add(b)
	}
	return len(p), nil
}

func (s *splitter) add(b byte) {
	switch {
	case (b == '\n' || b == '\r') && (s.depth == 0 || s.quoted || s.oneLine):
		s.flush()
	case s.quoted:
		s.text = append(s.text, b)
		s.quoted, s.escaped = s.escaped || b != '"', !s.escaped && b == '\\'
	case b == ' ' || b == '\t' || b == '\n' || b == '\r':
		s.text, s.fresh = append(s.text, b), s.fresh || b == '\n' || b == '\r'
	default:
		if s.fresh && s.depth > 0 && !oneOf(s.last, "{[,:") && !oneOf(b, "}],:") {
			s.flush() // This line cannot go on from the one before.
		}
		s.text = append(s.text, b)
		s.follow(b)
		s.last, s.fresh = b, false
	}
}

func oneOf(b byte, set string) bool { return strings.IndexByte(set, b) >= 0 }

// follow keeps track of the open object.
func (s *splitter) follow(b byte) {
	switch {
	case b == '{' && (s.depth == 0 || !oneOf(s.last, ":[,")):
		s.start, s.depth, s.amid = len(s.text)-1, 1, s.amid || s.depth > 0
	case s.depth == 0, s.last == '{' && b != '"' && b != '}':
		s.depth, s.amid = 0, true
	case b == '"':
		s.quoted = true
	case b == '{':
		s.depth++
	case b == '}':
		if s.depth--; s.depth == 0 {
			s.close()
		}
	}
}

// close reads the object that has just ended. One that is not JSON stays in its line.
func (s *splitter) close() {
	object := s.text[s.start:]
	members, ok := membersOf(object)
	if !ok {
		s.amid = true
		return
	}
	if r, ok := readMessage(members, object, s.amid); ok {
		s.take(r)
	} else {
		s.skip(object)
	}
	s.text = s.text[:s.start]
}

// flush gives up on the rest of a line, and on an object that is still open.
func (s *splitter) flush() {
	text, open := s.text, s.depth > 0
	*s = splitter{take: s.take, skip: s.skip, oneLine: s.oneLine}
	var later []byte
	if i := bytes.Index(text, []byte("\n{")); open && i >= 0 {
		text, later = text[:i], text[i+1:] // The object may have swallowed messages.
	}
	if len(bytes.TrimSpace(text)) > 0 {
		if r, ok := readBroken(text); ok {
			s.take(r)
		}
		s.skip(text)
	}
	if later != nil {
		s.oneLine = true
		_, _ = s.Write(append(later, '\n')) // It has fitted once.
		s.oneLine = false
	}
}
