package postgres

import (
	"context"
	"errors"
	"sync/atomic"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// A database runs a store's statements, and explains their errors.
type database struct {
	name   string // for errors; it has no password
	config *pgxpool.Config
	pooled bool // a pooler stands before the database
	scarce bool // the pooler is in session mode, so each connection takes one of its few places
	pool   *pool
	closed atomic.Bool
}

// connect opens the pool, and brings the database up to this version.
func (d *database) connect(ctx context.Context) (err error) {
	if err := d.findPooler(ctx); err != nil {
		return err
	}
	if d.pool, err = newPool(d.config, d.pooled, d.config.MaxConns, ""); err != nil {
		return err
	}
	if d.scarce {
		err = d.takePlaces(ctx)
	}
	if err == nil {
		err = d.upgrade(ctx)
	}
	if err == nil {
		err = d.backfill(ctx)
	}
	if err != nil {
		d.pool.close()
	}
	return err
}

func (d *database) newJobPool() (*pool, error) {
	if d.scarce {
		return newPool(d.config, d.pooled, scarceJobConnections, jobSetup)
	}
	return newPool(d.config, d.pooled, jobConnections, jobSetup)
}

// call runs do on a connection.
func (d *database) call(ctx context.Context, do use) error {
	if d.closed.Load() {
		return d.explain(errClosed)
	}
	return d.explain(d.pool.call(ctx, do))
}

// row scans a statement's only row, or returns missing.
func (d *database) row(ctx context.Context, missing error, into []any, statement string, args ...any) error {
	if d.closed.Load() {
		return d.explain(errClosed)
	}
	err := d.explain(d.pool.row(ctx, func(row pgx.Row) error { return row.Scan(into...) }, statement, args...))
	if errors.Is(err, pgx.ErrNoRows) {
		return missing
	}
	return err
}

// change runs a statement, and returns missing if it affects no row.
func (d *database) change(ctx context.Context, missing error, statement string, args ...any) error {
	return d.row(ctx, missing, []any{nil}, statement+` RETURNING 1`, args...)
}

// bytesAs scans a bytea into a string.
type bytesAs[T ~string] struct{ target *T }

func text[T ~string](target *T) bytesAs[T] { return bytesAs[T]{target} }

func (b bytesAs[T]) ScanBytes(value []byte) error {
	*b.target = T(value)
	return nil
}
