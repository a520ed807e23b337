package disktest

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

const dirVariable = "TROUPE_TEST_DISK"

// Run calls test with a folder that is a disk of this many megabytes. For that it runs
// t again, in a process with its own mounts. Where the system forbids those, it skips t,
// or fails it under CI=true.
func Run(t *testing.T, megabytes int, test func(dir string)) {
	t.Helper()
	if dir := os.Getenv(dirVariable); dir != "" {
		if err := syscall.Mount("tmpfs", dir, "tmpfs", 0, fmt.Sprintf("size=%dm", megabytes)); err != nil {
			lack(t, err)
		}
		test(dir)
		return
	}
	only := "^" + strings.ReplaceAll(regexp.QuoteMeta(t.Name()), "/", "$/^") + "$"
	child := exec.CommandContext(t.Context(), os.Args[0], "-test.v", "-test.run", only)
	child.Env = append(os.Environ(), dirVariable+"="+t.TempDir())
	child.SysProcAttr = &syscall.SysProcAttr{
		Cloneflags:  syscall.CLONE_NEWUSER | syscall.CLONE_NEWNS,
		UidMappings: []syscall.SysProcIDMap{{HostID: os.Geteuid(), Size: 1}},
		GidMappings: []syscall.SysProcIDMap{{HostID: os.Getegid(), Size: 1}},
	}
	output, err := child.CombinedOutput()
	switch {
	case errors.As(err, new(*exec.ExitError)):
		t.Fatalf("%v\n%s", err, output)
	case err != nil:
		lack(t, err)
	case !strings.Contains(string(output), "--- PASS: "+t.Name()+" "):
		lack(t, errors.New(string(output)))
	}
}

func lack(t *testing.T, cause error) {
	t.Helper()
	if os.Getenv("CI") != "true" {
		t.Skip("cannot mount a small disk: ", cause)
	}
	t.Fatal("cannot mount a small disk: ", cause)
}
