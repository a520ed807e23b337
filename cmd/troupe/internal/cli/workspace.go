package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/workspace"
)

// maxErrors is how many errors a command other than check prints.
const maxErrors = 5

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
	return a.loadWith(ctx, a.workspaceOptions())
}

func (a *app) workspaceOptions() workspace.Options {
	return a.traced(workspace.Options{
		Dirs: a.folders(), Model: a.model, ToolFormat: a.toolFormat, Progress: a.stderr,
		OnProblem: func(problem workspace.Problem) { a.note(term.Yellow, "%s", describeProblem(problem)) },
	})
}

func (a *app) loadWith(ctx context.Context, options workspace.Options) (*workspace.Workspace, error) {
	if err := a.checkFolders(); err != nil {
		return nil, err
	}
	if path := a.databasePath(); !meansServer(path) { // A command such as "tool call" never opens it.
		protect.Store(path)
	}
	ws, err := workspace.Load(ctx, options)
	switch {
	case err == nil:
		a.hintAtFolders(ws)
		return ws, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, usageError{err} // faults in files are problems, and fail no load
}

// hintAtFolders keeps the built-in assistant from silently standing in for agents that are nearby.
func (a *app) hintAtFolders(ws *workspace.Workspace) {
	if slices.ContainsFunc(ws.Agents(), func(agent workspace.AgentInfo) bool { return agent.File != "" }) {
		return
	}
	// Unasked, only a sure sign counts: other programs have folders named agents too.
	marker := "*/agents"
	if len(a.workspaces) == 0 {
		marker = "*/troupe.yaml"
	}
	for _, dir := range a.folders() {
		meant := enclosingWorkspace(dir)
		if found, _ := fs.Glob(os.DirFS(dir), marker); meant == "" && len(found) > 0 {
			meant = filepath.Join(dir, filepath.Dir(found[0]))
		}
		if misnamed, _ := fs.Glob(os.DirFS(dir), "[Aa]gent/*.md"); len(misnamed) > 0 {
			a.note(term.Yellow, "no agents were loaded from %s; rename its folder %s to agents", dir, filepath.Dir(misnamed[0]))
		} else if meant != "" {
			a.note(term.Yellow, "no agents were loaded from %s; -w takes each folder that holds agents/, such as %s", dir, meant)
		}
	}
}

// enclosingWorkspace returns the workspace whose agents, tools, skills or evals dir is among, or "".
func enclosingWorkspace(dir string) string {
	const deepest = 3 // tools/custom/NAME
	for range deepest {
		full, _ := filepath.Abs(dir)
		dir = filepath.Join(dir, "..")
		if !slices.Contains([]string{"agents", "tools", "skills", evalsFolder}, strings.ToLower(filepath.Base(full))) {
			continue
		}
		if info, err := os.Stat(spelledAsOnDisk(dir, "agents")); err == nil && info.IsDir() {
			return dir
		}
	}
	return ""
}

// warnOfProblems is for a command that goes on in spite of them. It only counts the
// warnings, which would otherwise bury every reply.
func (a *app) warnOfProblems(ws *workspace.Workspace) {
	counts := map[workspace.Severity]int{}
	for _, problem := range ws.Problems() {
		if counts[problem.Severity]++; problem.Severity == workspace.SeverityError && counts[problem.Severity] <= maxErrors {
			a.note(term.Yellow, "%s", describeProblem(problem))
		}
	}
	var rest []string
	if n := counts[workspace.SeverityError] - maxErrors; n > 0 {
		rest = append(rest, counted(n, "more error"))
	}
	if n := counts[workspace.SeverityWarning]; n > 0 {
		rest = append(rest, counted(n, "warning"))
	}
	if len(rest) > 0 {
		a.note(term.Yellow, "\"troupe check\" lists %s", strings.Join(rest, " and "))
	}
}

func counted(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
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
	// A broken agent.json may hide the name that is wanted.
	for _, problem := range ws.Problems() {
		if problem.Severity == workspace.SeverityError && strings.EqualFold(filepath.Base(problem.File), "agent.json") {
			return nil, usagef("%v; it may be the one in %v", err, problem)
		}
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
