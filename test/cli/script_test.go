// Package cli_test runs the built binary as a user would, against a mock model.
package cli_test

import (
	"errors"
	"net"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/troupe/troupe/test/internal/binary"
)

func TestMain(m *testing.M) { binary.Main(m) }

func TestScripts(t *testing.T) { testscript.Run(t, scriptParams(t)) }

func scriptParams(t *testing.T) testscript.Params {
	program := binary.Path(t)
	return testscript.Params{
		Dir:                "testdata",
		RequireUniqueNames: true,
		Setup: func(env *testscript.Env) error {
			m := newMock(env.WorkDir)
			env.Vars = append(env.Vars, m.environment(program)...)
			env.Defer(func() {
				if err := m.stop(); err != nil {
					t.Errorf("%s: %v", filepath.Base(env.WorkDir), err)
				}
			})
			return nil
		},
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"exits": exits, "oneline": oneLine, "closedport": closedPort,
		},
	}
}

// exits CODE PROGRAM ARGS… runs a program and checks its exit code.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	err := ts.Exec(args[1], args[2:]...)
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		code, err = exit.ExitCode(), nil
	}
	ts.Check(err)
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
}

// oneline TEXT… checks that all the output was one line of error, with each TEXT in it.
func oneLine(ts *testscript.TestScript, _ bool, args []string) {
	stdout, stderr := ts.ReadFile("stdout"), ts.ReadFile("stderr")
	if stdout != "" || !strings.HasPrefix(stderr, "troupe: ") || strings.Count(stderr, "\n") != 1 {
		ts.Fatalf("want one line on stderr and nothing on stdout")
	}
	for _, text := range args {
		if !strings.Contains(stderr, text) {
			ts.Fatalf("the error lacks %q", text)
		}
	}
}

// closedport NAME sets a variable to an address that refuses connections. The port is
// that of an open connection's own end, so no other server can be listening there.
func closedPort(ts *testscript.TestScript, _ bool, args []string) {
	conn, err := net.Dial("tcp", strings.TrimPrefix(ts.Getenv("MOCK"), "http://"))
	ts.Check(err)
	ts.Defer(func() { conn.Close() })
	ts.Setenv(args[0], conn.LocalAddr().String())
}
