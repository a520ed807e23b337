package proc

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"syscall"
	"testing"
	"time"
)

// The test binary plays each part of a family of processes. They share one
// pipe as their output, so its end shows that all of them are gone.
func TestMain(m *testing.M) {
	switch os.Getenv("PROC_TEST_ROLE") {
	case "":
		os.Exit(m.Run())
	case "owner":
		child, err := Start(role(context.Background(), "child", os.Stdout))
		if err != nil {
			panic(err)
		}
		_ = child.Wait()
	case "child":
		signal.Ignore(syscall.SIGTERM)
		_ = role(context.Background(), "grandchild", os.Stdout).Run()
	case "deserter":
		_ = role(context.Background(), "quiet", os.Stdout).Start()
		os.Exit(3)
	case "grandchild":
		signal.Ignore(syscall.SIGTERM)
		fmt.Println("ready")
		fallthrough
	case "quiet":
		time.Sleep(time.Minute)
	}
}

func role(ctx context.Context, name string, output io.Writer) *exec.Cmd {
	cmd := exec.CommandContext(ctx, os.Args[0])
	cmd.Env, cmd.Stdout = append(os.Environ(), "PROC_TEST_ROLE="+name), output
	return cmd
}

func TestNoDescendantSurvives(t *testing.T) {
	for name, start := range map[string]func(t *testing.T, output *os.File) (end func()){
		"Stop": func(t *testing.T, output *os.File) func() {
			child := mustStart(t, role(t.Context(), "child", output))
			return func() { child.Stop(10 * time.Millisecond); child.Stop(0) }
		},
		"cancellation": func(t *testing.T, output *os.File) func() {
			ctx, cancel := context.WithCancel(t.Context())
			mustStart(t, role(ctx, "child", output))
			return cancel
		},
		"owner killed outright": func(t *testing.T, output *os.File) func() {
			owner := role(t.Context(), "owner", output)
			if err := owner.Start(); err != nil {
				t.Fatal(err)
			}
			return func() { _ = owner.Process.Kill(); _ = owner.Wait() }
		},
	} {
		t.Run(name, func(t *testing.T) {
			r, w, err := os.Pipe()
			if err != nil {
				t.Fatal(err)
			}
			end := start(t, w)
			_ = w.Close()
			if line, _ := bufio.NewReader(r).ReadString('\n'); line != "ready\n" {
				t.Fatalf("the grandchild said %q", line)
			}
			end()
			awaitEnd(t, r)
		})
	}
}

func TestDescendantsEndWithTheChild(t *testing.T) {
	r, w, err := os.Pipe()
	if err != nil {
		t.Fatal(err)
	}
	child := mustStart(t, role(t.Context(), "deserter", w))
	_ = w.Close()
	if exit, ok := errors.AsType[*exec.ExitError](child.Wait()); !ok || exit.ExitCode() != 3 {
		t.Errorf("Wait = %v, want exit status 3", child.Wait())
	}
	awaitEnd(t, r)
}

func TestMissingProgram(t *testing.T) {
	if _, err := Start(exec.Command("troupe-no-such-program")); !errors.Is(err, exec.ErrNotFound) {
		t.Errorf("Start = %v, want ErrNotFound", err)
	}
}

func mustStart(t *testing.T, cmd *exec.Cmd) *Process {
	t.Helper()
	child, err := Start(cmd)
	if err != nil {
		t.Fatal(err)
	}
	return child
}

func awaitEnd(t *testing.T, r *os.File) {
	t.Helper()
	defer func() { _ = r.Close() }()
	_ = r.SetReadDeadline(time.Now().Add(20 * time.Second))
	if _, err := io.ReadAll(r); err != nil {
		t.Errorf("a descendant is still running: %v", err)
	}
}
