package openai

import (
	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/rawjson"
)

const (
	nativeProvider   = "openai-chat"
	reasoningContent = "reasoning_content"
	// Gemini documents this signature for calls that it did not write.
	placeholderSignature = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`
)

// A native is what a reply with calls must show the same model again, beyond
// the message itself. It is stored as {"field", "details", "calls", "ids"}.
type native struct {
	// field is the member that the reasoning text came in. Servers refuse the other.
	field []byte
	// details is OpenRouter's list of signed or encrypted reasoning.
	details []byte
	// calls lists each call's "extra_content", which holds Gemini's signature.
	calls []byte
	ids   ownIDs
}

func (n *native) record(model string) *troupe.Native {
	w := rawjson.Writer{Out: []byte{'{'}}
	w.Text("field", string(n.field))
	w.Member("details", n.details)
	w.Member("calls", n.calls)
	w.Texts("ids", n.ids)
	if len(w.Out) == 1 {
		return nil
	}
	return &troupe.Native{Provider: nativeProvider, Model: model, Data: append(w.Out, '}')}
}

func (e *chatEncoder) nativeOf(m *troupe.Message) (n native) {
	s := &e.scanner
	if m.Native == nil || m.Native.Provider != nativeProvider || m.Native.Model != e.model || !s.IsObject(m.Native.Data) {
		return n
	}
	s.Reset(m.Native.Data)
	for members := s.Object(); s.Next(&members); {
		if string(members.Key) == "ids" {
			for list := s.Array(); s.Next(&list); {
				n.ids = append(n.ids, string(s.Text()))
			}
			continue
		}
		switch raw := s.Raw(); string(members.Key) {
		case "field":
			if string(raw) == `"reasoning"` || string(raw) == `"`+reasoningContent+`"` {
				n.field = raw[1 : len(raw)-1]
			}
		case "details":
			n.details = raw
		case "calls":
			n.calls = raw
		}
	}
	if e.has(noSignedReasoning) && (n.details != nil || n.calls != nil || n.ids != nil) {
		return native{}
	}
	return n
}

// reasoning writes a message's reasoning where the server wants it back. Of the
// messages that one was split into, only the first has it.
func (e *chatEncoder) reasoning(m *troupe.Message, n *native, first bool) {
	field, text := rawjson.View(n.field), ""
	if first {
		text = m.Reasoning
	}
	switch {
	case n.details != nil && first:
		e.Member("reasoning_details", n.details)
	case e.has(noReasoningText):
	case e.has(reasoningAlways) || e.has(reasoningWithCalls) && len(m.Calls) > 0 && field == "":
		e.Key(reasoningContent)
		e.Quote(text)
	case field != "":
		e.Key(field)
		e.Quote(text)
	}
}

// callSignature adds to the open object of the call at a position.
func (e *chatEncoder) callSignature(n *native, position int) {
	var extra []byte
	e.scanner.Reset(n.calls)
	for list, i := e.scanner.Array(), 0; i <= position && e.scanner.Next(&list); i++ {
		if raw := e.scanner.Raw(); i == position {
			extra = raw
		}
	}
	if extra != nil {
		e.Member("extra_content", extra)
	} else if position == 0 && e.has(signedCalls) && n.ids == nil { // else its signature is in its id or its details
		e.Raw(`,"extra_content":` + placeholderSignature)
	}
}

// details gathers OpenRouter's "reasoning_details". A block's text comes in
// pieces and its signature last, and the signature holds only for the whole.
type details struct {
	blocks  []detail
	letters rawjson.Joiner
}

type detail struct {
	jsonx.Value
	text []byte
}

// textMember names the member that comes in pieces, or is empty.
func textMember(block jsonx.Value) string {
	switch block.Get("type").Text {
	case "reasoning.text":
		return "text"
	case "reasoning.summary":
		return "summary"
	}
	return ""
}

// add returns the pieces' text, for a server that sends it nowhere else.
func (d *details) add(list []byte) (text []byte) {
	var s rawjson.Scanner
	s.Reset(list)
	for pieces := s.Array(); s.Next(&pieces); {
		raw := s.Raw()
		piece, _ := jsonx.Parse(raw) // it was scanned
		if piece.Kind != jsonx.Object {
			continue
		}
		member := textMember(piece)
		if len(d.blocks) == 0 || !d.blocks[len(d.blocks)-1].continuesWith(piece) {
			d.blocks = append(d.blocks, detail{Value: piece})
		}
		block := &d.blocks[len(d.blocks)-1]
		if member == "" {
			continue
		}
		more := d.letters.Add(pieceOf(raw, member))
		block.text, text = append(block.text, more...), append(text, more...)
		if signature := piece.Get("signature"); signature.Text != "" {
			block.Set("signature", signature)
		}
	}
	return text
}

// pieceOf returns a member of an object as a [rawjson.Scanner.Piece].
func pieceOf(object []byte, name string) []byte {
	var s rawjson.Scanner
	s.Reset(object)
	for members := s.Object(); s.Next(&members); s.Skip() {
		if string(members.Key) == name {
			return s.Piece()
		}
	}
	return nil
}

func (d *detail) continuesWith(piece jsonx.Value) bool {
	member := textMember(piece)
	return member != "" && member == textMember(d.Value) && d.Get("signature").Text == "" && d.Get("index").Text == piece.Get("index").Text
}

func (d *details) json() []byte {
	if len(d.blocks) == 0 {
		return nil
	}
	out := []byte{'['}
	for _, block := range d.blocks {
		if member := textMember(block.Value); member != "" {
			block.Set(member, jsonx.NewString(string(block.text)))
		}
		out = block.Append(rawjson.AppendComma(out))
	}
	return append(out, ']')
}
