package app

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/workspace"
)

// Folders returns the folders of -w, or else the current one.
func (a *App) Folders() []string {
	if len(a.Workspaces) == 0 {
		return []string{"."}
	}
	return a.Workspaces
}

// CheckFolders refuses a mistyped -w, which would otherwise look like an empty workspace.
func (a *App) CheckFolders() error {
	for _, dir := range a.Folders() {
		if info, err := os.Stat(dir); errors.Is(err, os.ErrNotExist) {
			return console.Usagef("there is no folder %q; make a workspace with: %s", dir, console.CommandLine("init", cmp.Or(dir, ".")))
		} else if err == nil && !info.IsDir() {
			return console.Usagef("%s is a file; -w takes the workspace's folder", dir)
		}
	}
	return nil
}

// Load loads the workspace. The caller closes it.
func (a *App) Load(ctx context.Context) (*workspace.Workspace, error) {
	return a.LoadWith(ctx, a.WorkspaceOptions())
}

// WorkspaceOptions returns the options that [App.Load] uses.
func (a *App) WorkspaceOptions() workspace.Options {
	return a.tracer.Instrument(workspace.Options{
		Dirs: a.Folders(), Model: a.Model, ToolFormat: a.toolFormat, Progress: a.Stderr,
		OnProblem: func(problem workspace.Problem) { a.Note(term.Yellow, "%s", describeProblem(problem)) },
	})
}

// LoadWith is [App.Load] with options that the caller has changed.
func (a *App) LoadWith(ctx context.Context, options workspace.Options) (*workspace.Workspace, error) {
	if err := a.CheckFolders(); err != nil {
		return nil, err
	}
	if db := a.Database(); !db.IsServer() { // A command such as "tool call" never opens it.
		protect.Store(db.Address)
	}
	ws, err := workspace.Load(ctx, options)
	switch {
	case err == nil:
		a.hintAtFolders(ws)
		return ws, nil
	case ctx.Err() != nil:
		return nil, context.Cause(ctx)
	}
	return nil, console.Usagef("%w", err) // a fault in a file does not fail Load, so a flag is wrong
}

// NamedAgent returns the agent of -a, or else the default one.
func (a *App) NamedAgent(ws *workspace.Workspace) (troupe.Agent, error) {
	agent, err := ws.Agent(a.AgentName)
	switch {
	case !errors.Is(err, workspace.ErrUnknownAgent):
		return agent, err
	case a.AgentName == "":
		return nil, console.Usagef("-a is needed: %s", strings.TrimPrefix(err.Error(), workspace.ErrUnknownAgent.Error()+": "))
	}
	// A broken agent.json may be the agent that was asked for.
	for _, problem := range ws.Problems() {
		if problem.Severity == workspace.SeverityError && strings.EqualFold(filepath.Base(problem.File), "agent.json") {
			return nil, console.Usagef("%v; it may be the one in %v", err, problem)
		}
	}
	return nil, console.Usagef("%w", err)
}

// AllTools returns a utility's tools, including those that it must ask a server for.
func AllTools(ctx context.Context, utility *troupe.Utility) ([]*troupe.Tool, error) {
	if utility.Discover == nil {
		return utility.Tools, nil
	}
	found, err := utility.Discover(ctx)
	if err != nil {
		err = fmt.Errorf("utility %s: %w", utility.Name, err)
	}
	return slices.Concat(utility.Tools, found), err
}
