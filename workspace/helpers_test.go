package workspace_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/providertest"
	"github.com/troupe/troupe/workspace"
)

func TestMain(m *testing.M) {
	providertest.ClearEnvironment()
	goleak.VerifyTestMain(m)
}

// files holds texts by path.
type files map[string]string

// write makes the files in a new current folder.
func write(t testing.TB, all files) {
	t.Helper()
	t.Chdir(t.TempDir())
	for path, text := range all {
		if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
			t.Fatal(err)
		}
		if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
}

func open(t testing.TB, options workspace.Options) *workspace.Workspace {
	t.Helper()
	ws, err := workspace.Load(t.Context(), options)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() {
		if err := ws.Close(); err != nil {
			t.Error(err)
		}
	})
	return ws
}

func load(t testing.TB, all files) *workspace.Workspace {
	t.Helper()
	write(t, all)
	return open(t, workspace.Options{})
}

func assistant(t testing.TB, ws *workspace.Workspace, name string) *troupe.Assistant {
	t.Helper()
	agent, err := ws.Agent(name)
	if err != nil {
		t.Fatal(err)
	}
	return workspace.AssistantOf(agent)
}

func equal(t *testing.T, got, want any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// wantProblems takes the start of each problem, as "SEVERITY FILE:LINE: MESSAGE".
func wantProblems(t *testing.T, ws *workspace.Workspace, starts ...string) {
	t.Helper()
	var got []string
	for i, p := range ws.Problems() {
		line := fmt.Sprintf("%s %s:%d: %s", p.Severity, filepath.ToSlash(p.File), p.Line, p.Message)
		if i < len(starts) && strings.HasPrefix(line, starts[i]) {
			line = starts[i]
		}
		got = append(got, line)
	}
	equal(t, got, starts)
}

func agentNames(ws *workspace.Workspace) string {
	var names []string
	for _, info := range ws.Agents() {
		names = append(names, info.Name)
	}
	return strings.Join(names, " ")
}

// A chatRequest is what the model's server was sent.
type chatRequest struct {
	Model       string
	Temperature float64
	Seed        int
	Messages    []providertest.Message
	Tools       []struct {
		Function struct {
			Name       string
			Parameters struct{ Properties map[string]json.RawMessage }
		}
	}
}

// serveModel starts the server behind openai/. It gives the replies, then "ok",
// and returns a function that lists the requests so far.
func serveModel(t *testing.T, replies ...string) func() []chatRequest {
	var mu sync.Mutex
	var requests []chatRequest
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		var request chatRequest
		if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
			t.Error(err)
		}
		mu.Lock()
		defer mu.Unlock()
		delta := `{"content":"ok"}`
		if len(requests) < len(replies) {
			delta = replies[len(requests)]
		}
		requests = append(requests, request)
		w.Header().Set("Content-Type", "text/event-stream")
		fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", delta)
	}))
	t.Cleanup(server.Close)
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "test")
	return func() []chatRequest {
		mu.Lock()
		defer mu.Unlock()
		return requests
	}
}

func call(name, arguments string) string {
	return fmt.Sprintf(`{"tool_calls":[{"index":0,"id":"c1","function":{"name":%q,"arguments":%q}}]}`, name, arguments)
}

// turn runs the default agent on "Hi", and returns the last event of each type.
func turn(t *testing.T, ws *workspace.Workspace, inputs ...troupe.Input) (last map[troupe.EventType]troupe.Event, err error) {
	t.Helper()
	last = map[troupe.EventType]troupe.Event{}
	for event, failure := range troupe.NewRunner(assistant(t, ws, "")).Send(t.Context(), "c", append(inputs, troupe.User("Hi"))...) {
		if last[event.Type] = event; failure != nil {
			err = failure
		}
	}
	return last, err
}

func mustTurn(t *testing.T, ws *workspace.Workspace, inputs ...troupe.Input) map[troupe.EventType]troupe.Event {
	t.Helper()
	last, err := turn(t, ws, inputs...)
	if err != nil {
		t.Fatal(err)
	}
	return last
}
