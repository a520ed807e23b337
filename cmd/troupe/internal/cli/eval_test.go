package cli

import (
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/folder"
)

// evalOn runs eval in a folder, on a model that is a loopback server.
func evalOn(t *testing.T, dir string, delta func(request string) string, args ...string) (code int, stdout string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		w.Header().Set("Content-Type", "text/event-stream")
		_, _ = io.WriteString(w, `data: {"choices":[{"delta":`+delta(string(body))+`,"finish_reason":"stop"}],"usage":{"prompt_tokens":20,"completion_tokens":3}}`+"\n\ndata: [DONE]\n\n")
	}))
	defer server.Close()
	t.Setenv("OPENAI_BASE_URL", server.URL)
	t.Setenv("OPENAI_API_KEY", "test")
	var out strings.Builder
	return Main(append([]string{"eval", "-w", dir, "-m", "openai/mock"}, args...), nil, &out, io.Discard), out.String()
}

func TestTheStartersEvalPassesAndCountsTokens(t *testing.T) {
	dir := t.TempDir()
	Main([]string{"init", dir}, nil, io.Discard, io.Discard)
	code, stdout := evalOn(t, dir, func(request string) string {
		if strings.Contains(request, "7006652") {
			return `{"content":"It is 7,006,652."}`
		}
		return `{"tool_calls":[{"function":{"name":"calculator","arguments":"{\"expressions\":[\"1234*5678\"]}"}}]}`
	}, "--repeat", "3")
	if code != console.ExitDone || !strings.Contains(stdout, "passed 3/3") || !strings.Contains(stdout, " 120/18 ") {
		t.Errorf("exit code %d, and on stdout:\n%s", code, stdout)
	}
}

func TestPassRateMeetsTheThreshold(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "evals"), 0o700), folder.CreateFile(filepath.Join(dir, "evals", "a.yaml"), []byte("{turns: hi, expect: {reply: good}}"))); err != nil {
		t.Fatal(err)
	}
	for threshold, want := range map[string]int{"0.75": console.ExitDone, "0.8": console.ExitFailed} {
		var asked atomic.Int32
		code, stdout := evalOn(t, dir, func(string) string {
			if asked.Add(1) == 2 {
				return `{"content":"bad"}`
			}
			return `{"content":"good"}`
		}, "--repeat", "4", "--threshold", threshold)
		if code != want || !strings.Contains(stdout, "3/4 (75%)") {
			t.Errorf("at %s: exit code %d, and on stdout:\n%s", threshold, code, stdout)
		}
	}
}
