package mcp

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"

	"github.com/troupe/troupe/internal/fault"
)

func getenv(name string) string {
	return map[string]string{"TOKEN": `se"cret${X}`, "API_KEY": "k", "HOME": "/home/me"}[name]
}

// read returns the servers, and the faults as "error LINE: message" or "warning LINE: message".
func read(t testing.TB, path, text string) (configs []Config, faults string) {
	t.Helper()
	_ = os.MkdirAll(filepath.Dir(path), 0o700)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	note := func(kind string, err error) {
		for _, f := range fault.All(err) {
			if faults += fmt.Sprintf("%s %d: %s\n", kind, f.Line, f.Message); f.File != path {
				t.Errorf("%v does not name the file", f)
			}
		}
	}
	configs, err := ReadConfig(path, getenv, func(err error) { note("warning", err) })
	note("error", err)
	return configs, faults
}

func wantConfigs(t *testing.T, path, text string, want ...Config) {
	t.Helper()
	got, faults := read(t, path, text)
	if diff := cmp.Diff(want, got, cmpopts.IgnoreUnexported(Config{}), cmpopts.EquateEmpty()); diff != "" || faults != "" {
		t.Errorf("%q:\n%s%s", text, faults, diff)
	}
}

func TestEveryWayOfSavingTheFile(t *testing.T) {
	dir := t.TempDir()
	const server = `"café": {"command": "npx", "args": ["-y", "8080"], "env": {"Port": "1"}}`
	const clean = "{\n\"mcpServers\": {\n" + server + "\n}\n}\n"
	wide := func(order binary.AppendByteOrder) (text []byte) {
		for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
			text = order.AppendUint16(text, unit)
		}
		return text
	}
	for _, text := range []string{
		clean, "\ufeff" + clean, strings.ReplaceAll(clean, "\n", "\r\n"), string(wide(binary.LittleEndian)), string(wide(binary.BigEndian)),
		"// mine\n{\"MCPServers\": {/* a */ \"café\": {\"Command\": \"npx\", \"ARGS\": [\"-y\", 8080,], \"Env\": {\"Port\": 1,},},},}",
		`{"servers": {` + server + `}, "inputs": []}`,
		`{"editor.tabSize": 2, "mcp": {"servers": {` + server + `}}}`,
		`{"globalShortcut": "", "mcp_servers": {"//": "note", "off": {"disabled": true, "url": "${NONE}"}, ` + server + `}}`,
		`{` + server + `}`,
		`{"mcpServers": {"café": {"type": "stdio", "command": "npx -y 8080", "args": [], "env": {"Port": "1"}, "autoApprove": ["a"]}}}`,
		`{"mcp": {"café": {"type": "local", "command": ["npx", "-y", "8080"], "env": {"Port": "1"}, "url": null}}}`,
	} {
		wantConfigs(t, filepath.Join(dir, "mcp.json"), text, Config{Name: "café", Command: "npx", Args: []string{"-y", "8080"}, Env: map[string]string{"Port": "1"}, Dir: dir})
	}
	for _, text := range []string{"{}", `{"mcpServers": {}}`, `{"mcpServers": null}`} {
		wantConfigs(t, filepath.Join(dir, "mcp.json"), text)
	}
}

func TestVariablesAndOtherClientsKeys(t *testing.T) {
	dir := t.TempDir()
	if err := os.WriteFile(filepath.Join(dir, ".env"), []byte("# note\r\nexport A=1 # one\nB=\"x \\\"y\\\" #z\"\nC='$d'\nE=file\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	wantConfigs(t, filepath.Join(dir, ".vscode", "mcp.json"), `{
		"inputs": [{"id": "api-key", "password": true}, {"id": "region", "default": "eu"}],
		"servers": {
			"a": {"command": "~/My Tools/run", "cwd": "data", "envFile": "${workspaceFolder}${/}.env", "timeout": 60000,
				"env": {"E": "${TOKEN}", "F": "${env:API_KEY} ${input:api-key} ${input:region} ${NONE:-d} $${env:G} $H"}},
			"b": {"type": "streamable-http", "serverUrl": "https://${NONE:-example.com}/mcp", "headers": {"X-Key": "${API_KEY}"},
				"timeout": 90, "startTimeout": "1m", "forwardAuthorization": true, "tools": ["*"], "disabledTools": ["drop"]}
		}}`,
		Config{Name: "a", Command: filepath.FromSlash("/home/me/My Tools/run"), Dir: filepath.Join(dir, "data"), Timeout: time.Minute,
			Env: map[string]string{"A": "1", "B": `x "y" #z`, "C": "$d", "E": `se"cret${X}`, "F": "k k eu d ${env:G} $H"}},
		Config{Name: "b", URL: "https://example.com/mcp", Headers: map[string]string{"X-Key": "k"}, ForwardAuthorization: true,
			Timeout: 90 * time.Second, StartTimeout: time.Minute, Include: []string{"*"}, Exclude: []string{"drop"}})
}

