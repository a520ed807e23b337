// Package disktest gives a test a small disk of its own, which really fills up.
package disktest

import (
	"crypto/rand"
	"errors"
	"io"
	"os"
	"syscall"
	"testing"
)

// Fill takes all the free space of a disk from [Run], as another program might, until free is called.
func Fill(t *testing.T, dir string) (free func()) {
	t.Helper()
	filler, err := os.CreateTemp(dir, "filler")
	if err != nil {
		t.Fatal(err)
	}
	defer filler.Close()
	if _, err := io.CopyN(filler, rand.Reader, 1<<30); !errors.Is(err, syscall.ENOSPC) {
		t.Fatalf("the disk did not fill up: %v", err)
	}
	return func() { os.Remove(filler.Name()) }
}
