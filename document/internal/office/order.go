package office

import (
	"cmp"
	"slices"
)

// A box has a shape's start and end, across and down.
type box [2][2]int

const (
	across = iota
	down
	// maxOrdered is the most shapes in which columns are looked for.
	maxOrdered = 300
)

// inReadingOrder goes from the top down and from the left to the right. Columns of
// running text are read one by one, but other boxes side by side make a row.
func inReadingOrder(shapes []shape) [][]shape {
	if len(shapes) < 2 {
		return slices.Collect(slices.Chunk(shapes, 1))
	}
	columns, columnCut := widestGap(shapes, across)
	rows, rowCut := widestGap(shapes, down)
	switch isProse := hasProse(columns[:columnCut]) && hasProse(columns[columnCut:]); {
	case len(shapes) > maxOrdered:
	case columnCut > 0 && (rowCut == 0 || isProse):
		left, right := inReadingOrder(columns[:columnCut]), inReadingOrder(columns[columnCut:])
		if len(left) == 1 && len(right) == 1 && !isProse && !slices.ContainsFunc(shapes, shape.standsAlone) {
			return [][]shape{slices.Concat(left[0], right[0])}
		}
		return slices.Concat(left, right)
	case rowCut > 0:
		return slices.Concat(inReadingOrder(rows[:rowCut]), inReadingOrder(rows[rowCut:]))
	}
	return slices.Collect(slices.Chunk(rows, 1))
}

// standsAlone reports whether a shape is unfit for a cell of a table.
func (s shape) standsAlone() bool {
	return s.name == "graphicFrame" || s.name == "grpSp" || s.isContent() || s.kind() == "dt" || s.kind() == "ftr" || s.child("table") != none
}

// writeInOrder writes the shapes of a slide. Rows of boxes become a table, so that each value keeps its label.
func (a *archive) writeInOrder(shapes []shape, write func(shape)) {
	for rows := inReadingOrder(shapes); len(rows) > 0; {
		end := 1
		for len(rows[0]) > 1 && end < len(rows) && len(rows[end]) > 1 {
			end++
		}
		if len(rows[0]) > 1 && (end > 1 || !hasProse(rows[0])) {
			a.writeGrid(rows[:end], write)
		} else {
			for _, s := range rows[0] {
				write(s)
			}
		}
		rows = rows[end:]
	}
}

func (a *archive) writeGrid(rows [][]shape, write func(shape)) {
	columns := slices.MaxFunc(rows, func(a, b []shape) int { return cmp.Compare(len(a), len(b)) })
	table := a.out.Table()
	for _, row := range rows {
		for i, s := range row {
			// A row that lacks a box has an empty cell in its place.
			for table.Width()+len(row)-i < len(columns) && columns[table.Width()].box[across][1] <= s.box[across][0]+(s.box[across][1]-s.box[across][0])/5 {
				table.Cell("")
			}
			table.Cell(a.out.Capture(func() { write(s) }))
		}
		table.Repeat("", len(columns)-table.Width())
		table.EndRow()
	}
	table.End()
}

// widestGap sorts shapes along an axis, and returns the index after the widest gap, or 0 if there is none.
func widestGap(shapes []shape, axis int) (sorted []shape, cut int) {
	sorted = slices.SortedStableFunc(slices.Values(shapes), func(a, b shape) int {
		return cmp.Or(cmp.Compare(a.box[axis][0], b.box[axis][0]), cmp.Compare(a.box[1-axis][0], b.box[1-axis][0]))
	})
	reach, widest := sorted[0].box[axis][0], 0
	for i, s := range sorted {
		start, end := s.box[axis][0], s.box[axis][1]
		if gap := start - reach; gap > widest {
			widest, cut = gap, i
		}
		reach = max(reach, end-(end-start)/5) // frames overlap a little where their texts do not
	}
	return sorted, cut
}

func hasProse(shapes []shape) bool {
	return slices.ContainsFunc(shapes, func(s shape) bool {
		body, paragraphs := s.child("txBody"), 0
		if body == none {
			body = s.child("text-box")
		}
		for range body.all("p") {
			if paragraphs++; paragraphs > 1 {
				return true
			}
		}
		return s.isContent()
	})
}
