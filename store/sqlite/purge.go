package sqlite

import (
	"context"
	"database/sql"
	"errors"
	"time"
)

// On a full disk the write-ahead log has no room for all that a deletion overwrites.
// So a conversation is only listed in the table deleted, and its rows go a few at a time.

// purgeSteps each change few enough pages to fit in the reserve, however large the rows.
var purgeSteps = []string{
	`DELETE FROM blobs WHERE rowid IN (SELECT rowid FROM blobs WHERE conversation IN deleted LIMIT 4)`,
	`DELETE FROM events WHERE rowid IN (SELECT rowid FROM events WHERE conversation IN deleted LIMIT 16)`,
	`DELETE FROM keys WHERE (conversation, key) IN (SELECT conversation, key FROM keys WHERE conversation IN deleted LIMIT 16)`,
}

// bury deletes a conversation, and leaves its rows to [writer.purge].
func (w *writer) bury(tx *statements, h head) error {
	w.reserve.shrinkTo(0)
	if err := tx.exec(`INSERT INTO deleted VALUES (?)`, h.number); err != nil {
		return err
	}
	return tx.exec(`DELETE FROM conversations WHERE number = ?`, h.number)
}

func (w *writer) hasBuried() (buried bool, err error) {
	err = w.pragma(`SELECT EXISTS (SELECT 1 FROM deleted)`, &buried)
	return buried, err
}

// purge removes the rows of buried conversations. It does not overwrite the pages that
// it frees, but fills them with the file's last pages, and gives those back to the disk.
func (w *writer) purge(life context.Context, deadline time.Time) error {
	if buried, err := w.hasBuried(); err != nil || !buried {
		return err
	}
	defer func() { _ = w.reserve.cover(0) }() // or else the next write does
	w.reserve.shrinkTo(0)
	err := w.emptyLog(life, deadline)
	for done := false; err == nil && !done; {
		err = w.makingRoom(life, func() error {
			return w.transact(life, lockDeadline(), life.Done(), func() (err error) {
				w.reserve.shrinkTo(0) // another process may have filled it
				done, err = w.purgeSome()
				return err
			})
		})
	}
	if err != nil {
		return err
	}
	return w.emptyLog(life, deadline)
}

func (w *writer) purgeSome() (done bool, err error) {
	if err := w.exec(`PRAGMA secure_delete = FAST`); err != nil {
		return false, err
	}
	defer func() { err = errors.Join(err, w.exec(`PRAGMA secure_delete = ON`)) }()
	for _, step := range purgeSteps {
		var removed int
		if err := w.exec(step); err != nil {
			return false, err
		}
		if err := w.scan([]any{&removed}, `SELECT changes()`); err != nil || removed > 0 {
			return false, err
		}
	}
	// The pragma gives a row for each page. It gives none in a file that is not set up for it.
	done = true
	err = w.each(context.Background(), func(*sql.Rows) error {
		done = false
		return nil
	}, `PRAGMA incremental_vacuum(32)`)
	if err == nil && done {
		err = w.exec(`DELETE FROM deleted`)
	}
	return done, err
}
