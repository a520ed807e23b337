package sqlite

import (
	"context"
	"errors"
	"fmt"
	"time"

	codes "modernc.org/sqlite/lib"
)

const (
	// A disk counts as full without leastRoom. For shortageMemory after a write has
	// failed, it must also have room for that write, up to mostRoom.
	leastRoom, mostRoom = 512 << 10, 8 << 20
	shortageMemory      = time.Minute
)

// A shortage is the room that a write lacked.
type shortage struct {
	room int64
	at   time.Time
}

// Writable returns an error while the disk is full, or a write fails for another reason.
func (s *Store) Writable(ctx context.Context) error {
	return s.write(ctx, &write{apply: func(tx *statements) error {
		room := int64(leastRoom)
		if short := s.writer.shortage; time.Since(short.at) < shortageMemory {
			room += min(short.room, mostRoom)
		}
		if err := s.writer.reserve.probe(room); err != nil {
			return refusal{s.explain(err)}
		}
		return tx.exec(fmt.Sprint(`PRAGMA application_id = `, applicationID))
	}})
}

// lacksRoom includes SQLite's other errors of writing, since a quota gives one of those.
func lacksRoom(err error) bool {
	code := resultCode(err)
	return code == codes.SQLITE_FULL || code == codes.SQLITE_IOERR || errors.Is(err, errNoRoom)
}

// keepReserve is the last step of a transaction that may add to the database.
func (w *writer) keepReserve() error {
	var size int64
	if err := w.scan([]any{&size}, selectSize); err != nil {
		return err
	}
	return w.reserve.cover(size)
}

// makingRoom tries once more if try lacks room, with the space that the write-ahead log had.
func (w *writer) makingRoom(ctx context.Context, try func() error) error {
	reclaim := func() bool {
		if w.emptyLog(ctx, time.Now()) != nil {
			return false
		}
		w.reserve.shrinkTo(forDeleting)
		return true
	}
	err := try()
	if lacksRoom(err) && reclaim() {
		if err = try(); lacksRoom(err) {
			reclaim() // or what has failed would keep the disk full
		}
	}
	return err
}
