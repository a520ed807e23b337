package term

import (
	"bufio"
	"bytes"
	"fmt"
	"strings"
	"unicode"

	"github.com/troupe/troupe/internal/printable"
)

const (
	pasteStart = "\x1b[200~"
	pasteEnd   = "\x1b[201~"
	ctrlC      = 0x03
	ctrlE      = "\x05"
	// maxInlinePaste is the longest paste, in bytes, that is edited like typed text.
	maxInlinePaste = 1000
)

// keys stands between the keyboard and the line editor, which by itself takes
// Ctrl-C for the end of input and sends each line of a paste on its own. It hands
// over one key at a time, so that what is typed ahead waits for the next prompt.
type keys struct {
	in          *bufio.Reader
	ready       bytes.Buffer
	interrupted bool
	pastes      []string // pairs of a label and its text
}

func (k *keys) Read(p []byte) (int, error) {
	for k.ready.Len() == 0 {
		if err := k.next(); err != nil {
			return 0, err
		}
	}
	return k.ready.Read(p)
}

func (k *keys) next() error {
	if k.skip(pasteStart) {
		return k.paste()
	}
	key, err := k.in.ReadByte()
	if err != nil {
		return err
	}
	if key == ctrlC {
		k.interrupted = true
		k.ready.WriteString(ctrlE + "^C\r")
		return nil
	}
	if key == '\r' && k.in.Buffered() > 0 {
		k.skip("\n")
	}
	return k.ready.WriteByte(key)
}

// skip consumes marker if it comes next. It waits only while the input may still be that.
func (k *keys) skip(marker string) bool {
	for n := 1; n <= len(marker); n++ {
		if next, _ := k.in.Peek(n); string(next) != marker[:n] {
			return false
		}
	}
	_, _ = k.in.Discard(len(marker))
	return true
}

func (k *keys) paste() error {
	var text strings.Builder
	for !k.skip(pasteEnd) {
		b, err := k.in.ReadByte()
		if err != nil {
			return err
		}
		if text.Len() <= MaxInput {
			text.WriteByte(b)
		}
	}
	if text.Len() > MaxInput {
		return fmt.Errorf("the paste is over %d MiB; send less at once", MaxInput>>20)
	}
	k.ready.WriteString(k.abbreviate(strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(text.String())))
	return nil
}

// abbreviate returns text if it can be edited on a line, else a label that [keys.expand] knows.
func (k *keys) abbreviate(text string) string {
	if len(text) <= maxInlinePaste && !strings.ContainsFunc(text, unicode.IsControl) {
		return text
	}
	size := fmt.Sprintf("%d bytes", len(text))
	if lines := strings.Count(strings.TrimSuffix(text, "\n"), "\n") + 1; lines > 1 {
		size = fmt.Sprintf("%d lines", lines)
	}
	label := fmt.Sprintf("[paste %d, %s: %s]", len(k.pastes)/2+1, size, printable.Brief(text[:min(len(text), 200)], 24))
	label = strings.ReplaceAll(label, string(unicode.ReplacementChar), "?") // the editor would drop it
	k.pastes = append(k.pastes, label, text)
	return label
}

func (k *keys) expand(line string) string { return strings.NewReplacer(k.pastes...).Replace(line) }
