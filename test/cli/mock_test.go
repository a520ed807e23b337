package cli_test

import (
	"bytes"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"sync"
)

const mockKey = "sk-right"

// A mock is an OpenAI-compatible server, and a ledger for the http utility to post to.
// The model does what the user's last message says:
//
//	say TEXT                 answers TEXT, in which Go's escapes count
//	call TOOL JSON[; call …] calls tools, then answers "got " and their results
//	stall                    begins an answer and hangs; asked again, it answers
//	call TOOL JSON; stall    the same, after a call
//	drop                     begins an answer and breaks off; asked again, it answers
//	end REASON               begins an answer and ends it with that finish reason
//	refuse                   fails with status 400
//
// It refuses any request with the word "zork", and as mock-small any of over 6,000 bytes.
// It answers anything else with "heard " and the message. In its folder it keeps
// request.json, the last request, and ledger.txt, with a line for each POST.
type mock struct {
	*httptest.Server
	dir string
	// hanging gets a value when a stalled answer, or a POST to /ledger/slow, begins to hang.
	hanging chan struct{}

	mu     sync.Mutex
	asked  map[string]int
	calls  int
	strays []string
}

func newMock(dir string) *mock {
	m := &mock{dir: dir, hanging: make(chan struct{}, 16), asked: map[string]int{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", m.complete)
	mux.HandleFunc("POST /ledger/{speed}", m.post)
	mux.HandleFunc("/", func(w http.ResponseWriter, r *http.Request) {
		m.mu.Lock()
		defer m.mu.Unlock()
		m.strays = append(m.strays, r.Method+" "+r.RequestURI)
		w.WriteHeader(http.StatusForbidden)
	})
	m.Server = httptest.NewServer(mux)
	return m
}

// environment leaves the binary no way to another model: the hub, too, is the mock,
// and no program is on its PATH.
func (m *mock) environment(program string) []string {
	return []string{
		"PATH=" + filepath.Dir(program), "HOME=" + m.dir, "TERM=xterm", "SYSTEMROOT=" + os.Getenv("SYSTEMROOT"),
		"TROUPE_MODEL=openai/mock", "OPENAI_BASE_URL=" + m.URL + "/v1", "OPENAI_API_KEY=" + mockKey,
		"HF_ENDPOINT=" + m.URL, "TROUPE_LLAMA_SERVER=" + filepath.Join(m.dir, "none"), "MOCK=" + m.URL,
	}
}

// stop reports the requests that were for neither the model nor the ledger.
func (m *mock) stop() error {
	m.CloseClientConnections()
	m.Close()
	if len(m.strays) > 0 {
		return fmt.Errorf("unexpected requests: %q", m.strays)
	}
	return nil
}

func (m *mock) post(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	m.mu.Lock()
	_ = os.WriteFile(filepath.Join(m.dir, "ledger.txt"), fmt.Appendf(nil, "%s%s\n", m.ledger(), body), 0o600)
	m.mu.Unlock()
	if r.PathValue("speed") == "slow" {
		m.hang(r)
	}
	fmt.Fprint(w, "booked")
}

func (m *mock) ledger() string {
	lines, _ := os.ReadFile(filepath.Join(m.dir, "ledger.txt"))
	return string(lines)
}

func (m *mock) hang(r *http.Request) {
	m.hanging <- struct{}{}
	<-r.Context().Done()
}

type mockMessage struct {
	Role    string
	Content json.RawMessage
}

func (m mockMessage) text() string {
	var text string
	if json.Unmarshal(m.Content, &text) == nil {
		return text
	}
	var parts []struct{ Text string }
	_ = json.Unmarshal(m.Content, &parts)
	for _, part := range parts {
		text += part.Text
	}
	return text
}

func (m *mock) complete(w http.ResponseWriter, r *http.Request) {
	body, _ := io.ReadAll(r.Body)
	_ = os.WriteFile(filepath.Join(m.dir, "request.json"), body, 0o600)
	var request struct {
		Model    string
		Messages []mockMessage
	}
	switch err := json.Unmarshal(body, &request); {
	case err != nil || len(request.Messages) == 0:
		fail(w, http.StatusBadRequest, "invalid_request", "The request has no messages.")
	case r.Header.Get("Authorization") != "Bearer "+mockKey:
		fail(w, http.StatusUnauthorized, "invalid_api_key", "Incorrect API key provided.")
	case !strings.HasPrefix(request.Model, "mock"):
		fail(w, http.StatusNotFound, "model_not_found", "The model `"+request.Model+"` does not exist.")
	case bytes.Contains(body, []byte("zork")):
		fail(w, http.StatusBadRequest, "content_filter", "The prompt was filtered.")
	case request.Model == "mock-small" && len(body) > 6000:
		fail(w, http.StatusBadRequest, "invalid_parameter_error", "Range of input length should be [1, 8192]")
	default:
		m.reply(w, r, request.Messages)
	}
}

func fail(w http.ResponseWriter, status int, code, message string) {
	w.Header().Set("Content-Type", "application/json")
	w.WriteHeader(status)
	fmt.Fprintf(w, `{"error":{"message":%q,"type":"invalid_request_error","code":%q}}`, message, code)
}

func (m *mock) reply(w http.ResponseWriter, r *http.Request, messages []mockMessage) {
	var results []string
	var said string
	for _, message := range messages {
		switch message.Role {
		case "user":
			said, _, _ = strings.Cut(message.text(), "\n\n(A note for you") // a guide's
			results = nil
		case "tool":
			results = append(results, message.text())
		}
	}
	// After a turn without an answer, two messages may come joined.
	order := said[strings.LastIndex(said, "\n")+1:]
	verb, rest, _ := strings.Cut(order, " ")
	m.mu.Lock()
	m.asked[order]++
	times := m.asked[order]
	m.mu.Unlock()

	w.Header().Set("Content-Type", "text/event-stream")
	finish := "stop"
	switch {
	case order == "stall" && times == 1, strings.HasSuffix(order, "; stall") && times == 2:
		stream(w, "half an ")
		m.hang(r)
		return
	case len(results) > 0:
		stream(w, "got "+strings.Join(results, " and "))
	case verb == "drop" && times == 1:
		stream(w, "half an ")
		return
	case verb == "end":
		stream(w, "half an")
		finish = rest
	case verb == "refuse":
		fail(w, http.StatusBadRequest, "invalid_prompt", "The prompt was refused.")
		return
	case verb == "say":
		text, _ := strconv.Unquote(`"` + rest + `"`)
		stream(w, text)
	case verb == "call":
		m.call(w, strings.Split(strings.TrimSuffix(rest, "; stall"), "; call "))
	default:
		stream(w, "heard "+said)
	}
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{},"finish_reason":%q}]}`+"\n\ndata: [DONE]\n\n", finish)
}

func (m *mock) call(w http.ResponseWriter, calls []string) {
	m.mu.Lock()
	defer m.mu.Unlock()
	for i, call := range calls {
		name, arguments, _ := strings.Cut(call, " ")
		m.calls++
		sendDelta(w, fmt.Sprintf(`{"tool_calls":[{"index":%d,"id":"c%d","type":"function","function":{"name":%q,"arguments":%q}}]}`,
			i, m.calls, name, arguments))
	}
}

func stream(w http.ResponseWriter, text string) {
	for word := range strings.SplitAfterSeq(text, " ") {
		content, _ := json.Marshal(word)
		sendDelta(w, `{"content":`+string(content)+`}`)
	}
}

func sendDelta(w http.ResponseWriter, delta string) {
	fmt.Fprint(w, `data: {"choices":[{"index":0,"delta":`+delta+"}]}\n\n")
	http.NewResponseController(w).Flush()
}
