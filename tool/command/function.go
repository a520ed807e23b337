package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/proc"
	"github.com/troupe/troupe/internal/zone"
	"github.com/troupe/troupe/tool/command/internal/sandbox"
	"github.com/troupe/troupe/tool/command/internal/shell"
)

// A function is one command of a manifest. It never changes once it is loaded.
type function struct {
	name, command string
	params        []parameter
	script        *shell.Script
	timeout       time.Duration
	folder, dir   string
	// privileged functions gain rights, as through sudo, which the kernel's watch would prevent.
	privileged bool
	config     Config
	engine     engine
}

func (f *function) run(ctx context.Context, call *troupe.Invocation) (troupe.Result, error) {
	j, err := f.prepare(call)
	if err != nil {
		return troupe.Result{Text: fmt.Sprintf("The command did not run: %v.", err), Error: true}, nil
	}
	limited, cancel := context.WithTimeout(ctx, f.timeout)
	defer cancel()
	err = f.engine.run(limited, j)

	exit, exited := errors.AsType[exitError](err)
	switch {
	case err == nil && j.stdout.empty():
		return troupe.Result{Text: j.stderr.String()}, nil
	case err == nil:
		return troupe.Result{Text: j.stdout.String()}, nil
	case ctx.Err() != nil:
		return troupe.Result{}, context.Cause(ctx)
	case limited.Err() != nil && call.Tool != nil && call.Tool.ReadOnly:
		return j.failure(fmt.Sprintf("The command timed out after %v.", f.timeout)), nil
	case limited.Err() != nil:
		return troupe.Result{}, unfinished(j.failure(fmt.Sprintf("The command timed out after %v, and may have done part of its work.", f.timeout)).Text)
	case exited && strings.HasPrefix(string(exit), "signal") && (call.Tool == nil || !call.Tool.ReadOnly):
		return troupe.Result{}, unfinished(j.failure(fmt.Sprintf("The command was ended by %v, and may have done part of its work.", exit)).Text)
	case exited:
		return j.failure(fmt.Sprintf("The command failed with %v.%s", exit, scriptAdvice(exit, j.stderr.String()))), nil
	}
	return j.failure(fmt.Sprintf("The command could not run: %v.", err)), nil
}

// An unfinished error tells of a command that was stopped at some point of its work.
type unfinished string

func (e unfinished) Error() string { return string(e) }
func (unfinished) Unwrap() error   { return troupe.ErrUnknownOutcome }

func (f *function) prepare(call *troupe.Invocation) (*job, error) {
	values, err := valuesOf(f.params, call.Arguments)
	if err != nil {
		return nil, err
	}
	j := &job{dir: f.dir, env: f.environment(values, call), stdout: &head{limit: f.config.MaxOutputBytes}, stderr: &tail{}}
	if j.source, err = f.script.Source(values, f.site()); err != nil {
		return nil, err
	}
	if f.watched() {
		j.watch = &sandbox.Watch{}
	}
	if f.config.Sandbox {
		j.policy = &sandbox.Policy{Read: append([]string{f.folder}, f.config.ReadPaths...), Write: []string{f.dir}}
		j.env = append(j.env, "PATH="+j.policy.SearchPath(cmp.Or(f.config.Env["PATH"], os.Getenv("PATH"))))
	}
	return j, checkDirectory(f.dir)
}

// environment lists variables so that the last of a name counts.
func (f *function) environment(values map[string]string, call *troupe.Invocation) []string {
	env := proc.Environment()
	if call.Turn != nil {
		if location := zone.Of(call.Turn.State()); location != time.Local {
			env = append(env, "TZ="+location.String())
		}
	}
	for name, value := range f.config.Env {
		env = append(env, name+"="+value)
	}
	for _, p := range f.params {
		value, given := values[p.Variable]
		if given {
			env = append(env, p.Variable+"="+value)
		}
		// Scripts written for BrainSoup expect the plain name, even one that no shell can read.
		if plain := "ARGS_" + strings.ToUpper(p.Name); given && plain != p.Variable && !strings.ContainsAny(plain, "=\x00") {
			env = append(env, plain+"="+value)
		}
	}
	return append(env, "TROUPE_CALL_ID="+call.Key, "TROUPE_TOOL_DIR="+f.folder)
}
