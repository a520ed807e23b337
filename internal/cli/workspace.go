package cli

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/term"
	"github.com/troupe/troupe/workspace"
)

// maxProblems is how many problems a command other than check prints.
const maxProblems = 5

func (f *flags) folders() []string {
	if len(f.workspaces) == 0 {
		return []string{"."}
	}
	return f.workspaces
}

// checkFolders keeps a mistyped -w from passing for an empty workspace.
func (f *flags) checkFolders() error {
	for _, dir := range f.folders() {
		if info, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
			return usagef("there is no folder %q; make a workspace with: %s", dir, shellLine(program(), "init", cmp.Or(dir, ".")))
		} else if err == nil && !info.IsDir() {
			return usagef("%s is a file; -w takes the workspace's folder", dir)
		}
	}
	return nil
}

func (a *app) load(ctx context.Context) (*workspace.Workspace, error) {
	if err := a.checkFolders(); err != nil {
		return nil, err
	}
	ws, err := workspace.Load(ctx, workspace.Options{
		Dirs: a.folders(), Model: a.model, ToolFormat: a.toolFormat, Progress: a.stderr,
		OnProblem: func(problem workspace.Problem) { a.note(term.Yellow, "%s", describeProblem(problem)) },
	})
	switch {
	case err == nil:
		return ws, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, usageError{err} // faults in files are problems, and fail no load
}

// warnOfProblems is for a command that goes on in spite of them.
func (a *app) warnOfProblems(ws *workspace.Workspace) {
	problems := ws.Problems()
	for _, problem := range problems[:min(len(problems), maxProblems)] {
		a.note(term.Yellow, "%s", describeProblem(problem))
	}
	if len(problems) > maxProblems {
		a.note(term.Yellow, "\"troupe check\" lists %d more", len(problems)-maxProblems)
	}
}

// namedAgent returns the agent of -a, or else the default one.
func (f *flags) namedAgent(ws *workspace.Workspace) (troupe.Agent, error) {
	agent, err := ws.Agent(f.agentName)
	switch {
	case !errors.Is(err, workspace.ErrUnknownAgent):
		return agent, err
	case f.agentName == "":
		return nil, usagef("-a is needed: %s", strings.TrimPrefix(err.Error(), workspace.ErrUnknownAgent.Error()+": "))
	}
	return nil, usageError{err}
}

// utilityName returns a utility's name as the workspace spells it.
func utilityName(ws *workspace.Workspace, name string) (string, error) {
	if utility, err := ws.Utility(strings.TrimSpace(name)); err == nil {
		return utility.Name, nil
	}
	var names []string
	for _, utility := range ws.Utilities() {
		names = append(names, utility.Name)
	}
	return "", unknown("utility", name, names)
}
