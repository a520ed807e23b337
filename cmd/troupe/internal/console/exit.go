package console

import (
	"cmp"
	"errors"
	"fmt"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
	"github.com/troupe/troupe/internal/suggest"
)

// The exit codes.
const (
	ExitDone    = 0
	ExitFailed  = 1
	ExitUsage   = 2
	ExitWaiting = 3
)

// ErrReported fails a command that has already said why.
var ErrReported = errors.New("failed")

// usageError is a command line that cannot be right, as opposed to work that failed.
type usageError struct{ error }

// Usagef returns an error that ends the command with [ExitUsage].
func Usagef(format string, args ...any) error { return usageError{fmt.Errorf(format, args...)} }

// Report prints err as one line and returns the exit code for it.
func (c *Console) Report(err error) int {
	switch {
	case err == nil:
		return ExitDone
	case errors.Is(err, troupe.ErrWaiting):
		return ExitWaiting
	case errors.Is(err, ErrReported):
		return ExitFailed
	}
	c.Note(term.Red, "troupe: %v", err)
	if errors.As(err, new(usageError)) || errors.Is(err, troupe.ErrInvalid) {
		return ExitUsage
	}
	return ExitFailed
}

// Unknown says that name is none of known, and what might be meant.
func Unknown(kind, name string, known []string) error {
	return Usagef("unknown %s %q%s", kind, name, cmp.Or(suggest.Hint(name, known), Choices(known)))
}

// Choices lists names for the end of an error, if there are any.
func Choices(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return " (choose from " + printable.Brief(strings.Join(names, ", "), 200) + ")"
}
