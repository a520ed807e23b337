package htmltext

import (
	"github.com/troupe/troupe/document/internal/prose"
)

// maxSpan is the standard's limit on colspan.
const maxSpan = 1000

type table struct {
	*prose.Table
	row int
	// coveredTo has, for a column, the first row that no cell from above reaches.
	coveredTo map[int]int
}

func (r *reader) beginTablePart(t tag, e *element, isLayout bool) {
	grid := e.table
	switch isCell := t.name == "td" || t.name == "th"; {
	case t.name == "table" && !isLayout && t.attrs["role"] != "presentation":
		e.table, e.list = &table{Table: r.out.Table(), coveredTo: map[int]int{}}, nil
		r.marker, e.end = "", e.table.End
	case t.name == "table":
		r.out.Gap()
		e.table, e.end = nil, r.out.Gap
	case t.name == "caption", t.name == "tr" && grid == nil:
		r.out.Line()
		e.end = r.out.Line
	case grid == nil:
		r.space = true
	case isCell:
		grid.skipCovered()
		r.space = false
		mark := r.out.Mark()
		e.end = func() { grid.addCell(t, r.out.Take(mark)) }
	case t.name == "tr":
		grid.EndRow()
		e.end = func() { grid.skipCovered(); grid.EndRow(); grid.row++ }
	default: // no cell reaches from one group of rows into the next
		clear(grid.coveredTo)
	}
}

func (t *table) skipCovered() {
	for t.coveredTo[t.Width()] > t.row {
		t.Cell(prose.MergedUp)
	}
}

func (t *table) addCell(cell tag, text string) {
	width, height := min(max(cell.number("colspan", 1), 1), maxSpan), cell.number("rowspan", 1)
	if height == 0 { // to the end
		height = 1 << 30
	}
	for column := t.Width(); height > 1 && column < min(t.Width()+width, maxSpan); column++ {
		t.coveredTo[column] = t.row + height
	}
	t.Cell(text)
	t.Repeat(prose.MergedLeft, width-1)
}
