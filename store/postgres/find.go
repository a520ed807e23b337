package postgres

import (
	"context"
	"fmt"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/internal/eventjson"
)

// arguments collects a statement's arguments.
type arguments []any

// add returns the placeholder for a value.
func (a *arguments) add(value any) string {
	*a = append(*a, value)
	return fmt.Sprint("$", len(*a))
}

// matchingEvents returns the end of a query for the events that a filter selects in the
// conversation with the outer query's number.
func matchingEvents(filter troupe.EventFilter, args *arguments) string {
	kind, agent := eventjson.IndexKeys(filter)
	if kind == "" {
		return `FROM troupe.events AS e WHERE conversation = number`
	}
	matching := `FROM troupe.event_index AS e WHERE conversation = number AND e.type = ` + args.add(kind)
	if agent != "" {
		matching += ` AND e.agent = ` + args.add(agent)
	}
	return matching
}

// FindEvents implements [troupe.EventFinder].
func (s *Store) FindEvents(ctx context.Context, id string, filter troupe.EventFilter) (seqs []int64, err error) {
	args := arguments{[]byte(id)}
	statement := `SELECT ARRAY(SELECT e.seq ` + matchingEvents(filter, &args) + ` ORDER BY e.seq) FROM troupe.conversations WHERE id = $1`
	err = s.db.row(ctx, troupe.ErrNotFound, []any{&seqs}, statement, args...)
	return seqs, err
}
