package postgres

import (
	"context"
	"time"

	"github.com/jackc/pgx/v5"
	"github.com/jackc/pgx/v5/pgconn"
)

const (
	// pollInterval is how late a watcher may hear of a write whose signal was lost.
	pollInterval      = 2 * time.Second
	reconnectInterval = 200 * time.Millisecond
	// Behind a pooler a store cannot LISTEN. It looks for signals this often while
	// they come, and ever less often in a lull.
	shortestLook, longestLook = 10 * time.Millisecond, 100 * time.Millisecond
)

// readSignals gives the rows that were committed since the snapshot $1, and then a row
// with its own snapshot. Counting rows would miss one that commits after a later one.
// A restored dump may have rows from transactions that are yet to come here.
const readSignals = `
	SELECT xid, sender, items, '' FROM troupe.signals
	WHERE xid >= pg_snapshot_xmax($1::text::pg_snapshot) AND xid < pg_snapshot_xmax(pg_current_snapshot())
		OR xid = ANY(ARRAY(SELECT pg_snapshot_xip($1::text::pg_snapshot)))
	UNION ALL SELECT NULL, '', NULL, pg_current_snapshot()::text ORDER BY xid`

const dropOldSignals = `DELETE FROM troupe.signals WHERE xid = ANY(ARRAY(
	SELECT xid FROM troupe.signals WHERE sent < now() - interval '5s' FOR UPDATE SKIP LOCKED))`

// A receiver reads signals from the time that it is made until the database fails.
type receiver struct {
	*Store
	seen string // the snapshot of the last read
	// listening is nil behind a pooler.
	listening *pgx.Conn
	rung      bool
	pause     time.Duration
}

// receive keeps a receiver going until the store is closed. It tells first how the
// first attempt went.
func (s *Store) receive(first chan<- error) {
	for {
		r := &receiver{Store: s}
		err := r.run(func() {
			if first != nil {
				first <- nil
				first = nil
				return
			}
			s.logger.Info("the database is back", "database", s.db.name)
			s.watchers.signalAll()
		})
		switch {
		case first != nil:
			first <- err
			return
		case s.life.Err() != nil:
			return
		case r.seen != "":
			// This is the first to learn of a restart, which broke the idle connections too.
			s.db.pool.Reset()
			s.outbox.pool.Reset()
			s.logger.Warn("lost the database; reconnecting", "error", s.db.explain(inTime(err)))
		}
		rest(s.life, reconnectInterval)
	}
}

func (r *receiver) run(ready func()) error {
	if !r.db.pooled {
		config := r.db.config.Copy()
		config.ConnConfig.OnNotification = func(*pgconn.PgConn, *pgconn.Notification) { r.rung = true }
		own, err := newPool(config, false, 1, "")
		if err != nil {
			return err
		}
		defer own.close()
		defer context.AfterFunc(r.life, own.cut)()
		conn, err := own.acquire(r.life)
		if err != nil {
			return err
		}
		defer conn.Release()
		r.listening = conn.Conn()
	}
	if err := r.ask(r.db.pool.call, r.subscribe); err != nil {
		return err
	}
	ready()
	for {
		for due := time.Now().Add(pollInterval); time.Now().Before(due); {
			if err := r.wait(due); err != nil {
				return err
			}
			if err := r.ask(r.db.pool.bare, r.read); err != nil {
				return err
			}
		}
		if err := r.ask(r.db.pool.call, r.watchers.poll); err != nil {
			return err
		}
		_ = r.outbox.pool.exec(r.life, dropOldSignals) // a database that is read-only or full can still be watched
	}
}

// ask uses the connection that listens, or else borrows one.
func (r *receiver) ask(borrow func(context.Context, use) error, do use) error {
	if r.listening == nil {
		return borrow(r.life, do)
	}
	return timed(r.life, r.listening, do)
}

func (r *receiver) subscribe(ctx context.Context, conn *pgx.Conn) error {
	var channel, now string
	err := conn.QueryRow(ctx, `SELECT channel, pg_current_snapshot()::text FROM troupe.format`).Scan(&channel, &now)
	if err == nil && r.listening != nil {
		_, err = conn.Exec(ctx, `LISTEN `+pgx.Identifier{channel}.Sanitize())
	}
	if err == nil {
		r.seen, r.rung = now, true
	}
	return err
}

// wait returns when there may be signals, or at the time due.
func (r *receiver) wait(due time.Time) error {
	if r.listening == nil {
		r.pause = min(max(r.pause+r.pause/4, shortestLook), longestLook)
		select {
		case <-time.After(r.pause):
		case <-r.outbox.sent:
		case <-r.life.Done():
		}
		return r.life.Err()
	}
	ctx, cancel := context.WithDeadline(r.life, due)
	defer cancel()
	for !r.rung && ctx.Err() == nil {
		if err := r.listening.PgConn().WaitForNotification(ctx); err != nil && ctx.Err() == nil {
			return err
		}
	}
	r.rung = false
	return r.life.Err()
}

func (r *receiver) read(ctx context.Context, conn *pgx.Conn) error {
	var sender, snapshot string
	var items [][]byte
	rows, _ := conn.Query(ctx, readSignals, r.seen)
	_, err := pgx.ForEachRow(rows, []any{nil, &sender, &items, &snapshot}, func() error {
		for _, item := range items {
			r.pause = 0
			r.hear(item, sender == r.sender)
		}
		return nil
	})
	if err == nil {
		r.seen = snapshot
	}
	return err
}

// hear lets a store learn of its own jobs no sooner than the others do, so that they share the work.
func (r *receiver) hear(item []byte, own bool) {
	if len(item) == 0 {
		return
	}
	switch kind, content := item[0], item[1:]; {
	case kind == jobsItem:
		r.jobHearers.pass(struct{}{})
	case kind == passedItem:
		r.passHearers.pass(struct{}{})
	case own:
	case kind == broadcastItem:
		r.hearers.pass(content)
	case kind == changeItem && len(content) == len(topic{}):
		r.watchers.signal(topic(content))
	}
}
