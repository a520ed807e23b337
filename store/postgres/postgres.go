// Package postgres keeps conversations in PostgreSQL 14 or later, and shares out
// their work among any number of processes.
//
//	store, err := postgres.Open(ctx, "postgres://troupe@db.example.com/troupe")
//	if err != nil {
//		return err
//	}
//	defer store.Close()
//
// Its tables, and those of River, its job queue, are in the schema "troupe".
// Each write is one statement, and leases go by the database's clock.
//
// A store opens up to 18 connections, and 4 more during [Store.Work];
// pool_max_conns in the URL replaces 16 of them. Behind a pooler such as PgBouncer
// it leaves nothing behind in the sessions that it is lent. If that is in session
// mode, it opens only 4 connections (or pool_max_conns), and 2 more during Work.
//
// A call fails if it waits 5 seconds for a connection, or as long for its answer.
// In the second case a write may have happened all the same. A call that has its
// connection is finished even if its context ends.
package postgres

import (
	"context"
	"crypto/rand"
	"log/slog"
	"sync"

	"github.com/jackc/pgx/v5"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
)

// A Store is a [troupe.Store] in a PostgreSQL database.
type Store struct {
	db       *database
	sender   string // marks this store's signals
	logger   *slog.Logger
	outbox   *outbox
	watchers watchers
	hearers  hearers[[]byte]
	// These tell calls of Work that there are new jobs, and that work was passed on.
	jobHearers, passHearers hearers[struct{}]

	life  context.Context // ends when Close is called
	close func()
}

var _ interface {
	troupe.Store
	troupe.OwnerSizer
	troupe.PageReader
	troupe.EventFinder
	troupe.WriteChecker
	troupe.WorkSharer
	troupe.Broadcaster
} = (*Store)(nil)

// An Option changes a [Store].
type Option func(*Store)

// WithLogger sets where a store and its job queue report trouble that they
// overcome themselves. They log no password and nothing of a conversation.
// By default they are silent.
func WithLogger(logger *slog.Logger) Option {
	return func(s *Store) {
		if logger != nil {
			s.logger = logger
		}
	}
}

// Open connects to the database at a postgres:// or postgresql:// URL, and brings
// it up to this version, which many processes may do at once. It refuses one from a
// newer troupe. PGPASSWORD and the like fill in what the URL leaves out.
// ctx bounds the opening only.
func Open(ctx context.Context, url string, options ...Option) (*Store, error) {
	config, err := parseURL(url)
	if err != nil {
		return nil, err
	}
	secret.Add(config.ConnConfig.Password)
	s := &Store{db: &database{name: nameOf(config), config: config}, sender: rand.Text()[:12], logger: slog.New(slog.DiscardHandler)}
	for _, option := range options {
		option(s)
	}
	if err := s.open(ctx); err != nil {
		return nil, s.db.explain(err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) (err error) {
	if err := s.db.connect(ctx); err != nil {
		return err
	}
	signals := s.db.pool
	if !s.db.scarce {
		// Signals get a connection of their own, so that they go out however busy the others are.
		if signals, err = newPool(s.db.config, s.db.pooled, 1, ""); err != nil {
			s.db.pool.close()
			return err
		}
	}
	life, stop := context.WithCancel(context.Background())
	s.life, s.outbox = life, newOutbox(s.sender, signals)
	listening := make(chan error, 1)
	var sending, receiving sync.WaitGroup
	sending.Go(func() { s.outbox.serve(life) })
	receiving.Go(func() { s.receive(listening) })
	s.close = sync.OnceFunc(func() {
		s.db.closed.Store(true)
		stop()
		sending.Wait()
		signals.close()
		receiving.Wait()
		s.db.pool.close()
		s.watchers.signalAll() // their next read tells them
	})
	select {
	case err = <-listening:
	case <-ctx.Done():
		err = ctx.Err()
	}
	if err != nil {
		s.close()
	}
	return err
}

// Close refuses further calls, and closes the connections. Let [Store.Work] return
// first. Leases that are still held last until they lapse. It may be called more than once.
func (s *Store) Close() error {
	s.close()
	return nil
}

// probeStatements change nothing. A read-only database refuses the first. The rows of
// the last spill into a temporary file, which shows whether the events' disk has room.
const probeStatements = `DELETE FROM troupe.format WHERE false;
	SELECT set_config('temp_tablespaces', coalesce((SELECT quote_ident(spcname) FROM pg_tablespace
		WHERE oid = (SELECT reltablespace FROM pg_class WHERE oid = 'troupe.events'::regclass)), ''), true);
	SET LOCAL work_mem = '64kB';
	SELECT count(*) FROM generate_series(1, 20000)`

// Writable implements [troupe.WriteChecker]. It fails while the database is away, read-only or out of disk space.
func (s *Store) Writable(ctx context.Context) error {
	err := s.db.call(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, probeStatements)
		return err
	})
	if hasCode(err, overTempFileLimit) {
		return nil
	}
	return err
}
