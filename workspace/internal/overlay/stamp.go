package overlay

import (
	"io/fs"
	"os"
	"time"
)

// clockTick covers the coarseness of the clock that file systems write times with.
const clockTick = 20 * time.Millisecond

// A Stamp tells later whether a file or a folder has changed. Take it before reading.
type Stamp struct {
	path string
	// info is nil if the path could not be reached.
	info fs.FileInfo
	// fresh marks a time so recent that another write could get the same one.
	fresh bool
}

// StampOf stamps a path, which need not exist.
func StampOf(path string) Stamp {
	stamp := Stamp{path: path}
	if info, err := os.Stat(path); err == nil {
		stamp.info, stamp.fresh = info, time.Since(info.ModTime()).Abs() < clockTick
	}
	return stamp
}

// Changed reports whether the path may differ from what was stamped.
func (s Stamp) Changed() bool { return s.fresh || s.differs() }

// Rewritten reports whether the path was a file, and has certainly changed or gone.
func (s Stamp) Rewritten() bool { return s.info != nil && !s.info.IsDir() && s.differs() }

func (s Stamp) differs() bool {
	now, err := os.Stat(s.path)
	if err != nil || s.info == nil {
		return (err != nil) != (s.info == nil)
	}
	return !os.SameFile(s.info, now) || !now.ModTime().Equal(s.info.ModTime()) || now.Size() != s.info.Size() || now.Mode() != s.info.Mode()
}

// Stamps returns those of the folders that have been listed, at and below the entry.
func (e *Entry) Stamps() []Stamp {
	stamps := append([]Stamp(nil), e.listed...)
	for _, child := range e.children {
		stamps = append(stamps, child.Stamps()...)
	}
	return stamps
}
