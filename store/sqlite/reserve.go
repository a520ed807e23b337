package sqlite

import (
	"crypto/rand"
	"errors"
	"fmt"
	"io"
	"os"
)

const (
	// forDeleting is the part of the reserve that only a deletion may use.
	forDeleting = 1 << 20
	// The reserve grows by reserveStep at a time, and gives back an excess over reserveSlack.
	reserveStep  = 256 << 10
	reserveSlack = 8 << 20
)

var errNoRoom = errors.New("free some space on its disk, or delete conversations")

// A reserve is a file beside the database that holds disk space, since even to delete
// takes some. It also holds as much as the database has yet to grow by: a write-ahead
// log that cannot be moved into the database can never be emptied.
type reserve struct{ database string }

func (r reserve) path() string { return r.database + "-reserve" }

func sizeOf(path string) int64 {
	info, err := os.Stat(path)
	if err != nil {
		return 0
	}
	return info.Size()
}

// cover makes the reserve large enough for a database of this size.
func (r reserve) cover(size int64) error {
	needed := forDeleting + max(0, size-sizeOf(r.database))
	rounded := (needed + reserveStep - 1) / reserveStep * reserveStep
	switch held := sizeOf(r.path()); {
	case held < needed:
		return r.growTo(rounded)
	case held > needed+reserveSlack:
		r.shrinkTo(rounded)
	}
	return nil
}

// growTo keeps what it gets, even if that is not all. Random bytes defeat a disk that compresses.
func (r reserve) growTo(size int64) error {
	file, err := r.open()
	if err == nil {
		_, err = io.CopyN(file, rand.Reader, size-sizeOf(r.path()))
		err = errors.Join(err, file.Close())
	}
	if err != nil {
		return fmt.Errorf("%v; %w", err, errNoRoom) //nolint:errorlint // the remedy for other faults of a file would mislead
	}
	return nil
}

// open replaces a reserve that another user has made.
func (r reserve) open() (*os.File, error) {
	const flags = os.O_WRONLY | os.O_APPEND | os.O_CREATE
	file, err := os.OpenFile(r.path(), flags, 0o600)
	if err != nil && os.Remove(r.path()) == nil {
		return os.OpenFile(r.path(), flags, 0o600)
	}
	return file, err
}

// shrinkTo reports no error: the write that wanted the room will.
func (r reserve) shrinkTo(size int64) {
	if sizeOf(r.path()) > size && os.Truncate(r.path(), size) != nil {
		os.Remove(r.path())
	}
}

// probe finds out if the disk has this much room, by taking it for a moment.
func (r reserve) probe(room int64) error {
	held := sizeOf(r.path())
	defer r.shrinkTo(max(held, forDeleting))
	return r.growTo(max(held, forDeleting) + room)
}
