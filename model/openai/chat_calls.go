package openai

import (
	"bytes"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/identifier"
	"github.com/troupe/troupe/model/internal/rawjson"
)

const cutOffProblem = "the call was cut off before its arguments, and did not run"

// calls puts a reply's calls together. Servers leave out indexes and ids, and
// repeat them, so neither alone says where a call ends.
type calls []call

type call struct {
	index            int
	id, name         string
	arguments, extra []byte
	// sent counts the bytes of the arguments that were streamed.
	sent int
	// depth, inString and afterBackslash follow the JSON of the arguments.
	depth                    int
	inString, afterBackslash bool
	// repeats is set if the call came under the index, id and name of the one
	// at position original, so that it may be no more than an echo.
	repeats  bool
	original int
}

func (cs *calls) add(p *callPiece, tools []*troupe.Tool) {
	at := cs.find(p)
	if at < 0 || (*cs)[at].endsBefore(p, tools) {
		next := call{index: p.index, original: at}
		next.repeats = at >= 0 && (*cs)[at].name == string(p.name) && !(*cs)[at].hasOtherID(p)
		*cs, at = append(*cs, next), len(*cs)
	}
	c := &(*cs)[at]
	if c.id == "" {
		c.id = string(p.id)
	}
	if len(p.name) > 0 && c.name != string(p.name) {
		c.name += string(p.name)
	}
	if p.extra != nil {
		c.extra = bytes.Clone(p.extra)
	}
	c.addArguments(p.arguments)
}

// find returns the position of the call that p may continue, or -1.
func (cs calls) find(p *callPiece) int {
	found := -1
	for at, c := range slices.Backward(cs) {
		if p.index >= 0 && c.index >= 0 && c.index != p.index {
			continue
		}
		if len(p.id) == 0 || c.id == string(p.id) {
			return at
		}
		found = max(found, at)
	}
	if last := len(cs) - 1; found < 0 && last >= 0 && len(p.id)+len(p.name) == 0 && !cs[last].isWhole() {
		return last // a server that counts pieces instead of calls
	}
	return found
}

// endsBefore reports whether p starts another call.
func (c *call) endsBefore(p *callPiece, tools []*troupe.Tool) bool {
	switch name := rawjson.View(p.name); {
	case name == "":
		return false
	case c.name == "":
		return c.hasOtherID(p)
	case name != c.name:
		return len(c.arguments) > 0 || c.hasOtherID(p) || !c.nameGoesOn(p, tools)
	case c.hasOtherID(p):
		// Some servers make up an id for each piece.
		return c.depth <= 0 || len(p.arguments) == 0 || p.arguments[0] == '{'
	}
	return c.isWhole()
}

func (c *call) hasOtherID(p *callPiece) bool {
	return c.id != "" && len(p.id) > 0 && c.id != string(p.id)
}

// nameGoesOn reports whether p has the next piece of a name that is streamed.
func (c *call) nameGoesOn(p *callPiece, tools []*troupe.Tool) bool {
	joined := c.name + string(p.name)
	if slices.ContainsFunc(tools, func(t *troupe.Tool) bool { return strings.HasPrefix(t.Name, joined) }) {
		return true
	}
	offered := slices.ContainsFunc(tools, func(t *troupe.Tool) bool { return t.Name == string(p.name) })
	return c.id != "" && len(p.id) == 0 && !offered && len(joined) <= identifier.MaxLength
}

func (c *call) isWhole() bool { return c.depth == 0 && !c.inString && len(c.arguments) > 0 }

func (c *call) addArguments(piece []byte) {
	if placeholder := string(c.arguments) == "{}" || string(c.arguments) == "null"; placeholder && !isBlank(piece) {
		c.arguments = c.arguments[:0]
	}
	if len(c.arguments) == 0 {
		piece = bytes.TrimLeft(piece, " \t\r\n")
	} else if c.isWhole() && bytes.Equal(piece, c.arguments) {
		return // the whole again, after its pieces
	}
	c.arguments = append(c.arguments, piece...)
	for _, b := range piece {
		switch {
		case c.afterBackslash:
			c.afterBackslash = false
		case b == '"':
			c.inString = !c.inString
		case c.inString:
			c.afterBackslash = b == '\\'
		case b == '{' || b == '[':
			c.depth++
		case b == '}' || b == ']':
			c.depth--
		}
	}
}

// withoutEchoes drops what only repeated a call: running that twice could do
// harm. Equal calls that have no id are kept, as nothing says they are one.
func (cs calls) withoutEchoes() calls {
	if !slices.ContainsFunc(cs, func(c call) bool { return c.repeats }) {
		return cs
	}
	var kept calls
	for _, c := range cs {
		if !c.repeats || len(c.arguments) > 0 && (cs[c.original].id == "" || !bytes.Equal(c.arguments, cs[c.original].arguments)) {
			kept = append(kept, c)
		}
	}
	return kept
}

// extras returns the list that [native] keeps, or nil if it would be all null.
func (cs calls) extras() []byte {
	if !slices.ContainsFunc(cs, func(c call) bool { return c.extra != nil }) {
		return nil
	}
	list := []byte{'['}
	for _, c := range cs {
		if list = append(rawjson.AppendComma(list), c.extra...); c.extra == nil {
			list = append(list, "null"...)
		}
	}
	return append(list, ']')
}

// takeSettled returns the arguments that are new and final. "{}" and "null" may
// be placeholders, and a name may grow until the arguments begin.
func (c *call) takeSettled() []byte {
	if c.name == "" || len(c.arguments) <= len("{}") || c.arguments[0] != '{' {
		return nil
	}
	piece := c.arguments[c.sent:]
	c.sent = len(c.arguments)
	return piece
}

// chunk returns the rest of the call at a position. With cutOff, the reply ended early in it.
func (c *call) chunk(position int, cutOff bool) *troupe.CallChunk {
	whole := &troupe.CallChunk{Index: position, ID: c.id, Name: c.name, Arguments: string(c.arguments[c.sent:])}
	if c.sent > 0 {
		return whole
	}
	if cutOff && whole.Arguments == "" {
		whole.Problem = cutOffProblem
	}
	if text := strings.TrimSpace(whole.Arguments); text == "" || text == "null" {
		whole.Arguments = "{}"
	}
	return whole
}

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }
