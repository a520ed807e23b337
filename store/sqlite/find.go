package sqlite

import (
	"context"
	"encoding/json"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/internal/eventjson"
)

// These expressions define the index by_type of format 2, so they must never change. In an
// event's JSON, the type and the agent come before any nested object.
const (
	fromType   = `substr(json, instr(json, '"type":"') + 8, 64)`
	fromAgent  = `substr(json, instr(json, ',"agent":"') + 10, 64)`
	eventType  = `substr(` + fromType + `, 1, instr(` + fromType + `, '"') - 1)`
	eventAgent = `lower(substr(` + fromAgent + `, 1, instr(` + fromAgent + `, '"') - 1))`
	isIndexed  = eventType + ` NOT IN ` + eventjson.CommonTypes
)

// matchingEvents returns the end of a query for the events that a filter selects in the
// conversation with the outer query's number.
func matchingEvents(filter troupe.EventFilter) (text string, args []any) {
	kind, agent := eventjson.IndexKeys(filter)
	if kind == "" {
		return `FROM events WHERE conversation = number`, nil
	}
	text, args = `FROM events INDEXED BY by_type WHERE conversation = number AND `+isIndexed+` AND `+eventType+` = ?`, []any{kind}
	if agent != "" {
		text, args = text+` AND `+eventAgent+` = ?`, append(args, agent)
	}
	return text, args
}

// FindEvents implements [troupe.EventFinder].
func (s *Store) FindEvents(ctx context.Context, id string, filter troupe.EventFilter) (seqs []int64, err error) {
	matching, args := matchingEvents(filter)
	var list []byte
	err = s.queryOne(ctx, []any{&list}, `SELECT (SELECT json_group_array(events.seq ORDER BY events.seq) `+matching+`) FROM conversations WHERE id = ?`, append(args, id)...)
	if err == nil {
		err = json.Unmarshal(list, &seqs)
	}
	return seqs, err
}
