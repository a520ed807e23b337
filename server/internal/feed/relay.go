package feed

import (
	"encoding/json"
	"unicode/utf8"

	"github.com/troupe/troupe"
)

// maxPiece keeps a message under 4,000 bytes, even if JSON escapes all of its text.
const maxPiece = 500

// A message between nodes is a delta or, without one, a listener's wish for them.
type message struct {
	Conversation string        `json:"c"`
	Event        *troupe.Event `json:"e,omitempty"`
	place
}

func (h *Hub) want(id string) {
	if h.broadcast != nil {
		h.send(message{Conversation: id})
	}
}

func (h *Hub) send(m message) {
	if text, err := json.Marshal(m); err == nil {
		h.broadcast(text)
	}
}

func (h *Hub) relay(id string, e *troupe.Event, at place) {
	for text, reasoning := e.Text, e.Reasoning; ; {
		piece := *e
		piece.Reasoning, reasoning = cut(reasoning, maxPiece)
		piece.Text, text = cut(text, maxPiece-len(piece.Reasoning))
		h.send(message{id, &piece, at})
		at.Offset += sizeOf(&piece)
		if text == "" && reasoning == "" || e.Type == troupe.EventNotice { // the start of a notice will do
			return
		}
	}
}

func cut(text string, size int) (head, rest string) {
	if len(text) <= size {
		return text, ""
	}
	for back := 1; back < utf8.UTFMax && size > 0 && !utf8.RuneStart(text[size]); back++ {
		size--
	}
	return text[:size], text[size:]
}

// Hear takes a message that another node's hub has broadcast.
func (h *Hub) Hear(text []byte) {
	var m message
	if json.Unmarshal(text, &m) != nil {
		return
	}
	h.mu.Lock()
	t := h.topics[m.Conversation]
	h.mu.Unlock()
	if t == nil {
		return
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if m.Event != nil {
		t.deliver(m.Event, m.place)
	} else if t.running {
		t.relayed = true
		t.replay(func(e *troupe.Event, at place) { h.relay(m.Conversation, e, at) })
	}
}
