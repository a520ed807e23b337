package command

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"

	"github.com/troupe/troupe/internal/proc"
	"github.com/troupe/troupe/tool/command/internal/sandbox"
	"github.com/troupe/troupe/tool/command/internal/shell"
)

// An engine runs scripts, in the program bash or else in this process.
type engine struct {
	dialect shell.Dialect
	bash    string
	// watches is set if the kernel can keep a script from troupe's own files.
	watches bool
}

// A job is one run of a script.
type job struct {
	source, dir string
	env         []string
	policy      *sandbox.Policy // nil if it is not confined
	watch       *sandbox.Watch  // nil if only its values are checked
	stdout      *head
	stderr      *tail
}

// An exitError is a script that ran and failed, such as "exit code 2".
type exitError string

func (e exitError) Error() string { return string(e) }

func exitCode(code int) exitError { return exitError(fmt.Sprintf("exit code %d", code)) }

func (e engine) run(ctx context.Context, j *job) error {
	switch {
	case j.policy != nil && !sandbox.Available():
		return sandbox.ErrUnavailable
	case j.policy != nil && e.dialect != shell.Bash:
		return errors.New("the sandbox needs bash; install it")
	case e.dialect != shell.Bash:
		return interpret(ctx, j)
	}
	if j.policy != nil {
		scratch, err := os.MkdirTemp("", "troupe-sandbox-")
		if err != nil {
			return err
		}
		defer func() { _ = os.RemoveAll(scratch) }()
		j.env, j.policy.Write = append(j.env, "TMPDIR="+scratch), append(j.policy.Write, scratch)
		j.source = "read -r _ || :; " + j.source
	}
	cmd := exec.CommandContext(ctx, e.bash, "--norc", "-c", "--", j.source, "bash")
	cmd.Dir, cmd.Env, cmd.Stdout, cmd.Stderr = j.dir, j.env, j.stdout, j.stderr
	child, err := j.start(cmd)
	if err == nil {
		err = child.Wait()
	}
	if exit, ok := errors.AsType[*exec.ExitError](err); ok && exit.Exited() {
		return exitCode(exit.ExitCode())
	} else if ok {
		return exitError(exit.Error()) // names the signal
	}
	return err
}

// start ends the input of a sandboxed cmd once it is safe for it to go on.
func (j *job) start(cmd *exec.Cmd) (*proc.Process, error) {
	if j.policy == nil && j.watch == nil {
		return proc.Start(cmd)
	}
	if j.policy != nil {
		input, gate, err := os.Pipe()
		if err != nil {
			return nil, err
		}
		defer func() { _, _ = input.Close(), gate.Close() }()
		cmd.Stdin = input
	}
	return proc.StartWith(cmd, func() error { return sandbox.Start(cmd, j.policy, j.watch) })
}
