package protect

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"time"
)

// The reasons for a refusal. Each completes a sentence that starts with a path.
var (
	ErrPrivate = errors.New("is part of troupe's store, settings or environment")
	ErrFixed   = errors.New("defines the workspace, so it cannot be changed")
	ErrHolds   = errors.New("is a folder that holds troupe's own files")
)

// Refused reports whether an error is a refusal, rather than a failure to look.
func Refused(err error) bool {
	return errors.Is(err, ErrPrivate) || errors.Is(err, ErrFixed) || errors.Is(err, ErrHolds)
}

// A Use is what would be done with a path.
type Use int

const (
	// Read reads a file.
	Read Use = iota
	// Search reads a file, or all that a folder holds.
	Search
	// Create reads a file, or makes it if there is none.
	Create
	// Write changes or makes a file.
	Write
	// Remove deletes, moves or replaces a name, with all that is under it.
	Remove
	// Place is Remove, and then puts a folder or a link there, which may hold anything.
	Place
)

// maxAge is how long a survey is relied on. A file made since is still known by its name.
const maxAge = time.Second

// A survey is the rules as they apply to the disk. It never changes once it is made.
type survey struct {
	made    time.Time
	anchors []anchor
}

// An anchor is a file or a folder that exists, with what is left of a rule's pattern
// below it. It is known by its identity, which holds under any link or spelling.
type anchor struct {
	path string
	info fs.FileInfo
	rest []name
}

// Check returns why a path cannot be used so, or else any error that kept it from looking.
func Check(c Caller, path string, use Use) error {
	trails, err := c.follow(path, use < Remove)
	end := trails[len(trails)-1].last()
	switch {
	case c.isEnvironment(end.path, use == Search):
		return ErrPrivate
	case end.info != nil && end.info.Mode()&fs.ModeDevice != 0:
		return err
	case use == Create && end.info != nil:
		use = Read
	}
	if refusal := current(true).judge(trails, use, ErrPrivate); refusal != nil {
		return refusal
	}
	if use >= Create {
		// To write through a link changes only its target.
		if refusal := current(false).judge(trails[len(trails)-1:], use, ErrFixed); refusal != nil {
			return refusal
		}
	}
	return err
}

func (s *survey) judge(trails []trail, use Use, refusal error) error {
	for _, t := range trails {
		for _, a := range s.anchors {
			if a.covers(t, use == Place) {
				return refusal
			}
		}
	}
	if end := trails[len(trails)-1].last(); end.info != nil && !end.info.Mode().IsRegular() && (use == Search || use >= Remove) &&
		slices.ContainsFunc(s.anchors, func(a anchor) bool { return len(a.rest) == 0 && a.isUnder(end.info) }) {
		return ErrHolds
	}
	return nil
}

// covers reports whether a trail ends at or below what the anchor protects or, with
// orLeadsTo, on the way there.
func (a anchor) covers(t trail, orLeadsTo bool) bool {
	at := slices.IndexFunc(t, func(s step) bool { return s.info != nil && os.SameFile(s.info, a.info) })
	if at < 0 {
		return false
	}
	below := t[at+1:]
	if len(below) < len(a.rest) && (!orLeadsTo || len(below) == 0) {
		return false
	}
	for i, n := range a.rest[:min(len(a.rest), len(below))] {
		if !n.fits(filepath.Base(below[i].path)) {
			return false
		}
	}
	// A new file may have been given the identity of one that was deleted.
	now, err := os.Stat(a.path)
	return err == nil && os.SameFile(now, a.info)
}

// isUnder reports whether a folder or a link is on the way to the anchor.
func (a anchor) isUnder(folder fs.FileInfo) bool {
	for _, path := range slices.Compact([]string{a.path, Caller{}.Resolve(a.path)}) {
		for last := ""; path != last; last, path = path, filepath.Dir(path) {
			if info, err := os.Lstat(path); err == nil && os.SameFile(info, folder) {
				return true
			}
		}
	}
	return false
}

// current surveys the private files apart from the others, as most calls only read.
func current(private bool) *survey {
	mu.Lock()
	defer mu.Unlock()
	if s := surveys[private]; s != nil && time.Since(s.made) < maxAge {
		return s
	}
	s := &survey{}
	d := disk{map[string]fs.FileInfo{}, map[string][]string{}}
	for _, rule := range slices.Concat(slices.Collect(maps.Values(rules))...) {
		if rule.private != private {
			continue
		}
		if len(rule.pattern) == 0 {
			s.addPath(d, rule.dir)
			// It may be a link to a file that does not exist yet.
			if d.stat(rule.dir) == nil {
				s.addPath(d, Caller{}.Resolve(rule.dir))
			}
		} else {
			s.add(d, rule.dir, rule.pattern, rule.existing)
		}
	}
	s.made, surveys[private] = time.Now(), s
	return s
}

// addPath anchors a file in itself and in the nearest folder above it, so that it
// stays protected when it is replaced.
func (s *survey) addPath(d disk, path string) {
	var rest []name
	for last := ""; path != last; last, path = path, filepath.Dir(path) {
		if info := d.stat(path); info != nil {
			if s.anchors = append(s.anchors, anchor{path, info, rest}); rest != nil {
				return
			}
		}
		rest = append([]name{{start: filepath.Base(path)}}, rest...)
	}
}

func (s *survey) add(d disk, path string, rest []name, existing bool) {
	info := d.stat(path)
	if info == nil {
		return
	}
	if len(rest) == 0 || !existing {
		s.anchors = append(s.anchors, anchor{path, info, rest})
	}
	if len(rest) == 0 || !info.IsDir() {
		return
	}
	for _, child := range d.list(path) {
		if rest[0].fits(child) {
			s.add(d, filepath.Join(path, child), rest[1:], existing)
		}
	}
}

// A disk asks the system about each path once.
type disk struct {
	infos map[string]fs.FileInfo
	lists map[string][]string
}

// stat returns nil for what cannot be reached.
func (d disk) stat(path string) fs.FileInfo {
	info, known := d.infos[path]
	if !known {
		info, _ = os.Stat(path)
		d.infos[path] = info
	}
	return info
}

func (d disk) list(path string) []string {
	names, known := d.lists[path]
	if !known {
		if folder, err := os.Open(path); err == nil {
			names, _ = folder.Readdirnames(-1)
			_ = folder.Close()
		}
		d.lists[path] = names
	}
	return names
}
