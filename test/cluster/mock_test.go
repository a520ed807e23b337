//go:build linux

package cluster

import (
	"context"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"regexp"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"
)

// toolTime is the most that the ledger takes to answer, so that faults land inside calls.
const toolTime = 400 * time.Millisecond

// A mock is a model that speaks Chat Completions, and the API behind the tools.
// The first segment of a path names the node that calls.
type mock struct {
	url     string
	model   func(*exchange)
	replies atomic.Int64

	mu sync.Mutex
	// ledger has every run of the tool, by its entry. It knows nothing of Idempotency-Key.
	ledger map[string][]toolRun
	// inFlight counts, by node, the runs that have not been answered.
	inFlight map[string]int
}

type toolRun struct {
	node  string
	began time.Time
}

func (r toolRun) String() string { return r.node + " at " + r.began.UTC().Format(time.StampMilli) }

func newMock(tb testing.TB, model func(*exchange)) *mock {
	m := &mock{model: model, ledger: map[string][]toolRun{}, inFlight: map[string]int{}}
	mux := http.NewServeMux()
	mux.HandleFunc("POST /{node}/v1/chat/completions", m.complete)
	mux.HandleFunc("POST /{node}/entries", m.add)
	server := httptest.NewServer(mux)
	tb.Cleanup(server.Close)
	m.url = server.URL
	return m
}

func (m *mock) add(w http.ResponseWriter, r *http.Request) {
	in, err := decode[struct{ Entry string }](io.ReadAll(r.Body))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	node := r.PathValue("node")
	m.mu.Lock()
	m.ledger[in.Entry] = append(m.ledger[in.Entry], toolRun{node, time.Now()})
	m.inFlight[node]++
	m.mu.Unlock()

	time.Sleep(toolTime/4 + rand.N(toolTime*3/4))
	m.mu.Lock()
	m.inFlight[node]--
	m.mu.Unlock()
	fmt.Fprint(w, "added ", in.Entry)
}

func (m *mock) entries() map[string][]toolRun {
	m.mu.Lock()
	defer m.mu.Unlock()
	return maps.Clone(m.ledger)
}

func (m *mock) isCalledBy(n *node) bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	return m.inFlight[n.name] > 0
}

// An exchange is one request to the model.
type exchange struct {
	ctx  context.Context
	out  http.ResponseWriter
	node string
	// number is unique to the exchange.
	number int64
	// unanswered names the user's messages since the last answer, and called says that
	// tools have given results since then.
	unanswered []string
	called     bool
	// doubtful says that the outcome of some call in the conversation is unknown.
	doubtful bool
	finish   string
}

// messageName finds the names that tests give their messages, however those are joined.
var messageName = regexp.MustCompile(`\bm-[\w-]+`)

func (m *mock) complete(w http.ResponseWriter, r *http.Request) {
	type message struct {
		Role      string
		Content   json.RawMessage
		ToolCalls []struct{} `json:"tool_calls"`
	}
	in, err := decode[struct{ Messages []message }](io.ReadAll(r.Body))
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	x := &exchange{ctx: r.Context(), out: w, node: r.PathValue("node"), number: m.replies.Add(1), finish: "stop"}
	for _, message := range in.Messages {
		switch {
		case message.Role == "user":
			x.unanswered = append(x.unanswered, messageName.FindAllString(strings.ReplaceAll(string(message.Content), `\n`, " "), -1)...)
		case message.Role == "tool":
			x.called = true
			x.doubtful = x.doubtful || strings.Contains(string(message.Content), "outcome is unknown")
		case len(message.ToolCalls) == 0:
			x.unanswered, x.called = nil, false
		}
	}
	w.Header().Set("Content-Type", "text/event-stream")
	m.model(x)
	fmt.Fprintf(w, `data: {"choices":[{"index":0,"delta":{},"finish_reason":%q}],"usage":{"prompt_tokens":50,"completion_tokens":20}}`+"\n\ndata: [DONE]\n\n", x.finish)
}

func (x *exchange) delta(format string, args ...any) {
	fmt.Fprintf(x.out, `data: {"choices":[{"index":0,"delta":{`+format+"}}]}\n\n", args...)
	_ = http.NewResponseController(x.out).Flush() // the node may have been killed
}

func (x *exchange) say(text string) { x.delta(`"content":%q`, text) }

// answer names the messages that it answers.
func (x *exchange) answer() {
	x.say("Done:")
	for _, name := range x.unanswered {
		x.say(" " + name)
	}
}

// call calls a tool once for each message. An entry is MESSAGE/NODE/NUMBER, so no two
// replies ask for the same one.
func (x *exchange) call(tool string) {
	for i, name := range x.unanswered {
		x.delta(`"tool_calls":[{"index":%d,"id":"call_%d_%[1]d","type":"function","function":{"name":%[3]q,"arguments":%[4]q}}]`,
			i, x.number, tool, fmt.Sprintf(`{"entry":"%s/%s/%d"}`, name, x.node, x.number))
	}
	x.finish = "tool_calls"
}

// callThenAnswer is a model that has the tool called for each message.
func callThenAnswer(tool string) func(*exchange) {
	return func(x *exchange) {
		if x.called {
			x.answer()
		} else {
			x.call(tool)
		}
	}
}

// A gate is a model that stops in the middle of its replies until it is opened.
type gate struct {
	// reached gives the node of each reply that has stopped.
	reached chan string
	opened  chan struct{}
	then    func(*exchange)
}

func newGate(then func(*exchange)) *gate {
	return &gate{reached: make(chan string, 1000), opened: make(chan struct{}), then: then}
}

func (g *gate) model(x *exchange) {
	x.say("Well. ")
	g.reached <- x.node
	select {
	case <-g.opened:
		g.then(x)
	case <-x.ctx.Done():
	}
}

func (g *gate) open() { close(g.opened) }
