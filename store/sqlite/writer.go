package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"slices"
	"sync"
	"time"
)

const (
	maxBatch = 512
	// A writer that has been at work for maxStint pauses for long enough that
	// another process's next try finds the lock free.
	maxStint = 100 * time.Millisecond
	pause    = 2 * retryInterval
)

const writerSettings = `
	PRAGMA synchronous = FULL;
	PRAGMA fullfsync = ON;
	PRAGMA secure_delete = ON;
	PRAGMA journal_size_limit = 16777216`

// allowShrinking takes effect in an empty file, or when one is rebuilt.
const allowShrinking = `PRAGMA auto_vacuum = INCREMENTAL`

// A writer owns the one connection that writes. Writes that arrive while it syncs
// share its next transaction.
type writer struct {
	statements
	pool  *sql.DB
	conn  *sql.Conn
	mu    sync.Mutex // guards conn; free while waiting for another process
	queue chan *write
	// scrubAgain fires while the files may still hold deleted text, and is nil otherwise.
	scrubAgain <-chan time.Time
	reserve    reserve
	shortage   shortage
}

// A write is one caller's change. Its apply may run more than once. It returns a
// refusal only before it has changed anything, which spares each write a savepoint.
type write struct {
	apply func(*statements) error
	// signals names the conversation whose watchers hear of the write, if any.
	signals *string
	erases  bool
	// size is roughly how many bytes it adds, if that may be many.
	size int

	ctx      context.Context
	deadline time.Time
	err      error
	done     chan struct{}
}

// A refusal is an answer for one caller, and no reason to undo the others' writes.
type refusal struct{ error }

func isRefusal(err error) bool {
	_, refused := errors.AsType[refusal](err)
	return refused
}

func openWriter(ctx context.Context, file string, version int) (*writer, error) {
	pool, err := openPool(file, "mode=rw")
	if err != nil {
		return nil, err
	}
	conn, err := pool.Conn(ctx)
	if err != nil {
		pool.Close()
		return nil, err
	}
	w := &writer{statements: statements{on: conn}, pool: pool, conn: conn, queue: make(chan *write), reserve: reserve{file}}
	var mode string
	err = whileBusy(ctx, lockDeadline(), func() error {
		if err := w.exec(writerSettings); err != nil {
			return err
		}
		if version == 0 {
			if err := w.exec(allowShrinking); err != nil {
				return err
			}
		}
		return w.scan([]any{&mode}, `PRAGMA journal_mode = WAL`)
	})
	switch {
	case err == nil && mode != "wal":
		err = errors.New("its file system cannot hold a write-ahead log; name a file on a local disk")
	case err == nil && version < currentVersion:
		err = w.migrate(ctx, migrations[:])
	}
	if err == nil {
		var buried bool
		if buried, err = w.hasBuried(); buried {
			w.scrubAgain = time.After(0)
		}
	}
	if err != nil {
		_ = w.close()
		return nil, err
	}
	return w, nil
}

func (w *writer) close() error {
	w.statements.close()
	err := errors.Join(w.conn.Close(), w.pool.Close())
	if sizeOf(w.reserve.database+"-wal") == 0 {
		w.reserve.shrinkTo(forDeleting)
	}
	return err
}

// write waits for the outcome of a change that the writer has taken, even if ctx
// ends meanwhile, so that the caller always knows whether it happened.
func (s *Store) write(ctx context.Context, change *write) error {
	change.ctx, change.deadline, change.done = ctx, lockDeadline(), make(chan struct{})
	select {
	case s.writer.queue <- change:
		<-change.done
	case <-ctx.Done():
		return ctx.Err()
	case <-s.life.Done():
		return s.explain(errClosed)
	}
	if refused, ok := errors.AsType[refusal](change.err); ok {
		return refused.error
	}
	return s.explain(change.err)
}

