package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgxpool"
)

// The timeouts free what a paused or vanished process holds. Every statement has
// an index, and a plan that was made while its table was small must use it too.
// Unless pg_temp is named, another client's temporary tables come first.
// None is sent at login, since PgBouncer would pass it on to the session's next client.
const settings = `
	SET search_path = ` + schema + `, pg_temp;
	SET application_name = '` + application + `';
	SET statement_timeout = '4500ms';
	SET idle_in_transaction_session_timeout = '3s';
	SET enable_seqscan = off;
	SET jit = off;`

// sessionSettings are for a session that no other client will ever have.
const sessionSettings = settings + `
	SET default_transaction_isolation = 'read committed';
	SET tcp_user_timeout = '15s';
	SET tcp_keepalives_idle = '15s';`

// localSettings must come first in a transaction, and end with it.
func localSettings(setup string) string {
	return `SET TRANSACTION ISOLATION LEVEL READ COMMITTED;` + strings.ReplaceAll(settings+setup, "SET ", "SET LOCAL ")
}

func begin(setup string) string { return `BEGIN;` + localSettings(setup) }

// inTransaction is how a call leaves nothing behind in a session that a pooler lends it.
func inTransaction(ctx context.Context, conn *pgx.Conn, setup string, do func(context.Context, *pgx.Conn) error) error {
	if _, err := conn.Exec(ctx, begin(setup)); err != nil {
		return err
	}
	err := do(ctx, conn)
	_, lost := conn.Exec(ctx, `COMMIT`) // which rolls back if a statement has failed
	return cmp.Or(err, lost)
}

// setLocally is localSettings as one statement, which a batch can hold.
func setLocally(setup string) string {
	var calls []string
	for _, set := range setStatement.FindAllStringSubmatch(settings+setup, -1) {
		calls = append(calls, fmt.Sprintf(`set_config('%s', '%s', true)`, set[1], set[2]))
	}
	return `SELECT ` + strings.Join(calls, ", ")
}

var setStatement = regexp.MustCompile(`SET (\w+) = '?([^';]+)'?;`)

// inOneTrip is inTransaction for one statement, and holds no lock while it waits for the
// network. The statement must name its tables' schema, since it is parsed before the rest runs.
func inOneTrip(ctx context.Context, conn *pgx.Conn, set string, read func(pgx.Row) error, statement string, args []any) (err error) {
	var batch pgx.Batch
	batch.Queue(`BEGIN ISOLATION LEVEL READ COMMITTED`)
	batch.Queue(set)
	batch.Queue(statement, args...).QueryRow(func(row pgx.Row) error {
		err = read(row)
		return nil
	})
	batch.Queue(`COMMIT`)
	lost := conn.SendBatch(ctx, &batch).Close()
	if conn.PgConn().TxStatus() != 'I' {
		_, _ = conn.Exec(ctx, `ROLLBACK`)
	}
	return cmp.Or(lost, err)
}

// Behind a pooler in session mode, each connection takes a place in its pool for
// good. With these numbers, three stores fit in PgBouncer's default pool of 20.
const (
	scarceConnections    = 4
	scarceJobConnections = 2
)

var errNewPooler = errors.New("a pooler has been put before the database since troupe started; restart troupe")

const selectPID = `SELECT pg_backend_pid()`

// isPooled relies on the process id that a server gives at login, for cancelling
// statements. A pooler makes one up, since no one process serves the connection.
func isPooled(ctx context.Context, conn *pgx.Conn) (bool, error) {
	var pid uint32
	err := conn.QueryRow(ctx, selectPID, pgx.QueryExecModeSimpleProtocol).Scan(&pid)
	return pid != conn.PgConn().PID(), err
}

// ownSession makes sure that conn has a session to itself before it changes that.
func ownSession(ctx context.Context, conn *pgx.Conn, setup string) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	pooled, err := isPooled(ctx, conn)
	switch {
	case err != nil:
		return err
	case pooled:
		return errNewPooler
	}
	_, err = conn.Exec(ctx, sessionSettings+setup)
	return err
}

// findPooler sets d.pooled and d.scarce, and the size of the pool if the URL does not.
func (d *database) findPooler(ctx context.Context) error {
	probe, err := newPool(d.config, true, 2, "")
	if err != nil {
		return err
	}
	defer probe.close()
	var connected bool
	err = probe.bare(ctx, func(ctx context.Context, first *pgx.Conn) (err error) {
		connected = true
		if d.pooled, err = isPooled(ctx, first); err != nil || !d.pooled {
			return err
		}
		return probe.bare(ctx, func(ctx context.Context, second *pgx.Conn) error {
			shared, err := shareSessions(ctx, first, second)
			d.scarce = !shared
			return err
		})
	})
	silent := connected && errors.Is(err, errSilent) // as a pooler is when its pool is full
	size := int32(defaultConnections)
	if d.scarce || silent {
		size = scarceConnections
	}
	d.config.MaxConns = cmp.Or(d.config.MaxConns, size)
	if silent {
		return d.poolerIsFull()
	}
	return err
}

// shareSessions reports whether a pooler is in transaction mode: then a connection
// changes its session, or gets the one that another has just had.
func shareSessions(ctx context.Context, first, second *pgx.Conn) (bool, error) {
	last := map[*pgx.Conn]uint32{}
	for _, conn := range slices.Repeat([]*pgx.Conn{first, first, second}, 4) { // other clients may come in between
		var pid uint32
		if err := conn.QueryRow(ctx, selectPID, pgx.QueryExecModeSimpleProtocol).Scan(&pid); err != nil {
			return false, err
		}
		changed := last[conn] != 0 && last[conn] != pid
		if last[conn] = pid; changed || last[first] == last[second] {
			return true, nil
		}
	}
	return false, nil
}

func (d *database) poolerIsFull() error {
	return fmt.Errorf("a pooler there has no room for the %d connections that a troupe process needs; "+
		"set its pool_mode to transaction, raise its pool size, or lower pool_max_conns in the URL", d.config.MaxConns+scarceJobConnections)
}

// takePlaces opens all the connections at once, so that a pooler in session mode that
// lacks room for them stops the start, and not some later call.
func (d *database) takePlaces(ctx context.Context) error {
	jobs, err := d.newJobPool()
	if err != nil {
		return err
	}
	defer jobs.close()
	var held []*pgxpool.Conn
	defer func() {
		for _, conn := range held {
			conn.Release()
		}
	}()
	for _, p := range []*pool{d.pool, jobs} {
		for range p.Config().MaxConns {
			conn, err := p.acquire(ctx)
			if err == nil {
				held = append(held, conn)
				err = timed(ctx, conn.Conn(), func(ctx context.Context, conn *pgx.Conn) error { return conn.Ping(ctx) })
			}
			if errors.Is(err, errSilent) {
				return d.poolerIsFull()
			} else if err != nil {
				return err
			}
		}
	}
	return nil
}
