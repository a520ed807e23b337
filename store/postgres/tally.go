package postgres

import (
	"context"
	"time"
)

// A day that is over is neither read nor written, even while some of its rows are left.
const (
	latestDay = `(SELECT max(day) FROM troupe.tallies)`
	readTally = `SELECT count FROM troupe.tallies WHERE day = $1 AND key_hash = $2 AND day = ` + latestDay
	addTally  = `
		WITH dropped AS (DELETE FROM troupe.tallies WHERE (day, key_hash) IN (
			SELECT day, key_hash FROM troupe.tallies WHERE day < $1 LIMIT 10000 FOR UPDATE SKIP LOCKED))
		INSERT INTO troupe.tallies SELECT $1, $2, $3 WHERE $1 >= coalesce(` + latestDay + `, $1)
		ON CONFLICT (day, key_hash) DO UPDATE SET count = tallies.count + $3 RETURNING count`
)

// Tally implements [troupe.Store].
func (s *Store) Tally(ctx context.Context, key string, day time.Time, n int64) (int64, error) {
	statement, args := readTally, []any{day.Truncate(24 * time.Hour), hashOf(key)}
	if n != 0 {
		statement, args = addTally, append(args, n)
	}
	count := n
	if err := s.db.row(ctx, nil, []any{&count}, statement, args...); err != nil {
		return 0, err
	}
	return count, nil
}
