// Package artifacts lists the forms that a guide has filled in. It reads them from the
// stored events, so that a program can list forms without linking package guide.
//
//	rows, err := artifacts.Rows(ctx, store, troupe.Query{}, "intake")
//	...
//	err = artifacts.WriteCSV(os.Stdout, rows)
package artifacts

import (
	"cmp"
	"context"
	"encoding/csv"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
)

// EventType is the type of the event that a guide stores once a turn.
const EventType troupe.EventType = "guide"

const pageSize = 500

// progress has the fields of guide.Progress that a listing needs.
type progress struct {
	Artifact json.RawMessage `json:"artifact"`
	Ended    bool            `json:"ended"`
	Fields   []string        `json:"fields"`
	Missing  []string        `json:"missing"`
	Turns    int             `json:"turns"`
}

// A Row is the latest state of one form.
type Row struct {
	Conversation string          `json:"conversation"`
	Agent        string          `json:"agent"`
	Updated      time.Time       `json:"updated"`
	Ended        bool            `json:"ended"`
	Artifact     json.RawMessage `json:"artifact"`
	// Missing names the required fields that are unanswered.
	Missing []string `json:"missing,omitempty"`
	fields  []string
}

// Rows returns an agent's forms in all the conversations that query selects, oldest
// first. Its Limit is only the size of a page. A conversation has two rows only if the
// guide began a second form in it.
func Rows(ctx context.Context, store troupe.Store, query troupe.Query, agent string) ([]Row, error) {
	query.Event = troupe.EventFilter{Type: EventType, Agent: agent}
	conversations, err := list(ctx, store, query)
	if err != nil {
		return nil, err
	}
	slices.SortStableFunc(conversations, func(a, b troupe.Conversation) int { return a.Created.Compare(b.Created) })
	var rows []Row
	for _, conversation := range conversations {
		log, err := readEvents(ctx, store, conversation.ID, query.Event)
		if errors.Is(err, troupe.ErrNotFound) { // deleted since it was listed
			continue
		}
		if err != nil {
			return nil, fmt.Errorf("conversation %q: %w", conversation.ID, err)
		}
		rowAt := map[string]int{} // by path
		for _, event := range log {
			p, ok := progressOf(&event, query.Event)
			if !ok {
				continue
			}
			if _, begun := rowAt[event.Path]; !begun || p.Turns == 1 {
				rowAt[event.Path], rows = len(rows), append(rows, Row{})
			}
			rows[rowAt[event.Path]] = Row{conversation.ID, event.Agent, event.Time, p.Ended, p.Artifact, p.Missing, p.Fields}
		}
	}
	return rows, nil
}

func progressOf(event *troupe.Event, filter troupe.EventFilter) (p progress, ok bool) {
	ok = filter.Selects(event) && json.Unmarshal(event.Data, &p) == nil
	return p, ok
}

// readEvents returns enough of a log to hold the latest state of each of a guide's forms.
func readEvents(ctx context.Context, store troupe.Store, id string, filter troupe.EventFilter) ([]troupe.Event, error) {
	finder := troupe.ExtrasOf(store).EventFinder
	if finder == nil {
		return store.Read(ctx, id, 0, 0)
	}
	seqs, err := finder.FindEvents(ctx, id, filter)
	if err != nil {
		return nil, err
	}
	var events []troupe.Event
	for _, seq := range slices.Backward(seqs) {
		page, err := store.Read(ctx, id, seq-1, 1)
		if err != nil || len(page) == 0 {
			return nil, err
		}
		events = append(events, page[0])
		// A form has an event for each of its turns, so then all of the events are about this form.
		if p, ok := progressOf(&page[0], filter); ok && p.Turns == len(seqs) {
			break
		}
	}
	slices.Reverse(events)
	return events, nil
}

// list reads every page. A conversation that is updated meanwhile moves to the front,
// past the reader, so the front is read again, down to where it first began.
func list(ctx context.Context, store troupe.Store, query troupe.Query) ([]troupe.Conversation, error) {
	query.Limit = cmp.Or(max(query.Limit, 0), pageSize)
	var all []troupe.Conversation
	seen := map[string]bool{}
	readDownTo := func(query troupe.Query, oldest time.Time) error {
		for {
			page, err := store.List(ctx, query)
			for _, c := range page {
				if !seen[c.ID] {
					seen[c.ID], all = true, append(all, c)
				}
			}
			if err != nil || len(page) < query.Limit || page[len(page)-1].Updated.Before(oldest) {
				return err
			}
			query.After = &page[len(page)-1]
		}
	}
	err := readDownTo(query, time.Time{})
	if err == nil && len(all) >= query.Limit {
		err = readDownTo(query, all[0].Updated)
	}
	return all, err
}

// Fields names each field that the form has, and then those that it once had.
func Fields(rows []Row) []string {
	fields := []string{}
	for _, row := range slices.Backward(rows) {
		for _, field := range row.fields {
			if !slices.Contains(fields, field) {
				fields = append(fields, field)
			}
		}
	}
	return fields
}

// WriteCSV writes the [Table], with no text that a spreadsheet would run as a formula.
func WriteCSV(w io.Writer, rows []Row) error {
	return csv.NewWriter(w).WriteAll(Table(rows, spreadsheetText))
}

// Table has a header, a column for each of the [Fields], and a last one that names the
// required fields that are missing. Each text passes through cell.
func Table(rows []Row, cell func(text string) string) [][]string {
	fields := Fields(rows)
	own := []string{"conversation", "updated", "ended", "missing"}
	header := slices.Clone(own[:3])
	for _, field := range fields {
		if slices.Contains(own, strings.ToLower(field)) { // a reader that goes by name would lose one column
			field = "artifact." + field
		}
		header = append(header, cell(field))
	}
	table := [][]string{append(header, own[3])}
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
		table = append(table, append(line, cell(strings.Join(row.Missing, ", "))))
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
