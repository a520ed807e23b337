// Package sandbox starts a process that can read only the system and some folders,
// write only some folders, and reach no network.
//
//	err := sandbox.Start(cmd, sandbox.Policy{Read: []string{scripts}, Write: []string{data}})
//
// It needs Linux 6.7 or later with Landlock. Anywhere else Start fails, and
// nothing runs. The calling program itself is not confined.
package sandbox

import "errors"

// ErrUnavailable means that this system cannot confine a process.
var ErrUnavailable = errors.New("the sandbox needs Linux 6.7 or later with Landlock enabled")

// A Policy lists what a process may use besides the system's programs and settings.
type Policy struct {
	Read, Write []string
}
