package answer

import (
	"bytes"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// CutOff is the problem of a call that has no arguments because the reply ended.
const CutOff = "The call was cut off before its arguments, so it did not run."

// Past this size, a piece that repeats the arguments so far is not a value nested in them.
const maxAmbiguous = 64 << 10

// Arguments gathers those of one call. Servers send what is new, or all so far in
// each piece, or the whole again at the end. A repeat may also be a nested value, as
// in {"a":{"a":1}}, so both readings are kept until the end shows which is JSON.
type Arguments struct {
	letters rawjson.Joiner
	// text is the pieces joined. From restart on, it is the last piece that began
	// with a repeat, and those after it.
	text    []byte
	restart int
	// joined follows all of text, and latest its part from restart on.
	joined, latest nesting
	// firstEnd is where the first value ends, or 0.
	firstEnd int
	// sent counts the bytes that were taken, and settled those on which all readings agree.
	sent, settled, pieces int
}

// nesting follows the brackets and strings of JSON.
type nesting struct {
	depth                    int
	inString, afterBackslash bool
}

// follow returns how far into text the value first ends, or 0.
func (n *nesting) follow(text []byte) (end int) {
	for i, b := range text {
		switch {
		case n.afterBackslash:
			n.afterBackslash = false
		case b == '"':
			n.inString = !n.inString
		case n.inString:
			n.afterBackslash = b == '\\'
		case b == '{' || b == '[':
			n.depth++
		case b == '}' || b == ']':
			if n.depth--; n.depth == 0 && end == 0 {
				end = i + 1
			}
		}
	}
	return end
}

// Add takes the next [rawjson.Scanner.Piece].
func (a *Arguments) Add(piece []byte) {
	piece = a.letters.Add(piece)
	start := bytes.TrimLeft(piece, space)
	if len(start) > 0 && isPlaceholder(a.text) {
		*a = Arguments{letters: a.letters, text: a.text[:0]}
	}
	switch {
	case len(a.text) == 0:
		piece = start
	case a.joined == nesting{} && bytes.Equal(start, a.text):
		return
	case a.IsRepeatedBy(start):
		if a.restart, a.latest = len(a.text), (nesting{}); a.restart > maxAmbiguous {
			a.text, a.restart, a.joined, a.firstEnd, piece = a.text[:0], 0, nesting{}, 0, start
		}
	}
	if len(piece) == 0 {
		return
	}
	a.pieces++
	a.latest.follow(piece)
	if end := a.joined.follow(piece); end > 0 && a.firstEnd == 0 {
		a.firstEnd = len(a.text) + end
	}
	a.text = append(a.text, piece...)
	switch {
	case a.restart > 0 || a.text[0] != '{' || isPlaceholder(a.text):
	case a.firstEnd == 0 && len(a.text) > len("{}"):
		a.settled = max(a.settled, len(bytes.TrimRight(a.text, space)))
	case a.sent > 0: // a value that came whole may be the first of several that grow
		a.settled = max(a.settled, a.firstEnd)
	}
}

// IsRepeatedBy reports whether a piece starts with all the arguments so far, apart
// from the brackets with which a server has closed them.
func (a *Arguments) IsRepeatedBy(piece []byte) bool {
	soFar := a.text[a.restart:]
	if len(soFar) == 0 || len(piece) == 0 || piece[0] != '{' {
		return false
	}
	soFar = bytes.TrimLeft(soFar, space)
	if open := bytes.TrimRight(soFar, `"]}`+space); a.latest == (nesting{}) && len(open) >= a.settled {
		soFar = open
	}
	return bytes.HasPrefix(piece, soFar)
}

// Replace takes the arguments that the server says are final, unless they say
// nothing or contradict what was taken.
func (a *Arguments) Replace(whole []byte) {
	whole = bytes.TrimSpace(whole)
	if len(whole) == 0 || isPlaceholder(whole) && len(a.text) > 0 || !bytes.HasPrefix(whole, a.text[:a.sent]) {
		return
	}
	*a = Arguments{text: a.text[:0], sent: a.sent, settled: a.sent}
	a.Add(whole)
}

// Size returns how many bytes are held.
func (a *Arguments) Size() int { return len(a.text) }

// IsWhole reports whether the arguments are a complete value in either reading.
func (a *Arguments) IsWhole() bool {
	return len(a.text) > 0 && (a.joined == nesting{} || a.latest == nesting{})
}

// IsPlaceholder reports whether the arguments are so empty that the real ones may follow.
func (a *Arguments) IsPlaceholder() bool { return isPlaceholder(a.text) }

// CameInPieces reports whether the arguments were streamed.
func (a *Arguments) CameInPieces() bool { return a.pieces > 1 }

// Take returns the arguments that are new, and that no later piece can take back.
func (a *Arguments) Take() []byte {
	piece := a.text[a.sent:a.settled]
	a.sent = a.settled
	return piece
}

// Rest returns what was not taken. With cutOff, the reply ended early in this call.
func (a *Arguments) Rest(cutOff bool) (rest []byte, problem string) {
	if cutOff && len(a.text) == 0 {
		problem = CutOff
	}
	final := a.Final(cutOff)
	return final[min(a.sent, len(final)):], problem
}

// Final returns all of the arguments.
func (a *Arguments) Final(cutOff bool) []byte {
	text := bytes.TrimRight(a.text, space)
	switch {
	case len(text) == 0 || isPlaceholder(text):
		return []byte("{}")
	case a.restart == 0 && (a.firstEnd == 0 || a.firstEnd == len(text)):
		return text
	}
	if _, err := jsonx.Mend(rawjson.View(text)); err == nil {
		return text
	}
	if first, more := text[:a.firstEnd], bytes.TrimSpace(text[a.firstEnd:]); isPlaceholder(more) || SameJSON(first, more) {
		return first
	}
	if cutOff { // the last piece may be no more than a nested value
		return text
	}
	return bytes.TrimLeft(text[a.restart:], space)
}

func isPlaceholder(text []byte) bool { return string(text) == "{}" || string(text) == "null" }

// SameJSON reports whether two texts are equal, or the same value written in two ways.
func SameJSON(a, b []byte) bool {
	if bytes.Equal(a, b) {
		return true
	}
	first, err := jsonx.Parse(a)
	if err != nil {
		return false
	}
	second, err := jsonx.Parse(b)
	return err == nil && jsonx.Equal(first, second)
}
