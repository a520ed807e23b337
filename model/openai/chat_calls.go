package openai

import (
	"bytes"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/answer"
	"github.com/troupe/troupe/model/internal/identifier"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// calls puts a reply's calls together. Servers leave out indexes and ids, and
// repeat them, so neither alone says where a call ends.
type calls []call

type call struct {
	choice, index int
	id, name      string
	extra         []byte
	arguments     answer.Arguments
	// repeats is set if the call has the name of the one at position original,
	// and its index or its id, so that it may be no more than an echo.
	repeats  bool
	original int
}

// add returns how many more bytes are held.
func (cs *calls) add(p *callPiece, tools []*troupe.Tool) (grown int) {
	at := cs.find(p)
	if at < 0 || (*cs)[at].endsBefore(p, tools) {
		if at < 0 && len(p.id) > 0 {
			at = slices.IndexFunc(*cs, func(c call) bool { return c.id == string(p.id) })
		}
		next := call{choice: p.choice, index: p.index, original: at, repeats: at >= 0 && (*cs)[at].name == string(p.name)}
		*cs, at = append(*cs, next), len(*cs)
	}
	c := &(*cs)[at]
	grown = -c.size()
	if c.id == "" || c.arguments.Size()+len(p.arguments) == 0 && c.hasOtherID(p) {
		c.id += strings.TrimPrefix(string(p.id), c.id)
	}
	c.addName(rawjson.View(p.name), tools)
	if p.extra != nil {
		c.extra = bytes.Clone(p.extra)
	}
	c.arguments.Add(p.arguments)
	return grown + c.size()
}

func (c *call) size() int { return len(c.id) + len(c.name) + len(c.extra) + c.arguments.Size() }

// find returns the position of the call that p may continue, or -1.
func (cs calls) find(p *callPiece) int {
	found := -1
	for at := len(cs) - 1; at >= 0; at-- {
		c := &cs[at]
		if p.index >= 0 && c.index >= 0 && c.index != p.index || c.choice != p.choice {
			continue
		}
		if len(p.id) == 0 || c.id == string(p.id) {
			return at
		}
		found = max(found, at)
	}
	if last := len(cs) - 1; found < 0 && last >= 0 && len(p.name) == 0 && !cs[last].hasOtherID(p) && !cs[last].arguments.IsWhole() {
		return last // a server that counts pieces instead of calls
	}
	return found
}

// endsBefore reports whether p starts another call.
func (c *call) endsBefore(p *callPiece, tools []*troupe.Tool) bool {
	arguments := bytes.TrimSpace(p.arguments)
	opens := len(arguments) == 0 || arguments[0] == '{' || string(arguments) == "null"
	switch name := rawjson.View(p.name); {
	case name == "":
		return false
	case c.name == "":
		return c.hasOtherID(p) && c.arguments.Size() > 0
	case c.arguments.Size() == 0 && !isOffered(c.name, tools) && (beginsOffered(c.name+name, tools) || name != c.name && strings.HasPrefix(name, c.name)):
		return false // the name comes in pieces, and maybe the id too
	case name != c.name:
		return c.arguments.Size() > 0 || c.hasOtherID(p) || !c.nameGoesOn(p, tools)
	case c.hasOtherID(p):
		return opens || c.arguments.Size() == 0 || c.arguments.IsWhole() // some servers make up an id for each piece
	case c.id != "" && (c.arguments.IsRepeatedBy(arguments) || c.arguments.IsPlaceholder()):
		return false
	}
	return opens && c.arguments.IsWhole()
}

func (c *call) hasOtherID(p *callPiece) bool {
	return c.id != "" && len(p.id) > 0 && c.id != string(p.id)
}

// nameGoesOn reports whether p has the next piece of a name that is streamed.
func (c *call) nameGoesOn(p *callPiece, tools []*troupe.Tool) bool {
	joined := c.name + string(p.name)
	return beginsOffered(joined, tools) || c.id != "" && len(p.id) == 0 && !isOffered(string(p.name), tools) && len(joined) <= identifier.MaxLength
}

// addName takes the next piece of the name, or all of it so far.
func (c *call) addName(piece string, tools []*troupe.Tool) {
	switch {
	case piece == "" || piece == c.name && (c.arguments.Size() > 0 || isOffered(piece, tools)):
	case strings.HasPrefix(piece, c.name) && !beginsOffered(c.name+piece, tools):
		c.name = strings.Clone(piece)
	default:
		c.name = strings.Clone(c.name + piece)
	}
}

func isOffered(name string, tools []*troupe.Tool) bool {
	return slices.ContainsFunc(tools, func(t *troupe.Tool) bool { return t.Name == name })
}

func beginsOffered(name string, tools []*troupe.Tool) bool {
	return slices.ContainsFunc(tools, func(t *troupe.Tool) bool { return strings.HasPrefix(t.Name, name) })
}

// stream yields the arguments that no later piece can take back. A name may grow until they begin.
func (cs calls) stream(out *answer.Writer) {
	for i := 0; i < len(cs) && !cs[i].repeats; i++ {
		if c := &cs[i]; c.name != "" {
			if piece := c.arguments.Take(); len(piece) > 0 {
				out.Call(troupe.CallChunk{Index: i, ID: c.id, Name: c.name}, piece)
			}
		}
	}
}

// withoutEchoes drops what only repeated a call: running that twice could do harm.
func (cs calls) withoutEchoes() calls {
	if !slices.ContainsFunc(cs, func(c call) bool { return c.repeats }) {
		return cs
	}
	var kept calls
	for _, c := range cs {
		if !c.repeats || !c.echoes(&cs[c.original]) {
			kept = append(kept, c)
		}
	}
	return kept
}

// echoes takes equal calls for one if they share an id, or if one was streamed and the other came whole.
func (c *call) echoes(original *call) bool {
	if c.arguments.Size() == 0 {
		return c.id == "" || c.id == original.id && c.index == original.index
	}
	sameID := original.id != "" && (c.id == "" || c.id == original.id)
	return (sameID || original.arguments.CameInPieces() && !c.arguments.CameInPieces() && c.id == "") &&
		answer.SameJSON(c.arguments.Final(false), original.arguments.Final(false))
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

func isBlank(text []byte) bool { return len(bytes.TrimSpace(text)) == 0 }
