package sqlite

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"time"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

var (
	errClosed   = errors.New("the store is closed")
	errNotAFile = errors.New("this is a folder or a device, not a database; name a file, such as troupe.db")
	errForeign  = errors.New("this database belongs to another program; name another file")
	errDamaged  = errors.New("the file is damaged or is not a troupe database; restore it from a backup, or move it aside to start a new one")
)

// explain makes a failure one line that names the file and the remedy.
func (s *Store) explain(err error) error {
	if err == nil {
		return nil
	}
	switch code := resultCode(err); {
	case code == codes.SQLITE_CORRUPT, code == codes.SQLITE_NOTADB:
		err = errDamaged
	case code == codes.SQLITE_FULL:
		err = fmt.Errorf("%w; free some space on its disk", err)
	case code == codes.SQLITE_IOERR:
		err = fmt.Errorf("%w; check that its disk is local, sound and not full", err)
	case code == codes.SQLITE_CANTOPEN, code == codes.SQLITE_READONLY, errors.As(err, new(*fs.PathError)):
		err = fmt.Errorf("%w; check that you can write to the file and its folder", err)
	}
	return fmt.Errorf("%s: %w", s.name, err)
}

// resultCode returns SQLite's primary code for err, or 0.
func resultCode(err error) int {
	if failure, ok := errors.AsType[*driver.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

const (
	retryInterval = time.Millisecond
	// After eagerRetries, the lock's holder is more likely stuck than busy.
	eagerRetries      = 2000
	slowRetryInterval = 20 * time.Millisecond
)

// whileBusy repeats try for as long as another connection is in its way.
// SQLite's own waiting backs off too far to win a lock from a busy process.
func whileBusy(ctx context.Context, try func() error) error {
	for tries := 0; ; tries++ {
		err := try()
		if code := resultCode(err); code != codes.SQLITE_BUSY && code != codes.SQLITE_PROTOCOL {
			return err
		}
		interval := retryInterval
		if tries >= eagerRetries {
			interval = slowRetryInterval
		}
		select {
		case <-time.After(interval):
		case <-ctx.Done():
			return fmt.Errorf("another process keeps the database locked; let it finish, or end it: %w", ctx.Err())
		}
	}
}
