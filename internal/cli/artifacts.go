package cli

import (
	"context"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/term"
)

// cellWidth is how many columns the table gives to one field.
const cellWidth = 30

// An artifactRow is the latest state of one form.
type artifactRow struct {
	Conversation string          `json:"conversation"`
	Agent        string          `json:"agent"`
	Updated      time.Time       `json:"updated"`
	Ended        bool            `json:"ended"`
	Artifact     json.RawMessage `json:"artifact"`
	// Missing names the required fields that are unanswered.
	Missing []string `json:"missing,omitempty"`
	fields  []string
}

func (a *app) artifactsCommand() *cobra.Command {
	var asCSV bool
	cmd := &cobra.Command{
		Use:   "artifacts",
		Short: "List the forms that a guide has filled in",
		Long:  "List the forms that a guide has filled in, oldest first, with a row for each conversation.\nFor a guide inside a router or a group, give -a the guide's own name.",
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
	// The forms of a guide whose file is gone, or broken, are still there to be had.
	name := a.agentName
	agent, unknown := a.namedAgent(ws)
	if unknown == nil {
		if name = agent.Describe().Name; !agent.Describe().SpeaksFirst {
			unknown = usagef("%s is not a guide; name one with -a", name)
		}
	}
	store, err := a.existingDatabase(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	rows, err := artifactRows(ctx, store, name)
	switch {
	case err != nil:
		return err
	case len(rows) == 0 && unknown != nil:
		return unknown
	case len(rows) == 0:
		a.note(term.Dim, "no forms of %s in %s", name, a.databasePath())
	case a.json:
		for _, row := range rows {
			a.stdout.json(row)
		}
	case asCSV:
		return csv.NewWriter(a.stdout).WriteAll(artifactTable(rows, spreadsheetText))
	default:
		fmt.Fprint(a.stdout, term.Columns(artifactTable(rows, func(text string) string { return term.Brief(text, cellWidth) })))
	}
	return nil
}

// artifactRows has two rows for a conversation only if the guide began a second form in it.
func artifactRows(ctx context.Context, store troupe.Store, agent string) ([]artifactRow, error) {
	conversations, err := store.List(ctx, troupe.Query{})
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(conversations, func(a, b troupe.Conversation) int { return a.Created.Compare(b.Created) })
	var rows []artifactRow
	for _, conversation := range conversations {
		log, err := store.Read(ctx, conversation.ID, 0, 0)
		if err != nil {
			return nil, fmt.Errorf("conversation %q: %w", conversation.ID, err)
		}
		rowAt := map[string]int{} // by path
		for _, event := range log {
			p, ok := guide.ProgressOf(event)
			if !ok || !strings.EqualFold(event.Agent, agent) {
				continue
			}
			if _, begun := rowAt[event.Path]; !begun || p.Turns == 1 {
				rowAt[event.Path], rows = len(rows), append(rows, artifactRow{})
			}
			rows[rowAt[event.Path]] = artifactRow{conversation.ID, event.Agent, event.Time, p.Ended, p.Artifact, p.Missing, p.Fields}
		}
	}
	return rows, nil
}

// artifactTable has a column for each field that the form has, or ever had.
func artifactTable(rows []artifactRow, cell func(text string) string) [][]string {
	var fields []string
	for _, row := range slices.Backward(rows) {
		for _, field := range row.fields {
			if !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		}
	}
	own := []string{"conversation", "updated", "ended"}
	table := [][]string{own}
	for _, field := range fields {
		if slices.Contains(own, strings.ToLower(field)) { // a reader that goes by name would lose one column
			field = "artifact." + field
		}
		table[0] = append(table[0], cell(field))
	}
	for _, row := range rows {
		line := []string{cell(row.Conversation), row.Updated.Format(time.RFC3339), strconv.FormatBool(row.Ended)}
		artifact, _ := jsonx.Parse(row.Artifact) // the store holds only JSON
		for _, field := range fields {
			switch value := artifact.Get(field); value.Kind {
			case jsonx.String:
				line = append(line, cell(value.Text))
			case jsonx.Array, jsonx.Object:
				line = append(line, cell(value.String()))
			default: // a negative number is no formula
				line = append(line, value.Text)
			}
		}
		table = append(table, line)
	}
	return table
}

// spreadsheetText puts an apostrophe before text that a spreadsheet would run as a formula.
func spreadsheetText(text string) string {
	start := strings.TrimLeftFunc(text, func(r rune) bool { return unicode.IsSpace(r) || unicode.In(r, unicode.Cc, unicode.Cf) })
	if strings.IndexAny(start, "=+-@＝＋－＠") == 0 || strings.IndexAny(text, "\t\r") == 0 {
		return "'" + text
	}
	return text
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
