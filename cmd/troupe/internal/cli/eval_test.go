package cli

import (
	"encoding/xml"
	"errors"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/troupe/troupe/eval"
)

func TestThresholdExcusesFailuresButNoError(t *testing.T) {
	failed, broken := eval.Result{Failures: []eval.Failure{{}}}, eval.Result{Err: errors.New("down")}
	for _, test := range []struct {
		threshold float64
		results   []eval.Result
		want      verdict
	}{
		{0.8, []eval.Result{{}, {}, {}, {}, failed}, verdictPassed},
		{0.8, []eval.Result{{}, {}, {}, failed}, verdictFailed},
		{1, []eval.Result{{}, failed}, verdictFailed},
		{0.5, []eval.Result{{}, {}, broken}, verdictError},
		{1, nil, verdictSkipped},
	} {
		if got := (&trial{Case: &eval.Case{}, results: test.results}).sum(test.threshold).Status; got != test.want {
			t.Errorf("%v at %v: got %s, want %s", test.results, test.threshold, got, test.want)
		}
	}
}

func TestJUnitIsXMLWhateverTheText(t *testing.T) {
	const text = "]]><a b=\"&\x00\x1b\xff\uFFFE é"
	report := &evalReport{}
	report.sum([]contender{{model: text, trials: []*trial{{Case: &eval.Case{Name: text, File: text}, results: []eval.Result{{Err: errors.New(text)}}}}}}, 1)
	var read struct {
		Suite junitSuite `xml:"testsuite"`
	}
	err := xml.Unmarshal(junitXML(report), &read)
	if err != nil || read.Suite.Errors != 1 || !strings.HasSuffix(read.Suite.Cases[0].Error.Text, "]]><a b=\"&\uFFFD\uFFFD\uFFFD\uFFFD é") {
		t.Errorf("got %+v and %v", read, err)
	}
}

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
	if code != exitDone || !strings.Contains(stdout, "passed 3/3") || !strings.Contains(stdout, " 120/18 ") {
		t.Errorf("exit code %d, and on stdout:\n%s", code, stdout)
	}
}

func TestPassRateMeetsTheThreshold(t *testing.T) {
	dir := t.TempDir()
	if err := errors.Join(os.Mkdir(filepath.Join(dir, "evals"), 0o700), createFile(filepath.Join(dir, "evals", "a.yaml"), []byte("{turns: hi, expect: {reply: good}}"))); err != nil {
		t.Fatal(err)
	}
	for threshold, want := range map[string]int{"0.75": exitDone, "0.8": exitFailed} {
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
