package term

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"golang.org/x/term"

	"github.com/troupe/troupe/internal/textfile"
)

// MaxInput is the most bytes in a paste, or in a line from a pipe.
const MaxInput = 16 << 20

// ErrInterrupt is Ctrl-C at a prompt.
var ErrInterrupt = errors.New("interrupted")

// An Editor reads lines: with editing and history on a terminal, plainly from anything else.
type Editor struct {
	// Complete returns the whole lines that Tab chooses from.
	Complete func() []string
	// Warn, if set, is told when piped text may not have been read rightly.
	Warn func(note string)

	in, out *os.File // set when lines are edited
	keys    *keys
	history history

	blocks  *bufio.Scanner
	lines   []string  // the rest of the last block
	prompts io.Writer // where a plain prompt goes, if a person is there to read it
}

// NewEditor returns an editor that reads in and shows prompts on out.
func NewEditor(in io.Reader, out io.Writer) *Editor {
	if IsTerminal(in) && understandsEscapes(out) {
		return &Editor{in: in.(*os.File), out: out.(*os.File), keys: &keys{in: bufio.NewReader(in)}}
	}
	e := &Editor{blocks: bufio.NewScanner(in), prompts: io.Discard}
	e.blocks.Buffer(nil, MaxInput)
	e.blocks.Split(wholeLines)
	if IsTerminal(in) {
		e.prompts = out
	}
	return e
}

// Remember adds a line to the history.
func (e *Editor) Remember(line string) {
	if e.keys != nil {
		e.history.lines = slices.Compact(append(e.history.lines, e.keys.abbreviate(line)))
	}
}

// ReadLine returns the next line, [io.EOF] for Ctrl-D or [ErrInterrupt] for Ctrl-C.
// The terminal is raw only during the call. Once ctx has ended a call, the editor must not be used again.
func (e *Editor) ReadLine(ctx context.Context, prompt string) (string, error) {
	if e.keys == nil {
		fmt.Fprint(e.prompts, prompt)
		return Await(ctx, e.scan)
	}
	saved, err := term.MakeRaw(int(e.in.Fd()))
	if err != nil {
		return "", fmt.Errorf("cannot read the terminal: %w", err)
	}
	defer func() { _ = term.Restore(int(e.in.Fd()), saved) }()

	screen := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{e.keys, e.out}, prompt)
	screen.History = &e.history
	screen.AutoCompleteCallback = e.complete
	if width, height, err := term.GetSize(int(e.out.Fd())); err == nil && width > 0 {
		_ = screen.SetSize(width, height)
	}
	screen.SetBracketedPasteMode(true)
	defer screen.SetBracketedPasteMode(false)

	return Await(ctx, func() (string, error) {
		e.keys.interrupted = false
		line, err := screen.ReadLine()
		if err != nil {
			fmt.Fprint(e.out, "\r\n")
			return "", err
		}
		if e.keys.interrupted {
			return "", ErrInterrupt
		}
		return e.keys.expand(line), nil
	})
}

func (e *Editor) scan() (string, error) {
	if len(e.lines) == 0 && e.blocks.Scan() {
		text := textfile.Decode(e.blocks.Bytes(), "")
		if note := text.Note("stdin"); note != "" && e.Warn != nil {
			e.Warn(note)
		}
		e.lines = strings.Split(strings.TrimSuffix(text.String(), "\n"), "\n")
	}
	switch {
	case len(e.lines) > 0:
		line := e.lines[0]
		e.lines = e.lines[1:]
		return line, nil
	case errors.Is(e.blocks.Err(), bufio.ErrTooLong):
		return "", fmt.Errorf("a line of input is over %d MiB; send less at once", MaxInput>>20)
	case e.blocks.Err() != nil:
		return "", e.blocks.Err()
	}
	return "", io.EOF
}

// complete extends the line as far as all its completions agree.
func (e *Editor) complete(line string, cursor int, key rune) (string, int, bool) {
	if key != '\t' || e.Complete == nil || cursor != len(line) {
		return "", 0, false
	}
	var common []rune
	for _, candidate := range e.Complete() {
		if !strings.HasPrefix(candidate, line) {
			continue
		}
		if common == nil {
			common = []rune(candidate)
		}
		for !strings.HasPrefix(candidate, string(common)) {
			common = common[:len(common)-1]
		}
	}
	return string(common), len(string(common)), common != nil
}

// history holds only what [Editor.Remember] was given, so answers to the chat's questions stay out of it.
type history struct{ lines []string }

func (h *history) Add(string)      {}
func (h *history) Len() int        { return len(h.lines) }
func (h *history) At(i int) string { return h.lines[len(h.lines)-1-i] }
