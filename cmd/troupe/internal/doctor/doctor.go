// Package doctor is "troupe doctor", which says whether a turn could run, and what is missing.
package doctor

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/telemetry"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
	"github.com/troupe/troupe/workspace"
	"github.com/troupe/troupe/workspace/checkup"
)

// Command returns "troupe doctor".
func Command(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:   "doctor",
		Short: "Show which model each agent would use, and what is missing",
		Long: `Show which model each agent would use and why, which keys are set, and what is missing,
with its remedy. It calls no model, and downloads and creates nothing.
It fails if a turn could not run: of any agent, or with -a of that one.`,
		Example: `  troupe doctor
  troupe doctor -w shop -a support --json`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error { return examine(cmd.Context(), a) },
	}
}

func examine(ctx context.Context, a *app.App) error {
	options := a.WorkspaceOptions()
	options.Offline = true
	ws, err := a.LoadWith(ctx, options)
	if err != nil {
		return err
	}
	defer ws.Close()
	if _, err := ws.Agent(a.AgentName); a.AgentName != "" && errors.Is(err, workspace.ErrUnknownAgent) {
		return console.Usagef("%w", err)
	}
	report := ws.Checkup(a.AgentName)
	for _, problem := range ws.Problems() {
		// A problem that stops a turn is there already, as an error.
		if !slices.ContainsFunc(report.Findings, func(f checkup.Finding) bool { return strings.HasSuffix(f.Message, problem.Error()) }) {
			report.Add(checkup.Warning, "workspace", problem.Error())
		}
	}
	if state, err := a.Database().Examine(ctx); err != nil {
		report.Add(checkup.Error, "database", err.Error())
	} else {
		report.Add(checkup.Note, "database", a.Database().String()+" "+state)
	}
	if exporters, _ := telemetry.Exporters(); len(exporters) > 0 {
		report.Add(checkup.Note, "tracing", "spans are exported by "+strings.Join(exporters, " and "))
	}
	ready := !slices.ContainsFunc(report.Findings, func(f checkup.Finding) bool { return f.Severity == checkup.Error })
	if a.JSON {
		a.Stdout.JSON(struct {
			Ready bool `json:"ready"`
			checkup.Report
		}{ready, report})
	} else {
		printReport(a.Console, report, ready)
	}
	if !ready {
		return console.ErrReported
	}
	return nil
}

func printReport(out *console.Console, report checkup.Report, ready bool) {
	agents := [][]string{out.Heading("AGENT", "MODEL", "WHY")}
	for _, agent := range report.Agents {
		agents = append(agents, []string{printable.Line(agent.Name), printable.Line(cmp.Or(agent.Model, "-")), printable.Line(agent.Why)})
	}
	keys := [][]string{out.Heading("PROVIDER", "KEY", "SETTING")}
	for _, key := range report.Keys {
		state := "not set"
		if key.Set {
			state = "set"
		}
		keys = append(keys, []string{printable.Line(key.Provider), state, printable.Line(key.Setting)})
	}
	fmt.Fprintf(out.Stdout, "%s\n%s\n", term.Columns(agents), term.Columns(keys))
	colours := map[checkup.Severity]term.Attribute{checkup.Note: term.Bold, checkup.Warning: term.Yellow, checkup.Error: term.Red}
	for _, found := range report.Findings {
		fmt.Fprintf(out.Stdout, "%s: %s\n", out.OutStyle.Paint(colours[found.Severity], string(found.Severity)), printable.Line(found.Subject+": "+found.Message))
	}
	if ready {
		out.Stdout.Text("ready")
	} else {
		out.Stdout.Text("not ready: mend the errors above")
	}
}
