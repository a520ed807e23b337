package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
	"github.com/troupe/troupe/workspace"
)

// listWidth is how many columns a table gives to a list of names.
const listWidth = 80

// maxAlike is how many tools of a utility with the same restrictions get a row each.
const maxAlike = 40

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

func (a *app) checkCommand() *cobra.Command {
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
		RunE: func(cmd *cobra.Command, _ []string) error { return a.check(cmd.Context(), connect) },
	}
	cmd.Flags().BoolVar(&connect, "connect", false, "also start or call the MCP servers, to list their tools")
	return cmd
}

func (a *app) check(ctx context.Context, connect bool) error {
	ws, err := a.load(ctx)
	if err != nil {
		return err
	}
	defer ws.Close()
	if _, err := ws.Agent(a.agentName); a.agentName != "" && errors.Is(err, workspace.ErrUnknownAgent) {
		return usageError{err}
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
			if tools, err = allTools(ctx, utility); err != nil {
				report.Problems = append(report.Problems, workspace.Problem{Severity: workspace.SeverityError, File: info.File, Line: 1, Message: err.Error()})
			}
		}
		for _, tool := range tools {
			info.Functions = append(info.Functions, tool.Name)
			info.Tools = append(info.Tools, toolLimits{tool.Name, tool.Approval, tool.Bound()})
		}
		report.Utilities = append(report.Utilities, info)
	}
	_, faults := a.loadCases(ctx, ws, connect)
	report.Problems = append(report.Problems, faults...)
	if a.json {
		a.stdout.json(report)
	} else {
		a.printReport(report)
	}
	if slices.ContainsFunc(report.Problems, func(p workspace.Problem) bool { return p.Severity == workspace.SeverityError }) {
		return errReported
	}
	return nil
}

func (a *app) printReport(report checkReport) {
	list := func(names []string) string { return printable.Brief(strings.Join(names, ", "), listWidth) }
	agents := [][]string{a.heading("AGENT", "TYPE", "MODEL", "TOOLS")}
	for _, agent := range report.Agents {
		name := printable.Line(agent.Name)
		if agent.File == "" {
			name += " (built in)"
		}
		agents = append(agents, []string{name, agent.Type, printable.Line(agent.Model), list(agent.Functions)})
	}
	utilities := [][]string{a.heading("UTILITY", "TOOLS")}
	access := [][]string{a.heading("UTILITY", "ACCESS")}
	restrictions := [][]string{a.heading("TOOL", "APPROVAL", "BINDS", "CONFINEMENT")}
	for _, utility := range report.Utilities {
		restrictions = append(restrictions, utility.restrictionRows()...)
		tools := list(utility.Functions)
		if utility.unlisted {
			tools = "(--connect lists them)"
		}
		utilities = append(utilities, []string{printable.Line(utility.Name), tools})
		for _, line := range utility.Access {
			access = append(access, []string{printable.Line(utility.Name), printable.Line(line)})
		}
	}
	if len(report.Agents) > 0 {
		fmt.Fprintln(a.stdout, term.Columns(agents))
	}
	fmt.Fprintln(a.stdout, term.Columns(utilities))
	fmt.Fprintln(a.stdout, term.Columns(restrictions))
	fmt.Fprintln(a.stdout, term.Columns(access))
	if len(report.Providers) > 0 {
		providers := [][]string{a.heading("PROVIDER", "ACCESS")}
		for _, name := range slices.Sorted(maps.Keys(report.Providers)) {
			providers = append(providers, []string{printable.Line(name), "sends conversations to " + printable.Line(report.Providers[name])})
		}
		fmt.Fprintln(a.stdout, term.Columns(providers))
	}
	for _, problem := range report.Problems {
		colour := term.Yellow
		if problem.Severity == workspace.SeverityError {
			colour = term.Red
		}
		fmt.Fprintln(a.stdout, a.outStyle.Paint(colour, printable.Line(describeProblem(problem))))
	}
	if len(report.Problems) == 0 {
		fmt.Fprint(a.stdout, "no problems\n")
	}
}

// restrictionRows has a row for each tool. Many that are alike share one.
func (u utilityInfo) restrictionRows() (rows [][]string) {
	confinement := printable.Line(cmp.Or(u.Confinement, "-"))
	if u.Refusal != "" && len(u.Tools) == 0 {
		return [][]string{{"all of " + printable.Line(u.Name), "refuses", "-", confinement}}
	}
	counts := map[[2]string]int{}
	for _, tool := range u.Tools {
		var binds []string
		for _, parameter := range slices.Sorted(maps.Keys(tool.Binds)) {
			binds = append(binds, parameter+"="+tool.Binds[parameter])
		}
		approval := map[troupe.Need]string{troupe.NeedApproval: "user", troupe.NeedStaff: "staff"}[tool.Approval]
		if u.Refusal != "" {
			approval = "refuses"
		}
		kind := [2]string{cmp.Or(approval, "none"), printable.Line(cmp.Or(strings.Join(binds, ", "), "-"))}
		if counts[kind]++; counts[kind] <= maxAlike {
			rows = append(rows, []string{printable.Line(tool.Name), kind[0], kind[1], confinement})
		}
	}
	for _, row := range rows {
		if kind := [2]string{row[1], row[2]}; counts[kind] > maxAlike {
			rows = append(rows, []string{fmt.Sprintf("%d more of %s", counts[kind]-maxAlike, printable.Line(u.Name)), kind[0], kind[1], confinement})
			delete(counts, kind)
		}
	}
	return rows
}

// describeProblem has the form that editors and CI systems read.
func describeProblem(p workspace.Problem) string {
	return fmt.Sprintf("%s:%d: %s: %s", p.File, p.Line, p.Severity, p.Message)
}
