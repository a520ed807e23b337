package sqlite

import (
	"errors"
	"fmt"
	"io/fs"

	driver "modernc.org/sqlite"
	codes "modernc.org/sqlite/lib"
)

var (
	errClosed   = errors.New("the store is closed")
	errNotAFile = errors.New("this is a folder or a device, not a database; name a file, such as troupe.db")
	errForeign  = errors.New("this database belongs to another program; name another file")
	errLocked   = errors.New("another process keeps the database locked; let it finish, or end it")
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
	case code == codes.SQLITE_BUSY:
		err = errLocked
	case code == codes.SQLITE_FULL:
		err = fmt.Errorf("%w; %w", err, errNoRoom)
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
