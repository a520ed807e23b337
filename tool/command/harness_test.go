package command

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"testing"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/tool/command/internal/sandbox"
	"github.com/troupe/troupe/tool/command/internal/shell"
)

// ownerVariable makes the test binary a program that calls a manifest's first function.
const ownerVariable = "COMMAND_TEST_MANIFEST"

func TestMain(m *testing.M) {
	if path := os.Getenv(ownerVariable); path != "" {
		callFirst(path)
		return
	}
	goleak.VerifyTestMain(m)
}

type object = map[string]any

// needUnix skips a test whose commands use Unix programs.
func needUnix(t testing.TB) engine {
	t.Helper()
	if runtime.GOOS == "windows" {
		t.Skip("the commands use Unix programs")
	}
	bash, err := exec.LookPath("bash")
	if err != nil {
		t.Fatal(err)
	}
	return engine{bash: bash, watches: sandbox.CanWatch()}
}

func onEachEngine(t *testing.T, test func(t *testing.T, e engine)) {
	t.Run("bash", func(t *testing.T) { test(t, needUnix(t)) })
	t.Run("interpreter", func(t *testing.T) {
		needUnix(t)
		test(t, engine{dialect: shell.Windows})
	})
}

// save writes a manifest in a new folder called kit.
func save(t testing.TB, text string) (path string) {
	t.Helper()
	path = filepath.Join(t.TempDir(), "kit", "manifest.json")
	write(t, path, text)
	return path
}

func write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o755); err != nil {
		t.Fatal(err)
	}
}

// manifestOf declares one function, by default with the optional parameters v and other.
func manifestOf(function object) string {
	function["name"] = "Run"
	if function["parameters"] == nil {
		function["parameters"] = []object{{"name": "v"}, {"name": "other"}}
	}
	return encode(object{"functions": []object{function}})
}

func encode(value any) string {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return string(text)
}

func toolOf(t testing.TB, e engine, config Config, function object) (tool *troupe.Tool, folder string) {
	t.Helper()
	path := save(t, manifestOf(function))
	utility, err := load(path, config, e)
	if err != nil {
		t.Fatal(err)
	}
	return utility.Tools[0], filepath.Dir(path)
}

func call(t testing.TB, tool *troupe.Tool, arguments object) troupe.Result {
	t.Helper()
	if arguments == nil {
		arguments = object{}
	}
	return tool.Invoke(t.Context(), encode(arguments), nil)
}
