// Package sandbox starts a process under limits that the kernel enforces. A [Watch]
// keeps it from troupe's own files. Under a [Policy] it can also read only the system
// and some folders, write only some folders, and reach no network.
//
//	err := sandbox.Start(cmd, &sandbox.Policy{Read: []string{scripts}, Write: []string{data}}, &sandbox.Watch{})
//
// A policy needs Linux 6.7 or later with Landlock, and a watch Linux 5.19. Anywhere
// else Start fails, and nothing runs. The calling program itself is not confined.
package sandbox

import (
	"errors"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
)

// ErrUnavailable means that this system cannot confine a process.
var ErrUnavailable = errors.New("the sandbox needs Linux 6.7 or later with Landlock enabled")

// A Policy lists what a process may use besides the system's programs and settings.
type Policy struct {
	Read, Write []string
}

// A Watch refuses the system calls of a process and its descendants that package protect
// forbids. Landlock cannot do that: it has no rule for one file in a writable folder.
type Watch struct{ refusal atomic.Pointer[error] }

// Refusal returns the first thing that was refused, or nil.
func (w *Watch) Refusal() error {
	if w == nil || w.refusal.Load() == nil {
		return nil
	}
	return *w.refusal.Load()
}

func systemPaths() []string {
	return []string{"/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/etc", "/opt", "/proc", "/sys", "/nix/store", "/dev/random", "/dev/urandom"}
}

// SearchPath removes the folders that cannot be read from a value of PATH. A
// shell would fail on a program in one, rather than go on to the system's.
func (p Policy) SearchPath(list string) string {
	var roots []string
	for _, root := range slices.Concat(systemPaths(), p.Read, p.Write) {
		roots = append(roots, resolved(root))
	}
	return strings.Join(slices.DeleteFunc(filepath.SplitList(list), func(folder string) bool {
		actual := resolved(folder)
		return filepath.IsAbs(folder) && !slices.ContainsFunc(roots, func(root string) bool { return strings.HasPrefix(actual, root) })
	}), string(filepath.ListSeparator))
}

// resolved follows links where it can, and ends the path with a slash.
func resolved(path string) string {
	if target, err := filepath.EvalSymlinks(path); err == nil {
		path = target
	}
	return strings.TrimSuffix(path, "/") + "/"
}
