package postgres

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/store/internal/eventjson"
)

// credentialHeadStart is how long only the process that accepted an input with a
// credential, and so alone has it, may take that input up.
const credentialHeadStart = 10 * time.Second

// These add the events in $2. Updating the conversation first puts its writers in a row.
const (
	countEvents = `seq = seq + cardinality($2::bytea[]),
		updated = CASE WHEN cardinality($2) > 0 THEN greatest(updated, clock_timestamp()) ELSE updated END`
	insertEvents = `INSERT INTO troupe.events
		SELECT number, seq - cardinality($2) + place, json FROM head, unnest($2) WITH ORDINALITY AS added (json, place)`
)

// $3 is the key's hash, $4 the place of the last input that wakes, and $5 its job's delay.
const submitStatement = `
	WITH head AS (
		UPDATE troupe.conversations SET ` + countEvents + `,
			status   = CASE WHEN $4::bigint > 0 THEN 'running' ELSE status END,
			wake_seq = CASE WHEN $4 > 0 THEN seq + $4 ELSE wake_seq END,
			due      = CASE WHEN $4 > 0 THEN now() + $5::interval ELSE due END,
			passed   = passed AND $4 = 0
		WHERE id = $1 AND NOT EXISTS (SELECT FROM troupe.keys WHERE conversation = number AND key_hash = $3)
		RETURNING number, seq, due),
	added AS (` + insertEvents + `),
	used AS (INSERT INTO troupe.keys SELECT number, $3, seq FROM head WHERE $3 IS NOT NULL),
	queued AS (` + insertJobs + ` FROM head WHERE $4 > 0)
	SELECT seq FROM head`

// Submit implements [troupe.Store]. With inputs that wake it stores a job for
// [Store.Work]. If one has a credential the job waits for 10 seconds, since only
// the caller can run the turn with it.
func (s *Store) Submit(ctx context.Context, id, key string, events ...troupe.Event) (int64, error) {
	texts, err := eventjson.Encode(events)
	if err != nil {
		return 0, err
	}
	var lastWaking int
	var delay time.Duration
	for i := range events {
		if events[i].Wakes() {
			if lastWaking = i + 1; events[i].Credential {
				delay = credentialHeadStart
			}
		}
	}
	var keyHash []byte
	if key != "" {
		keyHash = hashOf(key)
	}
	var seq int64
	err = s.db.row(ctx, troupe.ErrNotFound, []any{&seq}, submitStatement, []byte(id), texts, keyHash, lastWaking, delay)
	switch {
	case key != "" && (errors.Is(err, troupe.ErrNotFound) || hasCode(err, uniqueViolation)):
		return s.firstUse(ctx, id, keyHash)
	case err != nil:
		return 0, err
	case lastWaking > 0 && delay == 0:
		s.outbox.announceJobs()
	}
	s.changed(id)
	return seq, nil
}

func (s *Store) firstUse(ctx context.Context, id string, keyHash []byte) (int64, error) {
	var seq int64
	err := s.db.row(ctx, troupe.ErrNotFound, []any{&seq},
		`SELECT keys.seq FROM troupe.conversations JOIN troupe.keys ON conversation = number WHERE id = $1 AND key_hash = $2`, []byte(id), keyHash)
	if err != nil {
		return 0, err
	}
	return seq, troupe.ErrDuplicate
}

// hashOf makes a key of any length fit in an index.
func hashOf(key string) []byte {
	sum := sha256.Sum256([]byte(key))
	return sum[:]
}

// Append implements [troupe.Store].
func (s *Store) Append(ctx context.Context, lease troupe.Lease, events ...troupe.Event) (int64, error) {
	texts, err := eventjson.Encode(events)
	if err != nil {
		return 0, err
	}
	var seq int64
	err = s.db.row(ctx, troupe.ErrLeaseLost, []any{&seq}, `
		WITH head AS (UPDATE troupe.conversations SET `+countEvents+` WHERE `+leaseHolds+` RETURNING number, seq),
		added AS (`+insertEvents+`)
		SELECT seq FROM head`, leaseArgs(lease, texts)...)
	if err != nil {
		return 0, err
	}
	s.changed(lease.ID)
	return seq, nil
}

// Read implements [troupe.Store].
func (s *Store) Read(ctx context.Context, id string, after int64, limit int) ([]troupe.Event, error) {
	return s.ReadPage(ctx, id, after, limit, 0)
}

// These give the number of events that a read wants, after the seq $2. The length of
// a large event is known without loading it.
const (
	withinLimit = `least(seq - $2, $3::bigint)`
	withinBytes = `least(seq - $2, $3::bigint, (
		SELECT place - $2 FROM (
			SELECT events.seq AS place, sum(octet_length(json)) OVER (ORDER BY events.seq ROWS UNBOUNDED PRECEDING) AS bytes
			FROM troupe.events WHERE conversation = number AND events.seq > $2 ORDER BY events.seq LIMIT $3) AS sums
		WHERE bytes >= $4 ORDER BY place LIMIT 1))`
)

func readStatement(id string, after int64, limit, maxBytes int) (statement string, args []any) {
	within, args := withinLimit, []any{[]byte(id), after, sqlLimit(limit)}
	if maxBytes > 0 {
		within, args = withinBytes, append(args, maxBytes)
	}
	return `SELECT wanted, ARRAY(SELECT json FROM troupe.events
			WHERE conversation = number AND events.seq > $2 AND events.seq <= $2 + wanted ORDER BY events.seq)
		FROM troupe.conversations, ` + within + ` AS wanted WHERE id = $1`, args
}

// ReadPage implements [troupe.PageReader].
func (s *Store) ReadPage(ctx context.Context, id string, after int64, limit, maxBytes int) ([]troupe.Event, error) {
	after = max(after, 0)
	var wanted int64
	var texts [][]byte
	statement, args := readStatement(id, after, limit, maxBytes)
	err := s.db.row(ctx, troupe.ErrNotFound, []any{&wanted, &texts}, statement, args...)
	if err != nil {
		return nil, err
	}
	if int64(len(texts)) < wanted {
		return nil, s.db.explain(fmt.Errorf("conversation %q lacks events: %w", id, errDamaged))
	}
	events, err := eventjson.Decode(id, after, texts)
	if err != nil {
		return nil, s.db.explain(fmt.Errorf("%w: %w", err, errDamaged))
	}
	return events, nil
}
