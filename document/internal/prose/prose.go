// Package prose collects a document's text as Markdown of a bounded size, with notes on what is missing.
package prose

import (
	"bytes"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

// MaxBytes limits the text of one file.
const MaxBytes = 16 << 20

// A Writer is ready for use as it is.
type Writer struct {
	// Full is set once text was lost to the limit. Readers stop then.
	Full bool

	text    []byte
	notes   []string
	skipped map[string]int
	tables  int
	// struckTo is the end of the last struck text, or 0 if a mark has come since.
	struckTo int
	// shiftedTo is the end of the last text that was raised or lowered, or 0.
	shiftedTo int
	raised    bool
}

// Only [Writer.Page] may write a form feed.
var controls = strings.NewReplacer("\r\n", "\n", "\r", "\n", "\v", "\n", "\f", "\n", "\x00", "", "\u00ad", "")

// Write adds as much of the texts as fits.
func (w *Writer) Write(texts ...string) {
	for _, text := range texts {
		if w.shiftedTo > 0 && w.shiftedTo == len(w.text) && StartsWithDigit(text) && w.EndsWithDigit() {
			text = " " + text // or log₂8 would read as log28
		}
		if room := MaxBytes - len(w.text); len(text) > room {
			text, w.Full = strings.ToValidUTF8(text[:room], ""), true
		}
		if strings.ContainsAny(text, "\r\v\f\x00\u00ad") {
			text = controls.Replace(text)
		}
		w.text = append(w.text, text...)
	}
}

// Grow makes room for about n more bytes, so that a long text is not copied as it grows.
func (w *Writer) Grow(n int) { w.text = slices.Grow(w.text, max(0, min(n, MaxBytes-len(w.text)))) }

// String returns the text so far.
func (w *Writer) String() string { return string(w.text) }

// EndsWith reports whether the text so far ends with suffix.
func (w *Writer) EndsWith(suffix string) bool { return bytes.HasSuffix(w.text, []byte(suffix)) }

func (w *Writer) atTop() bool { return len(w.text) == 0 || w.EndsWith("\f") }

// Line starts a new line, unless one has just started.
func (w *Writer) Line() {
	if !w.atTop() && !w.EndsWith("\n") {
		w.Write("\n")
	}
}

// Gap starts a new paragraph, which in a table's cell is only a new line.
func (w *Writer) Gap() {
	if w.Line(); !w.atTop() && !w.EndsWith("\n\n") && w.tables == 0 {
		w.Write("\n")
	}
}

// Block writes a paragraph.
func (w *Writer) Block(texts ...string) {
	w.Gap()
	w.Write(texts...)
	w.Gap()
}

// Page starts a slide or a sheet.
func (w *Writer) Page(heading string) {
	if len(w.text) > 0 && len(w.text) < MaxBytes-1 {
		w.text = append(bytes.TrimRight(w.text, "\n"), "\n\f"...)
	}
	w.Block("# ", heading)
}

// Struck writes text that is struck through. It goes on from such text just before it.
func (w *Writer) Struck(text string) {
	if strings.TrimSpace(text) == "" {
		w.Write(text)
		return
	}
	if between := string(w.text[w.struckTo:min(len(w.text), w.struckTo+2)]); w.struckTo > 0 && !w.Full && (between == "" || between == " ") {
		w.text = append(w.text[:w.struckTo-len("~~")], between...)
	} else {
		w.Write("~~")
	}
	w.Write(text, "~~")
	w.struckTo = len(w.text)
}

// Link follows a link's text with its address, unless the text has just given it.
func (w *Writer) Link(address string) {
	if address != "" && !w.EndsWith(strings.TrimPrefix(address, "mailto:")) && !w.EndsWith(strings.TrimSuffix(address, "/")) {
		w.Write(" (", address, ")")
	}
}

// Mark returns the present place, for [Writer.Take].
func (w *Writer) Mark() int {
	w.struckTo = 0
	return len(w.text)
}

// Take removes what was written since a mark, and returns it without space at its ends.
func (w *Writer) Take(mark int) string {
	mark = min(mark, len(w.text))
	text := string(bytes.TrimSpace(w.text[mark:]))
	w.text, w.struckTo, w.shiftedTo = w.text[:mark], 0, 0
	return text
}

// Capture returns what write writes, instead of keeping it.
func (w *Writer) Capture(write func()) string {
	mark := w.Mark()
	write()
	return w.Take(mark)
}

// Note adds a note for the sender, once.
func (w *Writer) Note(note string) {
	if !slices.Contains(w.notes, note) {
		w.notes = append(w.notes, note)
	}
}

// Skip counts something that was not read, such as a "hidden row".
func (w *Writer) Skip(noun string) {
	if w.skipped == nil {
		w.skipped = map[string]int{}
	}
	w.skipped[noun]++
}

// Placeholder is like Skip, but also shows the model where the thing is, and how its author described it.
func (w *Writer) Placeholder(noun, description string) {
	w.Skip(noun)
	if description = strings.Join(strings.Fields(description), " "); description != "" {
		description = ": " + description
	}
	w.Write("[", noun, description, "]")
}

// Result returns the text and the notes.
func (w *Writer) Result() troupe.FileText {
	for _, noun := range slices.Sorted(maps.Keys(w.skipped)) {
		if n := w.skipped[noun]; n == 1 {
			w.Note(fmt.Sprintf("its 1 %s was not read", noun))
		} else {
			w.Note(fmt.Sprintf("its %d %ss were not read", n, noun))
		}
	}
	text := w.Take(0)
	if w.Full {
		w.Note(fmt.Sprintf("only the first %d MiB of its text were read", MaxBytes>>20))
	} else if text == "" {
		w.Note("no text was found in it")
	}
	return troupe.FileText{Text: text, Notes: w.notes}
}
