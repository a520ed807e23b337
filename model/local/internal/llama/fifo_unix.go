//go:build unix

package llama

import "golang.org/x/sys/unix"

// makeFIFO makes a file that blocks whoever opens it.
func makeFIFO(path string) { _ = unix.Mkfifo(path, 0o600) }
