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
	"errors"
	"log/slog"
	"sync"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/secret"
)

// A Store is a [troupe.Store] in a PostgreSQL database.
type Store struct {
	name     string // for errors; it has no password
	sender   string // marks this store's signals
	config   *pgxpool.Config
	pooled   bool // a pooler stands before the database
	scarce   bool // and it is in session mode
	logger   *slog.Logger
	pool     *pool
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
	s := &Store{name: nameOf(config), sender: rand.Text()[:12], config: config, logger: slog.New(slog.DiscardHandler)}
	for _, option := range options {
		option(s)
	}
	if err := s.open(ctx); err != nil {
		return nil, s.explain(err)
	}
	return s, nil
}

func (s *Store) open(ctx context.Context) (err error) {
	if err := s.findPooler(ctx); err != nil {
		return err
	}
	if s.pool, err = newPool(s.config, s.pooled, s.config.MaxConns, ""); err != nil {
		return err
	}
	signals := s.pool
	if s.scarce {
		err = s.takePlaces(ctx)
	}
	if err == nil {
		err = s.upgrade(ctx)
	}
	if err == nil {
		err = s.backfill(ctx)
	}
	if err == nil && !s.scarce {
		signals, err = newPool(s.config, s.pooled, 1, "") // to send, however busy the rest are
	}
	if err != nil {
		s.pool.close()
		return err
	}
	life, stop := context.WithCancel(context.Background())
	s.life, s.outbox = life, newOutbox(s.sender, signals)
	listening := make(chan error, 1)
	var sending, receiving sync.WaitGroup
	sending.Go(func() { s.outbox.serve(life) })
	receiving.Go(func() { s.receive(listening) })
	s.close = sync.OnceFunc(func() {
		stop()
		sending.Wait()
		signals.close()
		receiving.Wait()
		s.pool.close()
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

// call runs do on a connection.
func (s *Store) call(ctx context.Context, do use) error {
	if s.life.Err() != nil {
		return s.explain(errClosed)
	}
	return s.explain(s.pool.call(ctx, do))
}

// row scans a statement's only row, or returns missing.
func (s *Store) row(ctx context.Context, missing error, into []any, statement string, args ...any) error {
	if s.life.Err() != nil {
		return s.explain(errClosed)
	}
	err := s.explain(s.pool.row(ctx, func(row pgx.Row) error { return row.Scan(into...) }, statement, args...))
	if errors.Is(err, pgx.ErrNoRows) {
		return missing
	}
	return err
}

// change runs a statement, and returns missing if it affects no row.
func (s *Store) change(ctx context.Context, missing error, statement string, args ...any) error {
	return s.row(ctx, missing, []any{nil}, statement+` RETURNING 1`, args...)
}

// bytesAs scans a bytea into a string.
type bytesAs[T ~string] struct{ target *T }

func text[T ~string](target *T) bytesAs[T] { return bytesAs[T]{target} }

func (b bytesAs[T]) ScanBytes(value []byte) error {
	*b.target = T(value)
	return nil
}
