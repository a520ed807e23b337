package postgres

import (
	"context"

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
