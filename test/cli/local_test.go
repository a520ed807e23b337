package cli_test

import (
	"bytes"
	"encoding/json"
	"io"
	"os"
	"os/exec"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/test/internal/binary"
)

// This is the README's first command as a user with no key runs it: the default
// model in the real llama.cpp, both downloaded if they are not in the cache.
func TestLocalModelCallsTheCalculator(t *testing.T) {
	if os.Getenv("TROUPE_TEST_LOCAL") != "1" {
		t.Skip("downloads gigabytes; set TROUPE_TEST_LOCAL=1 to run it")
	}
	const question, product = "What is 1234 * 5678?", "7006652"
	if readme, err := os.ReadFile("../../README.md"); err != nil || !bytes.Contains(readme, []byte(`troupe run "`+question+`"`)) {
		t.Fatalf("the README no longer asks %q (%v)", question, err)
	}
	dir := t.TempDir()
	run := func(args ...string) string {
		var stdout strings.Builder
		command := exec.CommandContext(t.Context(), binary.Path(t), args...)
		command.Dir, command.Env = dir, slices.DeleteFunc(os.Environ(), choosesModelOrStore)
		command.Stdout, command.Stderr = io.MultiWriter(&stdout, t.Output()), t.Output()
		if err := command.Run(); err != nil {
			t.Fatalf("troupe %q: %v", args, err)
		}
		return stdout.String()
	}

	if answer := run("run", question); !strings.Contains(strings.ReplaceAll(answer, ",", ""), product) {
		t.Errorf("the answer %q lacks %s", answer, product)
	}

	var conversation struct{ ID string }
	if err := json.Unmarshal([]byte(run("history", "--json")), &conversation); err != nil {
		t.Fatal(err)
	}
	var calculated bool
	var last troupe.Usage
	for line := range strings.Lines(run("history", "-c", conversation.ID, "--json")) {
		var event troupe.Event
		if err := json.Unmarshal([]byte(line), &event); err != nil {
			t.Fatal(err)
		}
		if event.Type == troupe.EventToolResult && event.Name == "calculator" && strings.Contains(event.Text, product) {
			calculated = true
		}
		if event.IsAnswer() && event.Usage != nil {
			last = *event.Usage
		}
	}
	if !calculated {
		t.Errorf("the calculator never returned %s", product)
	}
	if last.CacheRead <= last.Input/2 {
		t.Errorf("the last request did not reuse the KV cache: %+v", last)
	}

	if os.Getenv("CI") != "true" { // a server with a GPU keeps no prompts on disk
		return
	}
	for line := range strings.Lines(run("run", "--json", "What is 12 * 34?")) {
		var event troupe.Event
		if json.Unmarshal([]byte(line), &event) == nil && event.Usage != nil && event.Usage.CacheRead <= event.Usage.Input/2 {
			t.Errorf("a second run read the instruction again: %+v", event.Usage)
		}
	}
}

func choosesModelOrStore(variable string) bool {
	name, _, _ := strings.Cut(variable, "=")
	return strings.HasSuffix(name, "_API_KEY") || strings.HasSuffix(name, "_BASE_URL") || name == "TROUPE_MODEL" || name == "TROUPE_DB"
}
