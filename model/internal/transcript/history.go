// Package transcript puts a request's messages and files into the forms that providers accept.
package transcript

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/identifier"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// A History is a request's messages in the strict order that the makers' APIs demand.
type History struct {
	Exchanges []Exchange
	// Note is the text of the request's [troupe.Message.Ephemeral].
	Note string
}

// An Exchange is what a model was told, and what it said to that.
type Exchange struct {
	// Results has one for each call of the exchange before, in their order.
	Results []Result
	// Heard follows the results. It is not empty if they are.
	Heard []*troupe.Message
	// Said is nil in the last exchange, and only there.
	Said *troupe.Message
	// Calls are those of Said, with legal names, legal ids that differ, and objects as arguments.
	Calls []troupe.Call
}

// A Result is a message of a tool, and the call that it is for.
type Result struct {
	Call    *troupe.Call
	Message *troupe.Message
}

// Arrange mends what an API would refuse. It gives the same messages the same
// form in every request, and does not change them.
func Arrange(messages []troupe.Message) History {
	var h History
	if n := len(messages); n > 1 && messages[n-1].Ephemeral && len(messages[n-1].Parts) == 0 {
		h.Note, messages = messages[n-1].Text, messages[:n-1]
	}
	h.Exchanges = make([]Exchange, 0, len(messages)/2+1)
	ids := map[string]bool{}
	var next Exchange
	for i := range messages {
		switch m := &messages[i]; {
		case m.Role == troupe.RoleTool && next.settle(m, h.lastCalls()):
		case IsBlank(m.Text) && len(m.Calls) == 0 && !slices.ContainsFunc(m.Parts, hasContent):
		case m.Role == troupe.RoleAssistant:
			next.Said, next.Calls = m, mendCalls(m.Calls, ids)
			h.add(next)
			next = Exchange{Results: make([]Result, len(m.Calls))}
		default:
			next.Heard = append(next.Heard, m) // also a result whose call is gone
		}
	}
	h.add(next)
	return h
}

// TurnStart returns the position of the last exchange that answers no call.
func (h *History) TurnStart() int {
	at := len(h.Exchanges) - 1
	for len(h.Exchanges[at].Results) > 0 {
		at--
	}
	return at
}

// NoteWithSchema returns the note with a demand for JSON that fits schema, unless it has one.
func (h *History) NoteWithSchema(schema *troupe.Schema) string {
	if text := rawjson.View(schema.JSON()); !strings.Contains(h.Note, text) {
		return JoinText(h.Note, "Answer with nothing but JSON that fits this JSON Schema: "+text)
	}
	return h.Note
}

// JoinText joins paragraphs, of which either may be empty.
func JoinText(first, second string) string {
	if first == "" || second == "" {
		return first + second
	}
	return first + "\n\n" + second
}

// IsBlank reports whether text is only white space, which APIs refuse.
func IsBlank(text string) bool { return strings.TrimSpace(text) == "" }

func hasContent(part troupe.Part) bool { return part.MediaType != "" || !IsBlank(part.Text) }

func (h *History) lastCalls() []troupe.Call {
	if len(h.Exchanges) == 0 {
		return nil
	}
	return h.Exchanges[len(h.Exchanges)-1].Said.Calls
}

func (e *Exchange) settle(result *troupe.Message, calls []troupe.Call) bool {
	for i := range calls {
		if calls[i].ID == result.CallID && e.Results[i].Message == nil {
			e.Results[i].Message = result
			return true
		}
	}
	return false
}

func (h *History) add(e Exchange) {
	for i := range e.Results {
		result := &e.Results[i]
		if result.Call = &h.Exchanges[len(h.Exchanges)-1].Calls[i]; result.Message == nil {
			result.Message = &troupe.Message{Text: "The call has no result.", Error: true}
		}
	}
	if len(e.Results)+len(e.Heard) == 0 {
		e.Heard = []*troupe.Message{{Text: "(Continue.)"}}
	}
	h.Exchanges = append(h.Exchanges, e)
}

func mendCalls(calls []troupe.Call, ids map[string]bool) []troupe.Call {
	var s rawjson.Scanner
	calls = slices.Clone(calls)
	for i := range calls {
		call := &calls[i]
		call.Name = identifier.Legal(call.Name, "unnamed", "_-")
		call.ID = identifier.Unique(identifier.Legal(call.ID, "call", "_-"), ids)
		if !s.IsObject(call.Arguments) {
			call.Arguments = []byte("{}")
		} else if !utf8.Valid(call.Arguments) {
			call.Arguments = bytes.ToValidUTF8(call.Arguments, []byte("\ufffd"))
		}
	}
	return calls
}
