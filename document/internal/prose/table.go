package prose

import "strings"

// A merged cell has its text once. The other places that it covers point there.
const (
	MergedLeft = "←"
	MergedUp   = "↑"
)

// A Table writes each row on one line. A table inside a cell has semicolons between its own cells.
type Table struct {
	w           *Writer
	nested      bool
	rows, cells int
}

// Table starts a table, which must be ended.
func (w *Writer) Table() *Table {
	w.Gap()
	w.tables++
	return &Table{w: w, nested: w.tables > 1}
}

var oneLine = strings.NewReplacer("|", `\|`, "\r\n", "<br>", "\n", "<br>", "\r", "<br>", "\v", "<br>", "\f", "<br>")

// Cell adds a cell to the row.
func (t *Table) Cell(text string) {
	if t.cells++; t.cells == 1 {
		t.w.Line()
	}
	switch {
	case t.nested && t.cells > 1:
		t.w.Write("; ", text)
	case t.nested:
		t.w.Write(text)
	case text == "":
		t.w.Write("| ")
	case strings.ContainsAny(text, "|\r\n\v\f"):
		t.w.Write("| ", oneLine.Replace(text), " ")
	default: // the replacer would copy it twice
		t.w.Write("| ", text, " ")
	}
}

// Repeat adds n equal cells.
func (t *Table) Repeat(text string, n int) {
	for ; n > 0 && !t.w.Full; n-- {
		t.Cell(text)
	}
}

// Width returns the number of cells in the row so far.
func (t *Table) Width() int { return t.cells }

// EndRow ends the row, if it has cells.
func (t *Table) EndRow() {
	if t.cells == 0 {
		return
	}
	if t.rows++; !t.nested {
		t.w.Write("|")
		if t.rows == 1 {
			t.w.Write("\n", strings.Repeat("|-", t.cells), "|")
		}
	}
	t.cells = 0
	t.w.Line()
}

// End ends the table.
func (t *Table) End() {
	t.EndRow()
	t.w.tables--
	t.w.Gap()
}
