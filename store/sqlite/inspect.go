package sqlite

import (
	"context"
	"errors"
	"os"
)

// A file up to smallFile is checked whole when it is opened, and rebuilt after a
// deletion. In a larger one, either would take too long.
const smallFile = 2 << 20

// inspect returns the file's schema version, or why it is refused. It leaves a
// refused file as it was, which takes care: a connection that can write plays back
// a journal or a log that it finds, and one that cannot leaves behind a log that it made.
func inspect(ctx context.Context, file string) (version int, err error) {
	if exists(file + "-journal") {
		err := lookInto(file, "mode=ro&immutable=1", func(reader *statements) error {
			_, err := readVersion(reader)
			return err
		})
		if errors.Is(err, errForeign) {
			return 0, err
		}
	}
	err = whileBusy(ctx, lockDeadline(), func() error {
		options, logged := "mode=rw", exists(file+"-wal")
		if logged {
			options = "mode=ro"
		}
		return lookInto(file, options, func(reader *statements) (err error) {
			if version, err = readVersion(reader); err != nil {
				return err
			}
			// SQLite would fill a last page that is cut short with zeros.
			if info, err := os.Stat(file); err == nil && !logged && info.Size()%smallestDatabase != 0 {
				return errDamaged
			}
			return checkIfSmall(reader)
		})
	})
	return version, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func lookInto(file, options string, look func(*statements) error) error {
	pool, err := openPool(file, options)
	if err != nil {
		return err
	}
	defer pool.Close()
	reader := &statements{on: pool}
	defer reader.close()
	return look(reader)
}

const selectSize = `SELECT page_count * page_size FROM pragma_page_count, pragma_page_size`

func checkIfSmall(reader *statements) error {
	var size int64
	err := reader.scan([]any{&size}, selectSize)
	if err != nil || size > smallFile {
		return err
	}
	var verdict string
	if err = reader.scan([]any{&verdict}, `PRAGMA quick_check(1)`); err == nil && verdict != "ok" {
		return errDamaged
	}
	return err
}
