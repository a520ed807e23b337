// Package sqlite keeps conversations in one SQLite file, without cgo.
//
//	store, err := sqlite.Open(ctx, ".troupe/troupe.db")
//	if err != nil {
//		return err
//	}
//	defer store.Close()
//
// A write is on disk when it returns, and concurrent writes share one sync.
// A write that returns its context's error has changed nothing.
//
// Any number of processes on one machine may use the file at once; a write waits
// for its turn for up to 30 seconds. The file must be on a local disk, and
// containers must share its whole folder. While it is in use, the folder also
// holds FILE-wal and FILE-shm, which are part of the database, and an empty
// FILE-lock-* for each process that has claimed a conversation. So back it up
// with SQLite's VACUUM INTO, not by copying the file. FILE-reserve holds no data,
// only the space that it takes to delete when the disk is full.
package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/store/internal/logcache"
)

const maxReaders = 4

// A Store is a [troupe.Store] in a SQLite file.
type Store struct {
	name     string // the path as the caller gave it, for errors
	pool     *sql.DB
	reader   *statements
	writer   *writer
	watchers *watchers
	presence *presence
	logs     logcache.Cache

	life  context.Context // ends when Close is called
	stop  context.CancelFunc
	close func() error
}

var _ interface {
	troupe.Store
	troupe.OwnerSizer
	troupe.PageReader
	troupe.EventFinder
	troupe.WriteChecker
	troupe.Compactor
} = (*Store)(nil)

// Open opens the database at path, and brings it up to this version. If there is
// none, it makes one and its folder, private to the user. A file that is damaged,
// another program's or from a newer troupe is refused and left as it is; in one
// over 2 MiB, damage may show only when a call meets it. ctx bounds the opening only.
func Open(ctx context.Context, path string) (*Store, error) {
	if path == "" {
		return nil, errors.New("the database's path is empty; name a file, such as troupe.db")
	}
	s := &Store{name: path}
	if err := s.open(ctx); err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	file, err := prepareFile(s.name)
	if err != nil {
		return err
	}
	protect.Store(file)
	if s.writer, err = inspectAndOpen(ctx, file); lacksRoom(err) {
		reserve{file}.shrinkTo(forDeleting / 2) // even reading takes a little room
		s.writer, err = inspectAndOpen(ctx, file)
	}
	if err != nil {
		return err
	}
	if s.pool, err = openPool(file, readerOptions); err != nil {
		return errors.Join(err, s.writer.close())
	}
	s.pool.SetMaxOpenConns(maxReaders)
	s.pool.SetMaxIdleConns(maxReaders)
	s.reader = &statements{on: s.pool}
	s.presence = newPresence(file)
	s.life, s.stop = context.WithCancel(context.Background())
	s.watchers = &watchers{store: s, byID: map[string]*watched{}}

	var writing sync.WaitGroup
	writing.Go(func() { s.writer.serve(s.life, s.watchers.signal) })
	s.close = sync.OnceValue(func() error {
		s.stop()
		writing.Wait()
		s.watchers.wait()
		s.reader.close()
		s.logs.Close()
		return s.explain(errors.Join(s.pool.Close(), s.writer.close(), s.presence.withdraw()))
	})
	return nil
}

func inspectAndOpen(ctx context.Context, file string) (*writer, error) {
	version, err := inspect(ctx, file)
	if err != nil {
		return nil, err
	}
	return openWriter(ctx, file, version)
}

// Close finishes the writes that have begun, refuses all others, and frees the
// store's leases. It may be called more than once.
func (s *Store) Close() error { return s.close() }

// query calls scan for each row. The rows of one query are one snapshot.
func (s *Store) query(ctx context.Context, scan func(*sql.Rows) error, text string, args ...any) error {
	err := s.reader.each(ctx, scan, text, args...)
	switch {
	case err == nil:
		return nil
	case s.life.Err() != nil:
		err = errClosed
	case ctx.Err() != nil:
		err = ctx.Err()
	}
	return s.explain(err)
}

// queryOne scans the only row, or returns [troupe.ErrNotFound].
func (s *Store) queryOne(ctx context.Context, into []any, text string, args ...any) error {
	missing := troupe.ErrNotFound
	err := s.query(ctx, func(rows *sql.Rows) error {
		missing = nil
		return rows.Scan(into...)
	}, text, args...)
	if err != nil {
		return err
	}
	return missing
}