// serve commits writes until life ends.
func (w *writer) serve(life context.Context, signal func(id string)) {
	var stint, rested time.Time
	for {
		var first *write
		select {
		case first = <-w.queue:
		case <-w.scrubAgain:
			w.scrub(life, 0)
			continue
		case <-life.Done():
			return
		}
		if time.Since(rested) >= pause {
			stint = time.Now()
		}
		batch := w.commit(life, first, w.queue)
		if slices.ContainsFunc(batch, func(change *write) bool { return change.erases && change.err == nil }) {
			w.shortage = shortage{}
			if w.scrubAgain == nil { // or else something is in the way, such as a backup
				w.scrub(life, scrubTimeout)
			} else {
				w.scrub(life, 0)
			}
		}
		for _, change := range batch {
			if change.err == nil && change.signals != nil {
				signal(*change.signals)
			}
			close(change.done)
		}
		rested = time.Now()
		if rested.Sub(stint) > maxStint {
			time.Sleep(pause)
		}
	}
}

// commit runs first, and what is waiting in more, in one transaction. It returns
// those writes with their outcomes set.
func (w *writer) commit(life context.Context, first *write, more <-chan *write) []*write {
	var batch []*write
	try := func() (err error) {
		batch, err = w.attempt(life, first, more)
		return err
	}
	var err error
	if more == nil {
		err = w.makingRoom(life, try)
	} else {
		err = try()
	}
	switch {
	case err == nil:
	case more != nil && (len(batch) > 1 || lacksRoom(err)):
		// One write, such as a file too large for the disk, must not fail the rest.
		for _, change := range batch {
			w.commit(life, change, nil)
		}
	default:
		if first.err = err; lacksRoom(err) && first.size > 0 {
			w.shortage = shortage{3 * int64(first.size), time.Now()} // for the log, the file, and the indexes
		}
	}
	return batch
}

func (w *writer) attempt(life context.Context, first *write, more <-chan *write) ([]*write, error) {
	// Only first is taken before the lock is ours, so the others can still give up.
	batch := []*write{first}
	err := w.transact(first.ctx, first.deadline, life.Done(), func() error {
		var version int // a newer troupe may have upgraded the file since it was opened
		if err := w.scan([]any{&version}, `PRAGMA user_version`); err != nil {
			return err
		}
		if err := checkVersion(version); err != nil {
			return err
		}
		for next := first; next != nil; {
			if err := w.apply(next); err != nil {
				return err
			}
			if len(batch) == maxBatch {
				break
			}
			select {
			case next = <-more:
				batch = append(batch, next)
			default:
				next = nil
			}
		}
		if slices.ContainsFunc(batch, func(change *write) bool { return !change.erases && change.err == nil }) {
			return w.keepReserve()
		}
		return nil
	})
	return batch, err
}

// apply returns only an error that spoils the transaction.
func (w *writer) apply(change *write) error {
	if ended := change.ctx.Err(); ended != nil {
		change.err = refusal{ended}
	} else {
		change.err = change.apply(&w.statements)
	}
	if isRefusal(change.err) {
		return nil
	}
	return change.err
}

// transact runs body under the database's write lock, unless the store is closed
// while it waits for that.
func (w *writer) transact(ctx context.Context, deadline time.Time, closed <-chan struct{}, body func() error) error {
	err := whileBusy(ctx, deadline, func() error {
		select {
		case <-closed:
			return errClosed
		default:
		}
		w.mu.Lock()
		err := w.exec(`BEGIN IMMEDIATE`)
		if err != nil {
			w.mu.Unlock()
		}
		return err
	})
	if err != nil {
		return err
	}
	defer w.mu.Unlock()
	if err = body(); err == nil {
		err = w.exec(`COMMIT`)
	}
	if err != nil {
		_ = w.exec(`ROLLBACK`) // fails if SQLite has rolled back already
	}
	return err
}

// pragma asks the connection something between transactions.
func (w *writer) pragma(text string, into ...any) error {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.scan(into, text)
}
