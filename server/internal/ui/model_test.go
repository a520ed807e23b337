package ui_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"slices"
	"sync"
)

// A piece is one chunk of a reply, its finish reason or, with hold, a pause until that is closed.
type piece struct {
	text, reasoning, tool, arguments, finish string
	hold                                     chan struct{}
}

// A model speaks Chat Completions, and gives the replies that it has been told, in order.
type model struct {
	mu       sync.Mutex
	replies  [][]piece
	requests []modelRequest
}

type modelRequest struct {
	Messages json.RawMessage
	Tools    []struct{ Function struct{ Name string } }
}

func (r modelRequest) offers(tool string) bool {
	return slices.ContainsFunc(r.Tools, func(t struct{ Function struct{ Name string } }) bool { return t.Function.Name == tool })
}

func (m *model) will(pieces ...piece) {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.replies = append(m.replies, pieces)
}

func (m *model) says(text string)             { m.will(piece{text: text}) }
func (m *model) calls(tool, arguments string) { m.will(piece{tool: tool, arguments: arguments}) }

func (m *model) asked() []modelRequest {
	m.mu.Lock()
	defer m.mu.Unlock()
	return slices.Clone(m.requests)
}

func (m *model) last() modelRequest {
	all := m.asked()
	return all[len(all)-1]
}

func (m *model) next(request modelRequest) (reply []piece) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.requests = append(m.requests, request); len(m.replies) > 0 {
		reply, m.replies = m.replies[0], m.replies[1:]
	}
	return reply
}

func (m *model) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var request modelRequest
	_ = json.NewDecoder(r.Body).Decode(&request)
	reply := m.next(request)
	if reply == nil {
		http.Error(w, `{"error":{"message":"the script has ended"}}`, http.StatusBadRequest)
		return
	}
	w.Header().Set("Content-Type", "text/event-stream")
	finish, calls := "stop", 0
	for _, p := range reply {
		switch {
		case p.hold != nil:
			_ = http.NewResponseController(w).Flush()
			select {
			case <-p.hold:
			case <-r.Context().Done():
				return
			}
		case p.finish != "":
			finish = p.finish
		case p.tool != "":
			fmt.Fprintf(w, `data: {"choices":[{"delta":{"tool_calls":[{"index":%d,"function":{"name":%s,"arguments":%s}}]}}]}`+"\n\n", calls, quote(p.tool), quote(p.arguments))
			finish, calls = "tool_calls", calls+1
		default:
			fmt.Fprintf(w, `data: {"choices":[{"delta":{"content":%s,"reasoning_content":%s}}]}`+"\n\n", quote(p.text), quote(p.reasoning))
		}
	}
	fmt.Fprintf(w, `data: {"choices":[{"delta":{},"finish_reason":%q}],"usage":{"prompt_tokens":412,"completion_tokens":38}}`+"\n\ndata: [DONE]\n\n", finish)
}

func quote(text string) string {
	data, _ := json.Marshal(text)
	return string(data)
}
