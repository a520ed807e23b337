// Package examples_test runs each example, and the README's program, as a user
// would, against a loopback server that stands in for the provider.
package examples_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/troupe/troupe/internal/providertest"
	"github.com/troupe/troupe/test/internal/binary"
)

const examples = "../../examples"

func TestMain(m *testing.M) { binary.Main(m) }

// examplesWith returns the names of the examples that have a file.
func examplesWith(t *testing.T, file string) (names []string) {
	paths, _ := filepath.Glob(filepath.Join(examples, "*", file))
	if len(paths) == 0 {
		t.Fatalf("no example has a %s", file)
	}
	for _, path := range paths {
		names = append(names, filepath.Base(filepath.Dir(path)))
	}
	return names
}

// provider calls the first tool for order P123, and then repeats its result.
func provider(w http.ResponseWriter, r *http.Request) {
	var request struct {
		Messages []providertest.Message
		Tools    []struct{ Function struct{ Name string } }
	}
	if err := json.NewDecoder(r.Body).Decode(&request); err != nil {
		http.Error(w, err.Error(), http.StatusBadRequest)
		return
	}
	last := request.Messages[len(request.Messages)-1]
	delta := fmt.Sprintf(`{"content":%q}`, "Result: "+last.Content)
	switch {
	case last.Role == "tool" || strings.HasPrefix(last.Content, "<tool_response>"):
	case len(request.Tools) == 0: // the format example teaches its own
		delta = `{"content":"<<order_status number=P123>>"}`
	default:
		delta = fmt.Sprintf(`{"tool_calls":[{"function":{"name":%q,"arguments":"{\"number\":\"P123\"}"}}]}`, request.Tools[0].Function.Name)
	}
	writeDelta(w, delta)
}

func writeDelta(w http.ResponseWriter, delta string) {
	w.Header().Set("Content-Type", "text/event-stream")
	fmt.Fprintf(w, "data: {\"choices\":[{\"delta\":%s,\"finish_reason\":\"stop\"}]}\n\ndata: [DONE]\n\n", delta)
}

func command(t *testing.T, dir, name string, args ...string) string {
	t.Helper()
	server := httptest.NewServer(http.HandlerFunc(provider))
	defer server.Close()
	cmd := exec.CommandContext(t.Context(), name, args...)
	cmd.Dir = dir
	cmd.Env = append(os.Environ(), "OPENAI_BASE_URL="+server.URL, "OPENAI_API_KEY=test")
	output, err := cmd.CombinedOutput()
	if err != nil {
		t.Fatalf("%s %v: %v\n%s", name, args, err, output)
	}
	return string(output)
}

func TestExamples(t *testing.T) {
	runs := map[string][]string{
		"format":   {"[order_status]\nResult: <tool_response>\nP123 ships today\n</tool_response>"},
		"orders":   {"Result: P123 ships today"},
		"approval": {"refund {\"number\":\"P123\"} needs approval: run again to give it\n", "refunding P123\nResult: refunded\n"},
	}
	for _, name := range examplesWith(t, "main.go") {
		t.Run(name, func(t *testing.T) {
			if runs[name] == nil {
				t.Fatal("add this example's output to the table")
			}
			dir := t.TempDir()
			program := filepath.Join(dir, name+".exe")
			command(t, filepath.Join(examples, name), "go", "build", "-o", program)
			for _, want := range runs[name] {
				if got := command(t, dir, program); got != want {
					t.Errorf("got %q, want %q", got, want)
				}
			}
		})
	}
}

func TestReadmeProgramRunsInAnotherModule(t *testing.T) {
	root, _ := filepath.Abs("../..")
	readme, err := os.ReadFile(filepath.Join(root, "README.md"))
	if err != nil {
		t.Fatal(err)
	}
	sums, err := os.ReadFile(filepath.Join(root, "go.sum"))
	if err != nil {
		t.Fatal(err)
	}
	const module = "github.com/troupe/troupe"
	dir := t.TempDir()
	// The go line keeps Go from fetching the requirements of every old module.
	for name, content := range map[string][]byte{
		"main.go": regexp.MustCompile("(?s)```go\r?\n(package main.*?)```").FindSubmatch(readme)[1],
		"go.mod":  fmt.Appendf(nil, "module first\ngo 1.26\nrequire %s v0.0.0\nreplace %s => %q\n", module, module, root),
		"go.sum":  sums,
	} {
		if err := os.WriteFile(filepath.Join(dir, name), content, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	if got := command(t, dir, "go", "run", "-mod=mod", "."); !strings.HasSuffix(got, "Result: P123 ships today") {
		t.Errorf("got %q", got)
	}
	// The root and one provider must stay light.
	for dependency := range strings.FieldsSeq(command(t, dir, "go", "list", "-mod=mod", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}", ".")) {
		if dependency != module && dependency != "first" && !strings.HasPrefix(dependency, "golang.org/x/") {
			t.Errorf("the first program links %s", dependency)
		}
	}
}
