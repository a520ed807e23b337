package workspace_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/sqlite"
	"github.com/troupe/troupe/workspace"
)

const kitAgent = "---\nmodel: openai/m\nutilities: [kit]\n---\nHelp."

func kit(t *testing.T, command string) string {
	if runtime.GOOS == "windows" {
		t.Skip("the commands use Unix programs")
	}
	return fmt.Sprintf(`{"functions": [{"name": "Run", "parameters": [{"name": "file"}], "command": %q}]}`, command)
}

func TestCommandsAreKeptFromTheWorkspaceAndItsStore(t *testing.T) {
	serveModel(t)
	database, linked := filepath.Join(t.TempDir(), "shop.db"), filepath.Join(t.TempDir(), "b.md")
	store, err := sqlite.Open(t.Context(), database)
	if err != nil {
		t.Fatal(err)
	}
	defer store.Close()
	write(t, files{
		"agents/a.md": kitAgent, "troupe.yaml": "agent: a", "keys/shop": "A=b", linked: "Help too.",
		"mcp.json":                       `{"mcpServers": {"shop": {"command": "true", "envFile": "keys/shop"}}}`,
		"tools/custom/kit/manifest.json": kit(t, "printf '' >> {{file}}"),
	})
	if err := os.Symlink(linked, "agents/b.md"); err != nil {
		t.Fatal(err)
	}
	tool := assistant(t, open(t, workspace.Options{}), "a").Utilities[0].Tools[0]
	for file, want := range map[string]string{
		database + "-wal": "store, settings", "../../../troupe.yaml": "store, settings", "../../../keys/shop": "store, settings",
		"manifest.json": "defines the workspace", "../../../agents/a.md": "defines the workspace", linked: "defines the workspace",
		"notes.txt": "",
	} {
		got := tool.Invoke(t.Context(), fmt.Sprintf(`{"file": %q}`, file), nil)
		if got.Error != (want != "") || !strings.Contains(got.Text, want) {
			t.Errorf("%s: got %+v, want %q", file, got, want)
		}
	}
}

func TestSecretsReachNeitherTheModelNorTheLog(t *testing.T) {
	requests := serveModel(t, call("kit_Run", "{}"))
	secrets := []string{"from-a-variable-7731", "from-an-env-file-7732", "from-a-header-7733", "sk-from-a-provider-7734"}
	t.Setenv("SHOP", secrets[0])
	t.Setenv("PLACE", "eu-west-1")
	t.Setenv("OPENAI_API_KEY", secrets[3])
	ws := load(t, files{
		"agents/a.md": kitAgent, "shop.env": "LOGIN=" + secrets[1],
		"troupe.yaml":                    `utilities: {kit: {env: {A: "${SHOP}", B: "${PLACE}"}}, http: {baseAddress: "http://127.0.0.1:1", headers: {X-Api-Key: ` + secrets[2] + `}}}`,
		"mcp.json":                       `{"mcpServers": {"shop": {"command": "true", "envFile": "shop.env"}}}`,
		"tools/custom/kit/manifest.json": kit(t, `echo "$A $B" `+strings.Join(secrets[1:], " ")),
	})
	var seen []any
	for event, err := range troupe.NewRunner(assistant(t, ws, "a")).Send(t.Context(), "c", troupe.User("Hi")) {
		if seen = append(seen, event); err != nil {
			t.Fatal(err)
		}
	}
	all, _ := json.Marshal(append(seen, requests()))
	if want := "[redacted] eu-west-1 [redacted] [redacted] [redacted]"; strings.Count(string(all), want) != 2 || strings.Contains(string(all), "from-a") {
		t.Errorf("got %s", all)
	}
}
