package workspace_test

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace"
)

func TestModelOrder(t *testing.T) {
	for skipped, want := range []string{"openai/flag", "openai/own", "openai/env", "openai/yaml", "openai/gpt-6-luna", "local"} {
		t.Run(want, func(t *testing.T) {
			given := []string{"openai/flag", "openai/own", "openai/env", "openai/yaml", "a-key"}
			clear(given[:skipped])
			t.Setenv("TROUPE_MODEL", given[2])
			t.Setenv("OPENAI_API_KEY", given[4])
			write(t, files{"agents/a.md": "---\nmodel: " + given[1] + "\n---", "troupe.yaml": "model: " + given[3]})
			ws := open(t, workspace.Options{Model: given[0]})
			wantProblems(t, ws)
			equal(t, ws.Agents()[0].Model, want)
		})
	}
}

func TestAnOverriddenModelMayBeBad(t *testing.T) {
	t.Setenv("TROUPE_MODEL", "bad")
	write(t, files{"agents/a.md": "---\nmodel: acme/x\n---", "troupe.yaml": "model: acme/y"})
	ws := open(t, workspace.Options{Model: "openai/flag"})
	wantProblems(t, ws, "warning agents/a.md:2: unknown provider", "warning troupe.yaml:1: unknown provider")
	equal(t, ws.Agents()[0].Model, "openai/flag")
}

func TestABrokenDefaultModelIsNotReplacedByAGuess(t *testing.T) {
	for _, config := range []string{"model: locl/a.gguf", "model: [local]", "model: local: x", "model local", "\x00"} {
		t.Run(config, func(t *testing.T) {
			requests := serveModel(t)
			ws := load(t, files{"troupe.yaml": config, "agents/a.md": ""})
			wantProblems(t, ws, "error troupe.yaml:1: ")
			if _, err := turn(t, ws); err == nil || !strings.Contains(err.Error(), "troupe.yaml:1: ") {
				t.Errorf("got %v", err)
			}
			equal(t, len(requests()), 0)

			mustTurn(t, load(t, files{"troupe.yaml": config, "agents/a.md": "---\nmodel: openai/own\n---"}))
			equal(t, requests()[0].Model, "own")
		})
	}
}

func TestSettingsReachTheProvider(t *testing.T) {
	requests := serveModel(t)
	t.Setenv("SEED", "7")
	mustTurn(t, load(t, files{
		"troupe.yaml": "model: ${ABSENT:-openai/small}\ntemperature: 1\nextra:\n  seed: ${SEED}",
		"agents/a.md": "---\ntemperature: 0.25\n---",
	}))
	got := requests()[0]
	equal(t, []any{got.Model, got.Temperature, got.Seed}, []any{"small", 0.25, 7})
}

func TestAnAgentReplacesDefaultsKeyByKey(t *testing.T) {
	ws := load(t, files{
		"troupe.yaml": "temperature: 1\nmaxTokens: 9\nstop: END\nextra: {a: 1}",
		"agents/a.md": "",
		"agents/b.md": "---\ntemperature: 0\nstop: []\nextra: {}\n---",
	})
	equal(t, assistant(t, ws, "a").Settings, troupe.Settings{Temperature: new(1.0), MaxTokens: 9, Stop: []string{"END"}, Extra: json.RawMessage(`{"a":1}`)})
	equal(t, assistant(t, ws, "b").Settings, troupe.Settings{Temperature: new(0.0), MaxTokens: 9})
}

func TestAgentsShareALocalModelFoundInTheirWorkspace(t *testing.T) {
	write(t, files{
		"w/troupe.yaml": "model: local/m.gguf\nproviders: {Local: {gpuLayers: 0}}", "w/m.gguf": "",
		"w/agents/a.md": "", "w/agents/b.md": "---\nmodel: local/./m.gguf\n---",
	})
	ws := open(t, workspace.Options{Dirs: []string{"w"}})
	wantProblems(t, ws)
	equal(t, ws.Agents()[0].Model, "local/"+filepath.Join("w", "m.gguf"))
	if assistant(t, ws, "a").Model != assistant(t, ws, "b").Model {
		t.Error("the file would be loaded twice")
	}
}
