//go:build !linux

package disktest

import "testing"

// Run skips the test, which needs Linux.
func Run(t *testing.T, _ int, _ func(dir string)) { t.Skip("a small disk needs Linux") }
