package postgres

import (
	"cmp"
	"context"
	"errors"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
	"github.com/jackc/pgx/v5/pgxpool"
)

const (
	callTimeout = 5 * time.Second
	// closeGrace is how long connections have to finish before they are cut.
	closeGrace = time.Second
	// application is the name by which the stores know each other's sessions.
	application = "troupe"
	oldestMajor = 14
)

// A pool is a set of connections that never waits long for the database, even to close.
type pool struct {
	*pgxpool.Pool
	cut               context.CancelFunc
	pooled            bool // a pooler lends the sessions
	setup, setLocally string
}

// A use is what a call does with its connection.
type use = func(context.Context, *pgx.Conn) error

// newPool connects only when asked. setup has SET statements, which hold in each call.
func newPool(config *pgxpool.Config, pooled bool, size int32, setup string) (*pool, error) {
	config = config.Copy()
	config.MaxConns, config.MinConns, config.MinIdleConns = size, 0, 0
	config.PingTimeout = time.Second
	config.MaxConnLifetimeJitter = config.MaxConnLifetime / 4
	config.ConnConfig.ConnectTimeout = cmp.Or(config.ConnConfig.ConnectTimeout, callTimeout)
	// In both modes values travel apart from the statement's text, which monitors can read.
	config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheStatement
	if pooled {
		config.ConnConfig.DefaultQueryExecMode = pgx.QueryExecModeCacheDescribe // prepares nothing
		config.MaxConnIdleTime = config.MaxConnLifetime                         // so as to keep its places
	}
	config.AfterConnect = func(ctx context.Context, conn *pgx.Conn) error {
		version, _, _ := strings.Cut(conn.PgConn().ParameterStatus("server_version"), ".")
		if major, err := strconv.Atoi(version); err == nil && major < oldestMajor {
			return errors.New("this is PostgreSQL " + version + "; upgrade it to " + strconv.Itoa(oldestMajor) + " or later")
		}
		if pooled {
			return nil
		}
		return ownSession(ctx, conn, setup)
	}
	life, cut := context.WithCancel(context.Background())
	config.ConnConfig.DialFunc = dialWithin(life, config.ConnConfig.DialFunc)
	connections, err := pgxpool.NewWithConfig(life, config)
	if err != nil {
		cut()
		return nil, err
	}
	return &pool{connections, cut, pooled, setup, setLocally(setup)}, nil
}

// dialWithin makes connections that are closed when life ends.
func dialWithin(life context.Context, dial pgconn.DialFunc) pgconn.DialFunc {
	return func(ctx context.Context, network, address string) (net.Conn, error) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		defer context.AfterFunc(life, cancel)()
		conn, err := dial(ctx, network, address)
		if err != nil {
			return nil, err
		}
		return mortalConn{conn, context.AfterFunc(life, func() { conn.Close() })}, nil
	}
}

type mortalConn struct {
	net.Conn
	forget func() bool
}

func (c mortalConn) Close() error {
	c.forget()
	return c.Conn.Close()
}

func (p *pool) close() {
	defer p.cut()
	defer time.AfterFunc(closeGrace, p.cut).Stop()
	p.Close()
}

// call runs do on a connection that has the store's settings.
func (p *pool) call(ctx context.Context, do use) error {
	if !p.pooled {
		return p.bare(ctx, do)
	}
	return p.bare(ctx, func(ctx context.Context, conn *pgx.Conn) error { return inTransaction(ctx, conn, p.setup, do) })
}

// bare is call for statements that need no settings.
func (p *pool) bare(ctx context.Context, do use) error {
	conn, err := p.acquire(ctx)
	if err != nil {
		return err
	}
	defer conn.Release()
	return timed(ctx, conn.Conn(), do)
}

// timed does not heed the end of ctx. Interrupting a statement would cost the
// connection, and leave a write's outcome unknown.
func timed(ctx context.Context, conn *pgx.Conn, do use) error {
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), callTimeout)
	defer cancel()
	return inTime(do(ctx, conn))
}

func (p *pool) acquire(ctx context.Context) (*pgxpool.Conn, error) {
	waiting, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	conn, err := p.Acquire(waiting)
	if err != nil {
		return nil, cmp.Or(ctx.Err(), inTime(err))
	}
	return conn, nil
}

// row is call for one statement, of which it reads the first row.
func (p *pool) row(ctx context.Context, read func(pgx.Row) error, statement string, args ...any) error {
	return p.bare(ctx, func(ctx context.Context, conn *pgx.Conn) error {
		if p.pooled {
			return inOneTrip(ctx, conn, p.setLocally, read, statement, args)
		}
		return read(conn.QueryRow(ctx, statement, args...))
	})
}

func (p *pool) exec(ctx context.Context, statement string, args ...any) error {
	err := p.row(ctx, func(row pgx.Row) error { return row.Scan() }, statement, args...)
	if errors.Is(err, pgx.ErrNoRows) {
		return nil
	}
	return err
}

// rest waits for d, and reports whether ctx is still alive.
func rest(ctx context.Context, d time.Duration) bool {
	select {
	case <-time.After(d):
	case <-ctx.Done():
	}
	return ctx.Err() == nil
}
