package evals

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/folder"
	"github.com/troupe/troupe/eval"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/fault"
	"github.com/troupe/troupe/route"
	"github.com/troupe/troupe/workspace"
)

// LoadCases returns the valid cases, and the faults of the others. It asks MCP
// servers for their tools only if it may connect, and a case names an unknown tool.
func LoadCases(ctx context.Context, workspaces []string, ws *workspace.Workspace, connect bool) ([]*eval.Case, []workspace.Problem) {
	var dirs []string
	for _, dir := range workspaces {
		if info, err := os.Stat(folder.Join(dir, folder.Evals)); err == nil && info.IsDir() {
			dirs = append(dirs, folder.Join(dir, folder.Evals))
		}
	}
	cases, faults := eval.Load(dirs...)
	if errors.Is(faults, eval.ErrNoCases) {
		return nil, nil
	}
	names := namesIn(ws)
	if slices.ContainsFunc(cases, func(c *eval.Case) bool { return c.Validate(eval.Names{Tools: names.Tools}) != nil }) {
		names.Tools = withDiscovered(ctx, ws, names.Tools, connect)
	}
	cases = slices.DeleteFunc(cases, func(c *eval.Case) bool {
		err := c.Validate(names)
		faults = errors.Join(faults, err)
		return err != nil
	})
	var problems []workspace.Problem
	for _, found := range fault.All(faults) {
		problems = append(problems, workspace.Problem{Severity: workspace.SeverityError, File: found.File, Line: max(found.Line, 1), Message: found.Message})
	}
	return cases, problems
}

func namesIn(ws *workspace.Workspace) eval.Names {
	names := eval.Names{Agents: []string{}, Tools: []string{route.RouteTool, route.FallbackTool, guide.TurnTool}}
	for _, agent := range ws.Agents() {
		names.Agents = append(names.Agents, agent.Name, agent.ID)
		names.Tools = append(names.Tools, agent.Functions...)
		definition, _ := ws.Definition(agent.ID) // BotSharp's agents have utilities of their own
		for _, use := range definition.Utilities {
			if !use.Unknown {
				names.Utilities = append(names.Utilities, use.Name)
			}
		}
	}
	for _, utility := range ws.Utilities() {
		names.Utilities = append(names.Utilities, utility.Name)
		for _, tool := range utility.Tools {
			names.Tools = append(names.Tools, tool.Name)
		}
	}
	return names
}

// withDiscovered adds the tools of MCP servers to names. If there is such a server and
// it may not connect, it returns nil, so that no tool's name is checked.
func withDiscovered(ctx context.Context, ws *workspace.Workspace, names []string, connect bool) []string {
	for _, utility := range ws.Utilities() {
		if utility.Discover != nil && !connect {
			return nil
		}
		tools, _ := app.AllTools(ctx, utility) // the tools of a server that fails stay unknown
		for _, tool := range tools {
			names = append(names, tool.Name)
		}
	}
	return names
}

// chooseCases keeps those that any filter names. A filter that names none is an error.
func chooseCases(cases []*eval.Case, filters []string) (_ []*eval.Case, err error) {
	var names []string
	for _, c := range cases {
		names = append(names, c.Name)
	}
	for _, filter := range filters {
		if !slices.ContainsFunc(cases, func(c *eval.Case) bool { return chooses(filter, c) }) {
			err = console.Unknown("case", filter, names)
		}
	}
	return slices.DeleteFunc(cases, func(c *eval.Case) bool {
		return len(filters) > 0 && !slices.ContainsFunc(filters, func(filter string) bool { return chooses(filter, c) })
	}), err
}

func chooses(filter string, c *eval.Case) bool {
	file := filepath.Base(c.File)
	return strings.EqualFold(filepath.Base(filter), file) || strings.EqualFold(filter+filepath.Ext(file), file) ||
		filter != "" && strings.Contains(strings.ToLower(c.Name), strings.ToLower(filter))
}