func TestOneBadServerDoesNotSinkTheRest(t *testing.T) {
	for bad, want := range map[string]string{
		`"b": {}`:              "error 2: server \"b\": command or url",
		`"b": "npx"`:           "error 2: the server \"b\" must be an object",
		`"b": {"comand": "x"}`: `did you mean "command"`,
		`"b": {"command": "x", "url": "http://h"}`:       "remove one of them",
		`"b": {"command": "x", "args": "-y z"}`:          "args must be a list",
		`"b": {"command": "x", "env": ["A=1"]}`:          "error 2: env must be",
		`"b": {"command": "x", "args": ["${1 2}"]}`:      "error 2: args: write ${VAR}",
		`"b": {"command": "x", "envFile": "none"}`:       "error 2: envFile",
		`"b": {"command": "x", "timeout": "soon"}`:       "a time such as",
		`"b": {"url": "example.com/${TOKEN}"}`:           "write a full address",
		`"b": {"url": "${NONE}"}`:                        "error 2: url: the environment variable NONE is not set",
		`"b": {"command": "x", "args": ["${NONE}/"]}`:    "error 2: args: the environment variable NONE is not set",
		`"b": {"command": "x", "exlude": ["drop"]}`:      `error 2: unknown key "exlude"`,
		`"b": {"command": "x", "approval": true}`:        "go under the utility's name in troupe.yaml",
		`"b": {"command": "x", "allowedTools": ["a"]}`:   `error 2: unknown key "allowedTools"`,
		`"b": {"url": "http://h", "type": "ws"}`:         "stdio, http or sse",
		`"b": {"url": "http://h", "headers": {"a b":1}}`: "headers: a name",
		`"A": {"command": "x"}`:                          "already a server",
	} {
		configs, faults := read(t, filepath.Join(t.TempDir(), "mcp.json"), "{\"mcpServers\": {\"a\": {\"command\": \"x\"},\n"+bad+", \"c\": {\"url\": \"http://h\"}}}")
		if len(configs) != 2 || !strings.Contains(faults, want) || !strings.Contains(faults, "error") || strings.Contains(faults, "cret") {
			t.Errorf("%s: got %d servers and\n%swant %s", bad, len(configs), faults, want)
		}
	}
}

func TestAFileWithNoServersSaysWhy(t *testing.T) {
	for text, want := range map[string]string{
		"":                                       "warning 1: the file is empty",
		"\n[]":                                   "error 2: the settings must be an object",
		`{"command": "x"}`:                       "has no name",
		`{"mcpServer": {"a": {"command": "x"}}}`: `did you mean "mcpServers"`,
		"{\n\"a\": \"\xe9\"}":                    "error 2: the file is not UTF-8",
		"{\"mcpServers\": {\n\"a\": {":           "error 2: invalid JSON",
	} {
		if configs, faults := read(t, filepath.Join(t.TempDir(), "mcp.json"), text); configs != nil || !strings.Contains(faults, want) {
			t.Errorf("%s: got %v and\n%swant %s", text, configs, faults, want)
		}
	}
}

func TestAccessShowsWhatRunsAndNoSecret(t *testing.T) {
	for server, want := range map[string]string{
		`{"command": "npx", "args": ["-y", "db", "--as=${TOKEN}"], "env": {"B": "b", "A": "a"}}`: "runs npx -y db --as=${TOKEN} (sets A, B)",
		`{"command": "x", "args": ["--api-key", "abc", "pg://me:pw@h/db", "A: Bearer t0k"]}`:     `runs x --api-key *** pg://me:***@h/db "A: Bearer ***"`,
		`{"command": "sh", "args": ["-c", "x --token $(evil)\nrm y"]}`:                           `runs sh -c "x --token $(evil)\nrm y"`,
		`{"url": "https://me:pw@example.com:8443/s/key?k=v"}`:                                    "connects to https://example.com:8443",
	} {
		configs, _ := read(t, filepath.Join(t.TempDir(), "mcp.json"), `{"s": `+server+`}`)
		if got := start(t, configs[0]).Utility().Access[0]; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func FuzzReadConfig(f *testing.F) {
	f.Add(`{"inputs":[{"id":"a"}],"servers":{"a":{"command":"x ${input:a}","env":{"A":"${B:-${/}}"}},"b":{"url":"http://h","timeout":1}}}`)
	path := filepath.Join(f.TempDir(), "mcp.json")
	f.Fuzz(func(t *testing.T, text string) {
		configs, _ := read(t, path, text)
		for _, config := range configs {
			start(t, config)
		}
	})
}
