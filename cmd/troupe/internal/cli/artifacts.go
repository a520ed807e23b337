package cli

import (
	"context"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/artifacts"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/printable"
	"github.com/troupe/troupe/workspace"
)

// cellWidth is how many columns the table gives to one field.
const cellWidth = 30

func (a *app) artifactsCommand() *cobra.Command {
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "artifacts",
		Short: "List the forms that a guide has filled in",
		Long:  "List the forms that a guide has filled in, oldest first, with a row for each conversation.\nIf the workspace has several guides, give -a the guide's own name, not its router's.",
		Example: `  troupe artifacts -a intake
  troupe artifacts -a intake --csv > patients.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asCSV && a.json {
				return usagef("give --json or --csv, not both")
			}
			return a.artifacts(cmd.Context(), asCSV)
		},
	}
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV, for a spreadsheet")
	return cmd
}

func (a *app) artifacts(ctx context.Context, asCSV bool) error {
	ws, err := a.load(ctx)
	if err != nil {
		return err
	}
	defer ws.Close()
	guides := guidesIn(ws)
	if a.agentName == "" && len(guides) == 1 {
		a.agentName = guides[0]
	}
	// The forms of a guide whose file is gone, or broken, are still there to be had.
	name := a.agentName
	agent, unknown := a.namedAgent(ws)
	if unknown == nil {
		if name = agent.Describe().Name; !agent.Describe().SpeaksFirst {
			unknown = usagef("%s is not a guide; name one with -a%s", name, choices(guides))
		}
	}
	store, err := a.existingDatabase(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	rows, err := artifacts.Rows(ctx, store, troupe.Query{}, name)
	switch {
	case err != nil:
		return err
	case len(rows) == 0 && unknown != nil:
		return unknown
	case len(rows) == 0:
		a.note(term.Dim, "no forms of %s in %s", name, a.databaseName())
	case a.json:
		for _, row := range rows {
			a.stdout.json(row)
		}
	case asCSV:
		return artifacts.WriteCSV(a.stdout, rows)
	default:
		fmt.Fprint(a.stdout, term.Columns(artifacts.Table(rows, func(text string) string { return printable.Brief(text, cellWidth) })))
	}
	return nil
}

func guidesIn(ws *workspace.Workspace) []string {
	var names []string
	for _, agent := range ws.Agents() {
		if agent.Type == "guide" {
			names = append(names, agent.Name)
		}
	}
	return names
}

// describeProgress is a guide's line under its message.
func describeProgress(p guide.Progress) string {
	artifact, _ := jsonx.Parse(p.Artifact)
	var left, missing string
	switch {
	case p.Ended:
		left, p.Topic = "finished", ""
		if len(p.Missing) > 0 {
			missing = "missing: " + strings.Join(p.Missing, ", ")
		}
	case p.Remaining != nil && *p.Remaining == 1:
		left = "1 turn left"
	case p.Remaining != nil:
		left = fmt.Sprintf("%d turns left", *p.Remaining)
	}
	return joinFilled(" · ", left, p.Topic, fmt.Sprintf("%d of %d fields filled", len(artifact.Members), len(p.Fields)), missing)
}
