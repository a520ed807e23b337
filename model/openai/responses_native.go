package openai

import (
	"bytes"
	"slices"
	"strconv"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/wire"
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
		return it.kind == otherItem || it.kind == messageItem && it.sent == 0
	})
	// The server refuses reasoning that nothing follows.
	for len(items) > 0 && items[len(items)-1].kind == reasoningItem {
		items = items[:len(items)-1]
	}
	// It also refuses an item's id without the reasoning that led to it.
	whole := !slices.ContainsFunc(items, func(it outputItem) bool { return it.kind == reasoningItem && it.reasoning == nil })
	signed := whole && slices.ContainsFunc(items, func(it outputItem) bool { return it.kind == reasoningItem })
	if !signed && !slices.ContainsFunc(items, func(it outputItem) bool { return it.phase != nil }) {
		return nil
	}
	e := encoder{out: []byte{'['}}
	for _, it := range items {
		if it.kind == reasoningItem {
			if signed {
				e.out = append(wire.AppendComma(e.out), it.reasoning...)
			}
			continue
		}
		if e.comma(); it.kind == callItem {
			e.raw(`{"type":"function_call"`)
		} else {
			e.raw(`{"type":"message","size":` + strconv.Itoa(it.sent))
			e.optional("phase", it.phase)
		}
		if signed {
			e.optional("id", it.id)
		}
		e.raw("}")
	}
	return &troupe.Native{Provider: responsesProvider, Model: model, Data: append(e.out, ']')}
}

// sealedReasoning returns a finished reasoning item as the server takes it back, or nil.
func (f *itemFields) sealedReasoning() []byte {
	if len(f.encrypted) <= len(`""`) {
		return nil
	}
	e := encoder{out: []byte(`{"type":"reasoning"`)}
	e.optional("id", f.id)
	if bytes.HasPrefix(f.summary, []byte("[")) {
		e.optional("summary", f.summary)
	} else {
		e.raw(`,"summary":[]`)
	}
	e.optional("encrypted_content", f.encrypted)
	return append(e.out, '}')
}

// replay writes a message as the items that it came in. It writes nothing, and
// reports false, if the message is another model's or no longer fits them.
func (e *encoder) replay(m *troupe.Message) bool {
	if m.Native == nil || m.Native.Provider != responsesProvider || m.Native.Model != e.model || len(m.Parts) > 0 || e.has(noSignedReasoning) {
		return false
	}
	var s wire.Scanner
	s.Reset(m.Native.Data)
	start := len(e.out)
	text, calls, messages, fits := m.Text, 0, countMessages(m.Native.Data), true
	for list := s.Array(); fits && s.Next(&list); {
		var f itemFields
		before := s.Rest()
		switch f.decode(&s); f.kind {
		case reasoningItem:
			e.out = append(wire.AppendComma(e.out), before[:len(before)-len(s.Rest())]...)
		case callItem:
			if fits = calls < len(m.Calls); fits {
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
		e.out = e.out[:start]
		return false
	}
	return true
}

func countMessages(items []byte) (n int) {
	var s wire.Scanner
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

func (e *encoder) messageItem(text string, f *itemFields) {
	e.comma()
	e.raw(`{"role":"assistant"`)
	if e.optional("phase", f.phase); f.id == nil {
		e.raw(`,"content":`)
		e.string(text)
		e.raw("}")
		return
	}
	e.optional("id", f.id)
	e.raw(`,"type":"message","status":"completed","content":[{"type":"output_text","annotations":[],"text":`)
	e.string(text)
	e.raw("}]}")
}
