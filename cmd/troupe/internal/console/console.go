// Package console is how every command deals with its user: the standard streams,
// signals, usage errors and exit codes.
package console

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/internal/printable"
	"github.com/troupe/troupe/internal/textfile"
)

// A Console is the streams of one command line. Results go to Stdout, and progress to Stderr.
type Console struct {
	Stdin  io.Reader
	Stdout *Output
	Stderr io.Writer
	// JSON says that results are wanted as JSON.
	JSON bool
	// Live says that a person reads Stdout as it is written.
	Live bool
	// OutStyle and ErrStyle suit Stdout and Stderr.
	OutStyle, ErrStyle term.Style
}

// New returns a console that uses colour on the streams that are terminals.
func New(stdin io.Reader, stdout, stderr io.Writer) *Console {
	return &Console{
		Stdin: stdin, Stdout: &Output{to: stdout}, Stderr: stderr,
		Live: term.IsTerminal(stdout), OutStyle: term.StyleOf(stdout), ErrStyle: term.StyleOf(stderr),
	}
}

// Note writes a line of progress. Control characters in its arguments are made visible.
func (c *Console) Note(attribute term.Attribute, format string, args ...any) {
	fmt.Fprintln(c.Stderr, c.ErrStyle.Paint(attribute, printable.Line(fmt.Sprintf(format, args...))))
}

// Warn tells of something that was left out or guessed.
func (c *Console) Warn(note string) { c.Note(term.Yellow, "%s", note) }

// Hint prints a command to copy.
func (c *Console) Hint(label, command string) { c.Note(term.Dim, "%s: %s", label, command) }

// Heading returns the first row of a table.
func (c *Console) Heading(titles ...string) []string {
	for i, title := range titles {
		titles[i] = c.OutStyle.Paint(term.Bold, title)
	}
	return titles
}

// ReportFile says what was done with a file, such as "created".
func (c *Console) ReportFile(action, path string) {
	if c.JSON {
		c.Stdout.JSON(map[string]string{"file": path, "action": action})
	} else {
		c.Stdout.Text(action + " " + path)
	}
}

// ReadStdin returns all of stdin as text, without the line ends that close it.
func (c *Console) ReadStdin(ctx context.Context) (string, error) {
	return term.Await(ctx, func() (string, error) {
		data, err := io.ReadAll(io.LimitReader(c.Stdin, term.MaxInput+1))
		if err != nil {
			return "", err
		}
		if len(data) > term.MaxInput {
			return "", Usagef("stdin is over %d MiB; send less at once", term.MaxInput>>20)
		}
		text := textfile.Decode(data, "")
		if text.Binary() {
			return "", Usagef("stdin is not text; send a file with --attach")
		}
		if note := text.Note("stdin"); note != "" {
			c.Warn(note)
		}
		return strings.TrimRight(text.String(), "\n"), nil
	})
}
