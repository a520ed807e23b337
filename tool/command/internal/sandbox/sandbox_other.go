//go:build !linux

package sandbox

import "os/exec"

// Available reports whether this system can confine a process.
func Available() bool { return false }

// Start always fails on this system.
func Start(*exec.Cmd, *Policy, *Watch) error { return ErrUnavailable }

// CanWatch reports whether this system can keep a process from troupe's own files.
func CanWatch() bool { return false }

// GainsRights reports whether a program gets rights that a watch would keep from it.
func GainsRights(string) bool { return false }
