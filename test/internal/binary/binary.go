// Package binary builds the troupe command that users get, for the tests that run it.
//
//	func TestMain(m *testing.M) { binary.Main(m) }
//
//	exec.Command(binary.Path(t), "version")
package binary

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"sync"
	"testing"
)

const command = "github.com/troupe/troupe/cmd/troupe"

// build is set by Main.
var build func() (path string, err error)

// Main runs a package's tests, and then removes the binary.
func Main(m *testing.M) {
	dir, err := os.MkdirTemp("", "troupe-test-")
	if err != nil {
		panic(err)
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "troupe")
	if runtime.GOOS == "windows" {
		path += ".exe"
	}
	build = sync.OnceValues(func() (string, error) {
		if _, err := goCommand("build", "-buildvcs=false", "-ldflags=-s -w", "-o", path, command); err != nil {
			return "", err
		}
		return path, dependOnSources()
	})
	m.Run()
}

// Path returns the binary's path, and builds it on the first call. No other file is in its folder.
func Path(tb testing.TB) string {
	tb.Helper()
	path, err := build()
	if err != nil {
		tb.Fatal(err)
	}
	return path
}

// dependOnSources makes a change to the command outdate cached test results.
// "go test" records the files that a test looks at, but not those that its children read.
func dependOnSources() error {
	const files = `{{if and .Module .Module.Main}}{{.Module.GoMod}}
{{range .GoFiles}}{{$.Dir}}/{{.}}
{{end}}{{range .EmbedFiles}}{{$.Dir}}/{{.}}
{{end}}{{.Dir}}{{end}}`
	list, err := goCommand("list", "-deps", "-f", files, command)
	for path := range strings.Lines(list) {
		_, _ = os.Stat(strings.TrimSpace(path))
	}
	return err
}

func goCommand(args ...string) (string, error) {
	output, err := exec.Command("go", args...).CombinedOutput()
	if err != nil {
		return "", fmt.Errorf("go %s: %w\n%s", args[0], err, output)
	}
	return string(output), nil
}
