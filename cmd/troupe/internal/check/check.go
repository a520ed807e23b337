// Package check is "troupe check", which lists what a workspace holds and what is wrong with it.
package check

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/evals"
	"github.com/troupe/troupe/workspace"
)

type checkReport struct {
	Agents    []workspace.AgentInfo `json:"agents"`
	Utilities []utilityInfo         `json:"utilities"`
	Providers map[string]string     `json:"providers,omitempty"`
	Problems  []workspace.Problem   `json:"problems"`
}

type utilityInfo struct {
	Name      string       `json:"name"`
	Functions []string     `json:"functions"`
	File      string       `json:"file,omitempty"`
	Access    []string     `json:"access,omitempty"`
	Tools     []toolLimits `json:"tools"`
	// Confinement says what keeps its commands from files, and Refusal why it runs nothing.
	Confinement string `json:"confinement,omitempty"`
	Refusal     string `json:"refusal,omitempty"`
	// unlisted marks an MCP server that was not asked for its tools.
	unlisted bool
}

type toolLimits struct {
	Name     string      `json:"name"`
	Approval troupe.Need `json:"approval,omitempty"`
	// Binds gives the state variable of each bound parameter.
	Binds map[string]string `json:"binds,omitempty"`
}

// Command returns "troupe check".
func Command(a *app.App) *cobra.Command {
	var connect bool
	cmd := &cobra.Command{
		Use:   "check",
		Short: "List a workspace's agents, utilities and problems",
		Long: `Load the workspace without calling a model or running a command. List its agents and
utilities, each tool's approval, binds and confinement, what they would run, where
they would connect, and its problems.
An error fails the command; a warning does not.`,
		Example: `  troupe check
  troupe check -w base -w overrides --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return check(cmd.Context(), a, connect) },
	}
	cmd.Flags().BoolVar(&connect, "connect", false, "also start or call the MCP servers, to list their tools")
	return cmd
}

func check(ctx context.Context, a *app.App, connect bool) error {
	ws, err := a.Load(ctx)
	if err != nil {
		return err
	}
	defer ws.Close()
	if _, err := ws.Agent(a.AgentName); a.AgentName != "" && errors.Is(err, workspace.ErrUnknownAgent) {
		return console.Usagef("%w", err)
	}
	report := checkReport{Agents: ws.Agents(), Utilities: []utilityInfo{}, Providers: ws.Providers(), Problems: ws.Problems()}
	for _, utility := range ws.Utilities() {
		info := utilityInfo{
			Name: utility.Name, Functions: []string{}, Tools: []toolLimits{}, File: ws.UtilityFile(utility), Access: utility.Access,
			Confinement: ws.Confinement(utility), unlisted: utility.Discover != nil && !connect,
		}
		if refusal := ws.Refusal(utility); refusal != nil {
			info.Refusal = refusal.Error()
		}
		tools := utility.Tools
		if connect && info.Refusal == "" {
			if tools, err = app.AllTools(ctx, utility); err != nil {
				report.Problems = append(report.Problems, workspace.Problem{Severity: workspace.SeverityError, File: info.File, Line: 1, Message: err.Error()})
			}
		}
		for _, tool := range tools {
			info.Functions = append(info.Functions, tool.Name)
			info.Tools = append(info.Tools, toolLimits{tool.Name, tool.Approval, tool.Bound()})
		}
		report.Utilities = append(report.Utilities, info)
	}
	// A model that the flag or the environment names has no line in a file.
	for _, agent := range ws.Checkup("").Agents {
		if agent.Shutdown != "" && !slices.ContainsFunc(report.Problems, func(p workspace.Problem) bool { return strings.HasSuffix(p.Message, agent.Shutdown) }) {
			report.Problems = append(report.Problems, workspace.Problem{Severity: workspace.SeverityWarning, File: agent.Model, Message: agent.Shutdown})
		}
	}
	_, faults := evals.LoadCases(ctx, a.Folders(), ws, connect)
	report.Problems = append(report.Problems, faults...)
	if a.JSON {
		a.Stdout.JSON(report)
	} else {
		printReport(a.Console, report)
	}
	if slices.ContainsFunc(report.Problems, func(p workspace.Problem) bool { return p.Severity == workspace.SeverityError }) {
		return console.ErrReported
	}
	return nil
}
