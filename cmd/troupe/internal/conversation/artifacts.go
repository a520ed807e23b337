package conversation

import (
	"context"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/artifacts"
	"github.com/troupe/troupe/internal/printable"
	"github.com/troupe/troupe/workspace"
)

// cellWidth is how many columns the table gives to one field.
const cellWidth = 30

// ArtifactsCommand returns "troupe artifacts".
func ArtifactsCommand(a *app.App) *cobra.Command {
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "artifacts",
		Short: "List the forms that a guide has filled in",
		Long:  "List the forms that a guide has filled in, oldest first, with a row for each conversation.\nIf the workspace has several guides, give -a the guide's own name, not its router's.",
		Example: `  troupe artifacts -a intake
  troupe artifacts -a intake --csv > patients.csv`,
		Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			if asCSV && a.JSON {
				return console.Usagef("give --json or --csv, not both")
			}
			return listForms(cmd.Context(), a, asCSV)
		},
	}
	cmd.Flags().BoolVar(&asCSV, "csv", false, "print CSV, for a spreadsheet")
	return cmd
}

func listForms(ctx context.Context, a *app.App, asCSV bool) error {
	ws, err := a.Load(ctx)
	if err != nil {
		return err
	}
	defer ws.Close()
	guides := guidesIn(ws)
	if a.AgentName == "" && len(guides) == 1 {
		a.AgentName = guides[0]
	}
	// The forms of a guide whose file is gone, or broken, can still be listed.
	name := a.AgentName
	agent, noGuide := a.NamedAgent(ws)
	if noGuide == nil {
		if name = agent.Describe().Name; agent.Describe().Kind != "guide" {
			noGuide = console.Usagef("%s is not a guide; name one with -a%s", name, console.Choices(guides))
		}
	}
	store, err := a.Database().OpenExisting(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	rows, err := artifacts.Rows(ctx, store, troupe.Query{}, name)
	switch {
	case err != nil:
		return err
	case len(rows) == 0 && noGuide != nil:
		return noGuide
	case len(rows) == 0:
		a.Note(term.Dim, "no forms of %s in %s", name, a.Database())
	case a.JSON:
		for _, row := range rows {
			a.Stdout.JSON(row)
		}
	case asCSV:
		return artifacts.WriteCSV(a.Stdout, rows)
	default:
		fmt.Fprint(a.Stdout, term.Columns(artifacts.Table(rows, func(text string) string { return printable.Brief(text, cellWidth) })))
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
