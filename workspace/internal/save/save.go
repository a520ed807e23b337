// Package save rewrites files that people also edit.
//
//	file := save.Read(path, limit)
//	err := save.Write(file.With(strings.ToUpper(file.Text)))
//
// A reader sees the old file or the new one, never a part of either.
package save

import (
	"bytes"
	"crypto/rand"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/troupe/troupe/internal/textfile"

	"github.com/troupe/troupe/server/catalog"
)

// ErrChanged is a file that is no longer as it was read.
var ErrChanged = catalog.ErrChanged

// A File is what a path held when it was read, and what it is to hold.
type File struct {
	Path string
	// Data is nil if there was no file.
	Data []byte
	// Text is Data as textfile decodes it, until With replaces it.
	Text string
	// Err says why Text may be wrong or missing, so that the file cannot be rewritten.
	Err error

	limit   int64
	changed bool
}

// Read reads a file of at most limit bytes, which need not exist.
func Read(path string, limit int64) File {
	f := File{Path: path, limit: limit}
	info, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
	case err != nil:
		f.Err = err
	case !info.Mode().IsRegular() || info.Size() > limit:
		f.Err = fmt.Errorf("it is not a text file of at most %d KiB", limit>>10)
	default:
		if f.Data, f.Err = os.ReadFile(path); f.Err == nil {
			text := textfile.Decode(f.Data, "")
			f.Text, f.Err = text.String(), text.Err()
		}
	}
	return f
}

// With returns the file with another text, which has "\n" line ends.
func (f File) With(text string) File {
	f.Text, f.changed = text, f.changed || text != f.Text
	return f
}

// Write saves the files that have another text, in order, once all are ready and
// none differs from what was read. It keeps their encodings, modes and links.
func Write(files ...File) error {
	var drafts []*draft
	for _, f := range files {
		if !f.changed {
			continue
		}
		d := &draft{File: f, target: f.Path}
		defer d.discard()
		if err := d.prepare(); err != nil {
			return fmt.Errorf("cannot save %s: %w", f.Path, err)
		}
		drafts = append(drafts, d)
	}
	for _, f := range files {
		if now := Read(f.Path, f.limit); !bytes.Equal(now.Data, f.Data) || (now.Data == nil) != (f.Data == nil) {
			return fmt.Errorf("%s: %w", f.Path, ErrChanged)
		}
	}
	for _, d := range drafts {
		if err := d.commit(); err != nil {
			return fmt.Errorf("cannot save %s: %w", d.Path, err)
		}
	}
	return nil
}

// A draft is a file's new content, in a temporary file beside the target of its links.
type draft struct {
	File
	target, temporary string
}

func (d *draft) prepare() error {
	if d.Err != nil {
		return d.Err
	}
	old, err := d.findTarget()
	if err != nil {
		return err
	}
	mode := fs.FileMode(0o666)
	if old != nil {
		mode = 0o600 // until it has the owner that the old mode is meant for
	}
	// The workspace passes over such a name in every folder.
	name := filepath.Join(filepath.Dir(d.target), ".#"+rand.Text()+".tmp")
	out, err := os.OpenFile(name, os.O_WRONLY|os.O_CREATE|os.O_EXCL, mode)
	if err != nil {
		return err
	}
	d.temporary = name
	if _, err = out.Write(Encode(d.Text, d.Data)); err == nil && old != nil {
		keepOwner(out, old)
		err = out.Chmod(old.Mode())
	}
	return errors.Join(err, out.Sync(), out.Close())
}

// findTarget returns nil for a new file.
func (d *draft) findTarget() (fs.FileInfo, error) {
	if d.Data == nil {
		return nil, os.MkdirAll(filepath.Dir(d.target), 0o777) //nolint:gosec // the umask decides, as for an editor
	}
	old, err := os.Stat(d.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, ErrChanged
	case err != nil:
		return nil, err
	case old.Mode()&0o222 == 0: // a rename would not ask
		return nil, fmt.Errorf("%w: the file is read-only; make it writable", fs.ErrPermission)
	}
	d.target, err = filepath.EvalSymlinks(d.Path)
	return old, err
}

func (d *draft) commit() error {
	defer syncFolder(filepath.Dir(d.target))
	if d.Data == nil {
		// Unlike a rename, a link replaces nothing. Not every file system has links.
		switch err := os.Link(d.temporary, d.target); {
		case err == nil:
			return nil
		case errors.Is(err, fs.ErrExist):
			return ErrChanged
		}
	}
	return os.Rename(d.temporary, d.target)
}

func (d *draft) discard() {
	if d.temporary != "" {
		_ = os.Remove(d.temporary) // It is gone if it was renamed.
	}
}

// syncFolder makes a rename last, on the systems that can.
func syncFolder(path string) {
	if folder, err := os.Open(path); err == nil {
		_ = folder.Sync()
		_ = folder.Close()
	}
}
