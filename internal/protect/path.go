package protect

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strconv"
	"strings"
	"syscall"
)

const maxLinks = 40 // as in Linux

// A Caller is the process that a path is meant for.
type Caller struct {
	// Dir is where its relative paths start.
	Dir string
	// PID is 0 for one that has not started.
	PID int
}

// A trail leads from the root to a file, through no link.
type trail []step

type step struct {
	path string
	// info is nil if there is no such file.
	info fs.FileInfo
}

func (t trail) last() step { return t[len(t)-1] }

// Resolve returns where a path leads, even if its end does not exist.
func (c Caller) Resolve(path string) string {
	trails, _ := c.follow(path, true)
	return trails[len(trails)-1].last().path
}

// IsFile reports whether a name is that of a plain file, rather than a folder or a link.
func (c Caller) IsFile(path string) bool {
	trails, _ := c.follow(path, false)
	info := trails[0].last().info
	return info != nil && info.Mode().IsRegular()
}

// follow walks a path as the system would. If it ends in a link and toTarget is set,
// there is a trail to each link and one to the target. Past an error, names are taken as written.
func (c Caller) follow(path string, toTarget bool) (trails []trail, failure error) {
	var t trail
	names := t.enter(c.join(path))
	for links := 0; len(names) > 0; {
		next := names[0]
		switch names = names[1:]; next {
		case "", ".":
			continue
		case "..":
			t = t[:max(1, len(t)-1)]
			continue
		}
		here := step{path: filepath.Join(t.last().path, plainName(next))}
		info, err := os.Lstat(here.path)
		if here.info = info; err != nil && !errors.Is(err, fs.ErrNotExist) && !errors.Is(err, syscall.ENOTDIR) {
			failure = err
		}
		// Windows has links of other kinds, such as junctions.
		if err != nil || info.Mode()&(fs.ModeSymlink|fs.ModeIrregular) == 0 || len(names) == 0 && !toTarget {
			t = append(t, here)
			continue
		}
		target, err := c.readLink(here.path)
		if links++; links > maxLinks {
			err = syscall.ELOOP
		}
		if err != nil {
			t, failure = append(t, here), err
			continue
		}
		if len(names) == 0 {
			trails = append(trails, append(slices.Clone(t), here))
		}
		names = append(t.enter(target), names...)
	}
	return append(trails, t), failure
}

// join leaves ".." in place, since it may follow a link. Windows removes it first.
func (c Caller) join(path string) string {
	switch {
	case runtime.GOOS != "windows" && filepath.IsAbs(path):
		return path
	case runtime.GOOS != "windows":
		return c.Dir + "/" + path
	case filepath.IsAbs(path):
		return filepath.Clean(path)
	}
	rest := path[len(filepath.VolumeName(path)):]
	if rest != "" && os.IsPathSeparator(rest[0]) {
		return filepath.Join(filepath.VolumeName(c.Dir), rest)
	}
	return filepath.Join(c.Dir, rest)
}

// enter returns the names of a path, and goes back to the root if it starts there.
func (t *trail) enter(path string) []string {
	volume := filepath.VolumeName(path)
	if filepath.IsAbs(path) || len(*t) == 0 {
		root := volume + string(filepath.Separator)
		info, _ := os.Stat(root)
		*t = trail{{root, info}}
	}
	return strings.Split(filepath.ToSlash(path[len(volume):]), "/")
}

// plainName drops what Windows ignores: a stream's name, and final dots and spaces.
func plainName(name string) string {
	if runtime.GOOS == "windows" {
		name, _, _ = strings.Cut(name, ":")
		return strings.TrimRight(name, ". ")
	}
	return name
}

// readLink reads the links of /proc as the caller would.
func (c Caller) readLink(path string) (string, error) {
	switch {
	case c.PID != 0 && (path == "/proc/self" || path == "/proc/thread-self"):
		return strconv.Itoa(c.PID), nil
	case c.PID == 0 && strings.HasPrefix(path, "/proc/"+strconv.Itoa(os.Getpid())+"/") && strings.HasSuffix(path, "/cwd"):
		return c.Dir, nil
	}
	return os.Readlink(path)
}

// isEnvironment reports whether a file shows another process's variables or, with
// orHolds, whether a folder holds such a file.
func (c Caller) isEnvironment(path string, orHolds bool) bool {
	rest, inProc := strings.CutPrefix(path+"/", "/proc/")
	if !inProc || runtime.GOOS != "linux" {
		return false
	}
	process, _, _ := strings.Cut(rest, "/")
	if pid, err := strconv.Atoi(process); err != nil || pid == c.PID {
		return orHolds && rest == ""
	}
	last := filepath.Base(path)
	return last == "environ" || last == "mem" || orHolds && strings.Trim(strings.Replace(rest, "task", "", 1), "0123456789/") == ""
}

// Within reports whether path is dir or lies below it. Both are clean.
func Within(dir, path string) bool {
	rest, err := filepath.Rel(dir, path)
	return err == nil && rest != ".." && !strings.HasPrefix(rest, ".."+string(filepath.Separator))
}
