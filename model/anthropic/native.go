package anthropic

import (
	"slices"
	"strconv"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/identifier"
	"github.com/troupe/troupe/model/internal/rawjson"
)

const nativeProvider = "anthropic"

// A native is what a reply must show the same model again, beyond the message.
// It is stored as {"layout", "text", "noted", "fresh", "ids"}.
type native struct {
	// layout lists the reply's blocks: reasoning whole, a text as its length, and a call as "call".
	layout []byte
	// text is the length of all text.
	text int
	// noted is set if the request ended in a note.
	noted bool
	// fresh is set if all earlier reasoning was refused. It then stays out for good.
	fresh bool
	// ids has each call's id that was too long for the log, or "". A gateway may keep a signature in it.
	ids []string
}

func (n *native) id(call *troupe.Call, position int) string {
	if position < len(n.ids) && n.ids[position] != "" && slices.Index(n.ids, n.ids[position]) == position {
		return n.ids[position]
	}
	return call.ID
}

func (r *reply) native() *troupe.Native {
	w := rawjson.Writer{Out: []byte(`{"layout":[`)}
	signed, text := false, 0
	var ids []string
	for _, b := range r.blocks {
		switch {
		case b.writeSigned(&w):
			signed = true
		case b.kind == "tool_use":
			w.Item(`"call"`)
			ids = append(ids, identifier.IfLong(b.id))
		case b.length > 0:
			text += b.length
			w.Item(strconv.Itoa(b.length))
		}
	}
	w.Raw("]")
	w.Int("text", text)
	long := slices.ContainsFunc(ids, func(id string) bool { return id != "" })
	fresh := r.sent.has(noReasoning)
	switch {
	case !signed && !fresh && !long:
		return nil
	case !signed:
		w.Out = w.Out[:len("{")]
	case r.sent.note != "":
		w.Item(`"noted":true`)
	}
	if long {
		w.Texts("ids", ids)
	}
	if fresh {
		w.Item(`"fresh":true`)
	}
	return &troupe.Native{Provider: nativeProvider, Model: r.sent.model.name, Data: append(w.Out, '}')}
}

// writeSigned writes a block if that is signed reasoning, and reports whether it is.
func (b *block) writeSigned(w *rawjson.Writer) bool {
	switch {
	case b.kind == "thinking" && len(b.signature) > 0:
		w.Item(`{"type":"thinking","thinking":`)
		w.Quote(rawjson.View(b.held))
		w.Text("signature", rawjson.View(b.signature))
	case b.kind == "redacted_thinking":
		w.Item(`{"type":"redacted_thinking"`)
		w.Text("data", rawjson.View(b.signature))
	default:
		return false
	}
	w.Raw("}")
	return true
}

func (e *encoder) nativeOf(m *troupe.Message) (n native) {
	if m == nil || m.Native == nil || m.Native.Provider != nativeProvider || m.Native.Model != e.model.name {
		return native{}
	}
	var s rawjson.Scanner
	s.Reset(m.Native.Data)
	for members := s.Object(); s.Next(&members); {
		switch string(members.Key) {
		case "layout":
			n.layout = s.Raw()
		case "text":
			n.text, _ = s.Int()
		case "noted":
			n.noted = string(s.Raw()) == "true"
		case "fresh":
			n.fresh = string(s.Raw()) == "true"
		case "ids":
			for list := s.Array(); s.Next(&list); {
				n.ids = append(n.ids, string(s.Text()))
			}
		default:
			s.Skip()
		}
	}
	if s.Failed() {
		return native{}
	}
	return n
}

// firstSigned returns the first exchange whose reasoning was never refused.
func (e *encoder) firstSigned() int {
	at := len(e.history.Exchanges) - 1
	for at > 0 && !e.has(noReasoning) && !e.nativeOf(e.history.Exchanges[at].Said).fresh {
		at--
	}
	return at
}

// signed returns an exchange's record, which has a layout if its reasoning is to be sent.
func (e *encoder) signed(at int) native {
	if n := e.nativeOf(e.history.Exchanges[at].Said); at >= e.signedFrom && (!n.noted || !e.has(noNotedReasoning)) {
		return n
	}
	return native{}
}
