package openai

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/identifier"
	"github.com/troupe/troupe/model/internal/rawjson"
)

// Under Responses, a message's Native lists the reply's items in order. Reasoning
// is there whole. Of a message or a call there is only its id, phase and size: the
// content comes from the history, where middleware may have changed it.
const responsesProvider = "openai-responses"

// messageGap parts the texts of a reply's message items.
const messageGap = "\n\n"

// nativeRecord returns nil if the items hold nothing that the message lacks.
func nativeRecord(items []outputItem, model string) *troupe.Native {
	items = slices.DeleteFunc(slices.Clone(items), func(it outputItem) bool {
		return it.kind == otherItem || it.kind == imageItem || it.kind == messageItem && it.sent == 0
	})
	// The server refuses reasoning that nothing follows.
	for len(items) > 0 && items[len(items)-1].kind == reasoningItem {
		items = items[:len(items)-1]
	}
	// It also refuses an item's id without the reasoning that led to it.
	whole := !slices.ContainsFunc(items, func(it outputItem) bool { return it.kind == reasoningItem && it.reasoning == nil })
	signed := whole && slices.ContainsFunc(items, func(it outputItem) bool { return it.kind == reasoningItem })
	if !signed && !slices.ContainsFunc(items, func(it outputItem) bool { return it.phase != nil || identifier.IfLong(it.callID) != "" }) {
		return nil
	}
	e := rawjson.Writer{Out: []byte{'['}}
	for _, it := range items {
		if it.kind == reasoningItem {
			if signed {
				e.Out = append(rawjson.AppendComma(e.Out), it.reasoning...)
			}
			continue
		}
		if e.Comma(); it.kind == callItem {
			e.Raw(`{"type":"function_call"`)
			e.Text("call_id", identifier.IfLong(it.callID))
		} else {
			e.Raw(`{"type":"message","size":` + strconv.Itoa(it.sent))
			e.Member("phase", it.phase)
		}
		if signed {
			e.Member("id", it.id)
		}
		e.Raw("}")
	}
	return &troupe.Native{Provider: responsesProvider, Model: model, Data: append(e.Out, ']')}
}

// sealedReasoning returns a finished reasoning item as the server takes it back, or nil.
func (f *itemFields) sealedReasoning() []byte {
	if len(f.encrypted) <= len(`""`) {
		return nil
	}
	e := rawjson.Writer{Out: []byte(`{"type":"reasoning"`)}
	e.Member("id", f.id)
	if bytes.HasPrefix(f.summary, []byte("[")) {
		e.Member("summary", f.summary)
	} else {
		e.Raw(`,"summary":[]`)
	}
	e.Member("encrypted_content", f.encrypted)
	return append(e.Out, '}')
}

// replay writes a message as the items that it came in. It writes nothing, and
// reports false, if the message is another model's or no longer fits them.
func (e *responsesEncoder) replay(m *troupe.Message) bool {
	if m.Native == nil || m.Native.Provider != responsesProvider || m.Native.Model != e.model || len(m.Parts) > 0 || e.has(noSignedReasoning) {
		return false
	}
	var s rawjson.Scanner
	s.Reset(m.Native.Data)
	start := len(e.Out)
	e.ids = nil
	text, calls, messages, fits := m.Text, 0, countMessages(m.Native.Data), true
	for list := s.Array(); fits && s.Next(&list); {
		var f itemFields
		before := s.Rest()
		switch f.decode(&s); f.kind {
		case reasoningItem:
			e.Out = append(rawjson.AppendComma(e.Out), before[:len(before)-len(s.Rest())]...)
		case callItem:
			if fits = calls < len(m.Calls); fits {
				e.ids = e.ids.with(calls, string(f.callID))
				e.callItem(&m.Calls[calls], calls, f.id)
				calls++
			}
		case messageItem:
			own := text
			if messages--; messages == 0 {
				text = ""
			} else {
				own, text = cutMessage(text, f.size)
			}
			fits = own != ""
			e.messageItem(own, &f)
		}
	}
	if !fits || s.Failed() || text != "" || calls < len(m.Calls) {
		e.Out = e.Out[:start]
		return false
	}
	return true
}

func countMessages(items []byte) (n int) {
	var s rawjson.Scanner
	s.Reset(items)
	for list := s.Array(); s.Next(&list); {
		var f itemFields
		if f.decode(&s); f.kind == messageItem {
			n++
		}
	}
	return n
}

// cutMessage returns no first text if the gap is not where it was.
func cutMessage(text string, size int) (first, rest string) {
	if end := size + len(messageGap); end > len(text) || text[size:end] != messageGap {
		return "", text
	}
	return text[:size], text[size+len(messageGap):]
}

func (e *responsesEncoder) messageItem(text string, f *itemFields) {
	e.Comma()
	e.Raw(`{"role":"assistant"`)
	if e.Member("phase", f.phase); f.id == nil {
		e.Raw(`,"content":`)
		e.Quote(text)
		e.Raw("}")
		return
	}
	e.Member("id", f.id)
	e.Raw(`,"type":"message","status":"completed","content":[{"type":"output_text","annotations":[],"text":`)
	e.Quote(text)
	e.Raw("}]}")
}
