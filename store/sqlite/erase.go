package sqlite

import (
	"cmp"
	"context"
	"time"
)

const (
	// scrubTimeout is how long a deletion waits for other connections to make way.
	scrubTimeout  = 2 * time.Second
	scrubInterval = time.Second
)

// Delete implements [troupe.Store]. It overwrites what it removes, on disk too. In
// a file over 2 MiB, a stray copy of a row can outlive that until [Store.Compact].
// It works on a full disk too.
func (s *Store) Delete(ctx context.Context, id string) error {
	defer s.logs.Forget(id)
	err := s.write(ctx, &write{signals: &id, erases: true, apply: existing(id, func(tx *statements, h head) error {
		for _, rows := range []string{"events WHERE conversation", "keys WHERE conversation", "blobs WHERE conversation", "conversations WHERE number"} {
			if err := tx.exec(`DELETE FROM `+rows+` = ?`, h.number); err != nil {
				return err
			}
		}
		return nil
	})})
	if lacksRoom(err) {
		err = s.write(ctx, &write{signals: &id, erases: true, apply: existing(id, s.writer.bury)})
	}
	return err
}

// Compact rebuilds the file, so that it keeps no trace of deleted conversations and
// gives their space back. It needs free space for two copies of what is left, one
// of them in the temporary folder, and all writes wait for it.
func (s *Store) Compact(ctx context.Context) error {
	err := s.writer.rebuild(ctx, lockDeadline())
	if err == nil || lacksRoom(err) {
		err = cmp.Or(err, s.writer.emptyLog(ctx, lockDeadline()))
	}
	if err != nil && s.life.Err() != nil {
		err = errClosed
	}
	return s.explain(err)
}

// scrub removes the copies that overwriting a row misses. If something is in the
// way for longer than wait, the writer gets on with its work and tries again later.
func (w *writer) scrub(life context.Context, wait time.Duration) {
	deadline := time.Now().Add(wait)
	var size int64
	err := w.purge(life, deadline)
	if err == nil {
		err = w.pragma(selectSize, &size)
	}
	if err == nil && size <= smallFile {
		err = w.rebuild(life, deadline)
	}
	w.scrubAgain = nil
	if logErr := w.emptyLog(life, deadline); err != nil || logErr != nil {
		w.scrubAgain = time.After(scrubInterval)
	}
}

// rebuild drops what is left in the gaps of pages: even with secure_delete, SQLite
// does not wipe the place from which it has moved a row.
func (w *writer) rebuild(ctx context.Context, deadline time.Time) error {
	return whileBusy(ctx, deadline, func() error {
		w.mu.Lock()
		defer w.mu.Unlock()
		_, err := w.conn.ExecContext(ctx, allowShrinking+`; VACUUM`)
		return err
	})
}

// emptyLog drops the earlier versions of pages, which the write-ahead log holds.
func (w *writer) emptyLog(ctx context.Context, deadline time.Time) error {
	return whileBusy(ctx, deadline, func() error {
		const checkpoint = `PRAGMA wal_checkpoint(TRUNCATE)`
		var busy, logged, moved int
		err := w.pragma(checkpoint, &busy, &logged, &moved)
		if lacksRoom(err) {
			w.reserve.shrinkTo(forDeleting)
			err = w.pragma(checkpoint, &busy, &logged, &moved)
		}
		if err == nil && busy != 0 {
			return errLocked
		}
		return err
	})
}
