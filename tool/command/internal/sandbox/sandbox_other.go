//go:build !linux

package sandbox

import "os/exec"

// Available reports whether this system can confine a process.
func Available() bool { return false }

// Start always fails on this system.
func Start(*exec.Cmd, Policy) error { return ErrUnavailable }
