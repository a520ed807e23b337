package download

import (
	"fmt"
	"io"
	"os"

	"github.com/dustin/go-humanize"
	"golang.org/x/term"
)

// Files below this size arrive too quickly for a meter to help.
const meteredSize = 8 << 20

// A meter shows progress: in place on a terminal, else a line for each fifth.
type meter struct {
	w        io.Writer
	size     int64
	shown    int64 // the percentage last shown
	terminal bool
	drawn    bool
}

func newMeter(w io.Writer, name string, have, size int64) *meter {
	m := &meter{w: w, size: size, shown: 100 * have / max(size, 1)}
	if file, ok := w.(*os.File); ok {
		m.terminal = term.IsTerminal(int(file.Fd()))
	}
	resuming := ""
	if have > 0 {
		resuming = ", resuming at " + humanize.Bytes(uint64(have))
	}
	_, _ = fmt.Fprintf(w, "Downloading %s (%s%s)\n", name, humanize.Bytes(uint64(size)), resuming)
	return m
}

func (m *meter) show(have int64) {
	percent := 100 * have / m.size
	if m.size < meteredSize || percent == m.shown || !m.terminal && percent/20 == m.shown/20 {
		return
	}
	m.shown, m.drawn = percent, true
	format := "  %3d%%  %s of %s\n"
	if m.terminal {
		format = "\r  %3d%%  %s of %s  "
	}
	_, _ = fmt.Fprintf(m.w, format, percent, humanize.Bytes(uint64(have)), humanize.Bytes(uint64(m.size)))
}

func (m *meter) close() {
	if m.terminal && m.drawn {
		_, _ = fmt.Fprintln(m.w)
	}
}
