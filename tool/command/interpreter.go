package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"mvdan.cc/sh/v3/expand"
	"mvdan.cc/sh/v3/interp"
	"mvdan.cc/sh/v3/syntax"

	"github.com/troupe/troupe/internal/proc"
	"github.com/troupe/troupe/internal/protect"
)

// interpret runs a job without bash. Only the programs that it starts are processes.
func interpret(ctx context.Context, j *job) error {
	file, err := syntax.NewParser().Parse(strings.NewReader(j.source), "")
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	var running sync.RWMutex // read-locked by each program, even one in the background
	defer func() {
		cancel()
		running.Lock()
		defer running.Unlock()
	}()
	runner, err := interp.New(
		interp.Dir(j.dir), interp.Env(expand.ListEnviron(j.env...)), interp.StdIO(nil, j.stdout, j.stderr),
		interp.OpenHandler(openFile),
		interp.ExecHandlers(func(interp.ExecHandlerFunc) interp.ExecHandlerFunc {
			return func(ctx context.Context, args []string) error {
				running.RLock()
				defer running.RUnlock()
				return runProgram(ctx, args)
			}
		}),
	)
	if err != nil {
		return err
	}
	err = runner.Run(ctx, file)
	if status, ok := errors.AsType[interp.ExitStatus](err); ok {
		return exitCode(int(status))
	}
	return err
}

func openFile(ctx context.Context, path string, flags int, mode os.FileMode) (io.ReadWriteCloser, error) {
	use := protect.Read
	if flags&(os.O_WRONLY|os.O_RDWR) != 0 {
		use = protect.Write
	}
	if err := protect.Check(protect.Caller{Dir: interp.HandlerCtx(ctx).Dir}, path, use); protect.Refused(err) {
		return nil, &os.PathError{Op: "open", Path: path, Err: fmt.Errorf("it %w", err)}
	}
	return interp.DefaultOpenHandler()(ctx, path, flags, mode)
}

// The exit codes of a shell that could not run a program.
const (
	cannotRun = interp.ExitStatus(126)
	notFound  = interp.ExitStatus(127)
)

func runProgram(ctx context.Context, args []string) error {
	shell := interp.HandlerCtx(ctx)
	path, err := interp.LookPathDir(shell.Dir, shell.Env, args[0])
	if err != nil && runtime.GOOS == "windows" { // cmd looks in the working directory too.
		path, err = interp.LookPathDir(shell.Dir, shell.Env, "./"+args[0])
	}
	if err != nil {
		_, _ = fmt.Fprintf(shell.Stderr, "%s: command not found\n", args[0])
		return notFound
	}
	// A name such as npm shows only now that it is a batch file.
	if extension := strings.ToLower(filepath.Ext(path)); (extension == ".bat" || extension == ".cmd") &&
		slices.ContainsFunc(args[1:], func(arg string) bool { return strings.ContainsAny(arg, "\"%!^&|<>()\r\n") }) {
		_, _ = fmt.Fprintf(shell.Stderr, "%s is a batch file, so its arguments cannot hold line breaks or any of \"%%!^&|<>()\n", args[0])
		return cannotRun
	}
	cmd := exec.CommandContext(ctx, path, args[1:]...)
	cmd.Dir, cmd.Env = shell.Dir, exported(shell.Env)
	cmd.Stdin, cmd.Stdout, cmd.Stderr = shell.Stdin, shell.Stdout, shell.Stderr
	child, err := proc.Start(cmd)
	if err == nil {
		err = child.Wait()
	}
	switch exit, exited := errors.AsType[*exec.ExitError](err); {
	case err == nil:
		return nil
	case ctx.Err() != nil:
		return ctx.Err()
	case exited && uint8(exit.ExitCode()) == 0: // Windows has codes above 255.
		return interp.ExitStatus(255)
	case exited:
		return interp.ExitStatus(exit.ExitCode())
	}
	_, _ = fmt.Fprintln(shell.Stderr, err)
	return cannotRun
}

func exported(variables expand.Environ) []string {
	env := []string{} // nil would pass on all of this process's
	for name := range variables.Each {
		// Each also yields what an inner scope has changed or unset.
		if v := variables.Get(name); v.IsSet() && v.Exported && v.Kind == expand.String {
			env = append(env, name+"="+v.Str)
		}
	}
	return env
}
