package postgres

import (
	"context"
	"errors"

	"github.com/jackc/pgx/v5"
)

// OwnerSize returns the sum of the sizes of an owner's conversations.
func (s *Store) OwnerSize(ctx context.Context, owner string) (int64, error) {
	var size int64
	err := s.row(ctx, nil, []any{&size}, `SELECT coalesce(sum(size), 0) FROM troupe.conversations WHERE `+byOwner+` AND owner = $1`, []byte(owner))
	return size, err
}

// probeStatements change nothing. A read-only database refuses the first. The rows of
// the last spill into a temporary file, which shows whether the events' disk has room.
const probeStatements = `DELETE FROM troupe.format WHERE false;
	SELECT set_config('temp_tablespaces', coalesce((SELECT quote_ident(spcname) FROM pg_tablespace
		WHERE oid = (SELECT reltablespace FROM pg_class WHERE oid = 'troupe.events'::regclass)), ''), true);
	SET LOCAL work_mem = '64kB';
	SELECT count(*) FROM generate_series(1, 20000)`

// Writable returns an error while the database is away, read-only or out of disk space.
func (s *Store) Writable(ctx context.Context) error {
	err := s.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, probeStatements)
		return err
	})
	if hasCode(err, overTempFileLimit) {
		return nil
	}
	return err
}

// measureSome locks its rows first, so that its sums miss no write.
const measureSome = `DO $$ DECLARE top bigint := (SELECT unmeasured FROM troupe.format FOR UPDATE); BEGIN
	PERFORM FROM troupe.conversations WHERE number <= top AND number > top - 100 FOR NO KEY UPDATE;
	UPDATE troupe.conversations SET size =
		(SELECT coalesce(sum(octet_length(json)), 0) FROM troupe.events WHERE conversation = number) +
		(SELECT coalesce(sum(octet_length(data)), 0) FROM troupe.blobs WHERE conversation = number)
	WHERE number <= top AND number > top - 100;
	UPDATE troupe.format SET unmeasured = (SELECT coalesce(max(number), 0) FROM troupe.conversations WHERE number <= top - 100);
END $$`

// measure gives the conversations of format 1 their sizes. It takes a few at a time,
// where a migration would hold up every running process until it had read all events.
func (s *Store) measure(ctx context.Context) error {
	for {
		err := s.pool.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
			err := conn.QueryRow(ctx, `SELECT FROM troupe.format WHERE unmeasured > 0`).Scan()
			if err == nil {
				_, err = conn.Exec(ctx, measureSome)
			}
			return err
		})
		if errors.Is(err, pgx.ErrNoRows) {
			return nil
		} else if err != nil {
			return err
		}
	}
}
