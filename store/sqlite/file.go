package sqlite

import (
	"database/sql"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	driver "modernc.org/sqlite"
)

const (
	// A reader waits only while a process recovers or closes the write-ahead log.
	readerOptions = "mode=rw&_pragma=busy_timeout(30000)&_pragma=query_only(1)"
	// smallestDatabase is one page. SQLite would take a one-byte file for empty.
	smallestDatabase = 512
)

// prepareFile makes sure that there is a file at path and returns its real path,
// on which processes agree whatever links they came through.
func prepareFile(path string) (string, error) {
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist) && !os.IsPathSeparator(path[len(path)-1]):
		err = createPrivate(path)
	case errors.Is(err, fs.ErrNotExist), err == nil && !info.Mode().IsRegular():
		err = errNotAFile
	case err == nil && info.Size() == 0:
		_ = os.Chmod(path, 0o600) // fails only for a file that another user set up for us
	case err == nil && info.Size() < smallestDatabase:
		err = errDamaged
	}
	if err != nil {
		return "", err
	}
	if path, err = filepath.Abs(path); err != nil {
		return "", err
	}
	return filepath.EvalSymlinks(path)
}

// createPrivate links an empty file into place rather than opening path: closing
// a descriptor drops all of the process's POSIX locks on its file, even those of
// another Store that is opening it at the same moment.
func createPrivate(path string) error {
	folder := filepath.Dir(path)
	if err := os.MkdirAll(folder, 0o700); err != nil {
		return err
	}
	empty, err := os.CreateTemp(folder, ".new-*")
	if err != nil {
		return err
	}
	empty.Close()
	defer os.Remove(empty.Name())
	if os.Link(empty.Name(), path) == nil {
		return nil
	}
	if _, err = os.Stat(path); err == nil {
		return nil
	}
	// The file system has no hard links, or path is a link to a file yet to be made.
	if empty, err = os.OpenFile(path, os.O_CREATE|os.O_RDWR, 0o600); err != nil {
		return err
	}
	return empty.Close()
}

func openPool(file, options string) (*sql.DB, error) {
	path := filepath.ToSlash(file)
	if !strings.HasPrefix(path, "/") {
		path = "/" + path // before a drive letter
	}
	address := url.URL{Scheme: "file", Path: path, RawQuery: options}
	connector, err := driver.NewConnector(address.String())
	if err != nil {
		return nil, err
	}
	return sql.OpenDB(connector), nil
}
