// Package feed gives any number of listeners a conversation's stored events, each
// once and in order, with the deltas of its running turn between them. A run never
// waits for a listener: one that falls behind loses deltas, and reads the store.
package feed

import (
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
)

// A Hub joins this node's runs to its listeners.
type Hub struct {
	// broadcast reaches the other nodes' [Hub.Hear]. It is nil on a single node.
	broadcast func(message []byte)
	closed    chan struct{}

	mu     sync.Mutex
	topics map[string]*topic
}

// New returns a hub. broadcast may be nil, and must not block.
func New(broadcast func(message []byte)) *Hub {
	return &Hub{broadcast: broadcast, closed: make(chan struct{}), topics: map[string]*topic{}}
}

// Close ends each listener with [ErrClosed], once it has all that has happened so far.
func (h *Hub) Close() { close(h.closed) }

// A topic is a conversation that has a run or a listener here.
type topic struct {
	users int // guarded by the hub's lock

	mu      sync.Mutex
	inboxes []*inbox
	// running is set while a Run is open, and relayed once another node listens to it.
	running, relayed bool
	// seq is that of the last stored event that the run has passed on.
	seq    int64
	drafts []*draft
	// progress has the last report of each running call, for listeners who come late.
	progress []*troupe.Event
}

// A place says where an event that is not stored belongs.
type place struct {
	// After is the seq of the last stored event, and Offset the size of the draft before a delta.
	After  int64 `json:"a,omitempty"`
	Offset int   `json:"o,omitempty"`
}

func sizeOf(e *troupe.Event) int { return len(e.Text) + len(e.Reasoning) }

// A draft is a message that is being written, for listeners who come late.
type draft struct {
	path, agent     string
	text, reasoning strings.Builder
}

func (h *Hub) join(id string) *topic {
	h.mu.Lock()
	defer h.mu.Unlock()
	t := h.topics[id]
	if t == nil {
		t = &topic{}
		h.topics[id] = t
	}
	t.users++
	return t
}

func (h *Hub) leave(id string, t *topic) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if t.users--; t.users == 0 {
		delete(h.topics, id)
	}
}

// A Run passes on what a runner yields. A conversation has one at a time.
type Run struct {
	hub   *Hub
	id    string
	topic *topic
}

// Begin opens a run, which must be ended.
func (h *Hub) Begin(id string) Run {
	t := h.join(id)
	t.mu.Lock()
	defer t.mu.Unlock()
	t.running, t.seq = true, 0
	return Run{h, id, t}
}

// Publish never blocks on a listener.
func (r Run) Publish(e *troupe.Event) {
	t := r.topic
	t.mu.Lock()
	defer t.mu.Unlock()
	at := t.apply(e)
	t.deliver(e, at)
	if t.relayed && e.Seq == 0 {
		r.hub.relay(r.id, e, at)
	}
}

// End withdraws the messages that the run leaves unfinished.
func (r Run) End() {
	t := r.topic
	t.mu.Lock()
	for _, d := range t.drafts {
		t.deliver(&troupe.Event{Type: troupe.EventReset, Path: d.path}, place{After: t.seq})
	}
	t.running, t.relayed, t.drafts, t.progress = false, false, nil, nil
	t.mu.Unlock()
	r.hub.leave(r.id, t)
}

func (t *topic) deliver(e *troupe.Event, at place) {
	for _, in := range t.inboxes {
		in.add(e, at)
	}
}

func (t *topic) apply(e *troupe.Event) place {
	t.seq = max(t.seq, e.Seq)
	at := place{After: t.seq}
	t.progress = slices.DeleteFunc(t.progress, func(report *troupe.Event) bool { return report.CallID == e.CallID || endsAllDrafts(e) })
	i := slices.IndexFunc(t.drafts, func(d *draft) bool { return d.path == e.Path })
	switch {
	case e.Type == troupe.EventToolProgress:
		t.progress = append(t.progress, new(*e))
	case e.Type == troupe.EventDelta:
		if i < 0 {
			i, t.drafts = len(t.drafts), append(t.drafts, &draft{path: e.Path, agent: e.Agent})
		}
		at.Offset = t.drafts[i].text.Len() + t.drafts[i].reasoning.Len()
		t.drafts[i].text.WriteString(e.Text)
		t.drafts[i].reasoning.WriteString(e.Reasoning)
	case endsAllDrafts(e):
		t.drafts = nil
	case i >= 0 && (e.Type == troupe.EventReset || endsDraft(e)):
		t.drafts = slices.Delete(t.drafts, i, i+1)
	}
	return at
}

func endsAllDrafts(e *troupe.Event) bool {
	return e.Type == troupe.EventTurnEnd || e.Type == troupe.EventTurnResume
}

// endsDraft leaves out a call with no text, which a guide makes before its message.
func endsDraft(e *troupe.Event) bool {
	return e.Type == troupe.EventMessage && e.Role == troupe.RoleAssistant && (e.Text != "" || e.Reasoning != "")
}

// replay gives the drafts so far, in place of whatever a listener has of them, and the calls' progress.
func (t *topic) replay(send func(*troupe.Event, place)) {
	for _, d := range t.drafts {
		send(&troupe.Event{Type: troupe.EventReset, Path: d.path, Message: troupe.Message{Agent: d.agent}}, place{After: t.seq})
		send(&troupe.Event{Type: troupe.EventDelta, Path: d.path, Message: troupe.Message{
			Agent: d.agent, Text: d.text.String(), Reasoning: d.reasoning.String(),
		}}, place{After: t.seq})
	}
	for _, report := range t.progress {
		send(report, place{After: t.seq})
	}
}
