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
// running text are read one by one, but single lines side by side are read as a row.
func inReadingOrder(shapes []shape) []shape {
	if len(shapes) < 2 {
		return shapes
	}
	columns, columnCut := widestGap(shapes, across)
	rows, rowCut := widestGap(shapes, down)
	switch {
	case len(shapes) > maxOrdered:
	case columnCut > 0 && (rowCut == 0 || hasProse(columns[:columnCut]) && hasProse(columns[columnCut:])):
		return slices.Concat(inReadingOrder(columns[:columnCut]), inReadingOrder(columns[columnCut:]))
	case rowCut > 0:
		return slices.Concat(inReadingOrder(rows[:rowCut]), inReadingOrder(rows[rowCut:]))
	}
	return rows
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
