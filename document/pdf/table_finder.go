package pdf

import (
	"math"
	"slices"
)

// A tableFinder takes the rows of a document in order.
type tableFinder struct {
	tables []*table // the latest first
	// open is the table of the last row, while the lines since then are few and near each other.
	open *table
	// since counts the lines of text after that row, and lines all of them.
	since, lines int
	above        box
}

func (f *tableFinder) turnPage() {
	f.open, f.tables = nil, slices.DeleteFunc(f.tables, func(t *table) bool { return t.age >= maxAge })
	for _, t := range f.tables {
		t.age++
	}
}

// add returns the table of a row and the column of each cell, or nil for a line of text.
func (f *tableFinder) add(cells row, pageRunsLeft bool) (*table, []*tableColumn) {
	area := extent(cells)
	if math.Abs(area.y0-f.above.y1) > maxRowGap*cells[0].size || f.since > maxAside {
		f.open = nil
	}
	f.above, f.lines = area, f.lines+1
	if len(cells) == 1 {
		return f.addLone(cells)
	}
	if len(cells) > maxTableColumns || slices.ContainsFunc(cells, func(f fragment) bool { return leader.MatchString(f.text) && !cells.hasMoney() }) {
		f.since++
		return nil, nil
	}
	p := f.choose(cells)
	if len(cells) > len(p.table.columns) {
		p.table.runsLeft = cells.runsLeft(pageRunsLeft)
	}
	f.tables = slices.Insert(slices.DeleteFunc(f.tables, func(t *table) bool { return t == p.table }), 0, p.table)
	f.tables, f.open, f.since = f.tables[:min(len(f.tables), maxTables)], p.table, 0
	p.table.line = f.lines
	return p.table, p.take(cells)
}

// addLone takes a row of one cell. In the first column, or across several, that is a line of text.
func (f *tableFinder) addLone(cells row) (*table, []*tableColumn) {
	cell := cells[0]
	for _, t := range f.tables {
		// A sum of money, unlike a page's number, belongs to a table wherever it stands.
		if t != f.open && (len(t.columns) < 3 || !money.MatchString(cell.text)) {
			continue
		}
		from, to := t.under(cell)
		p := t.place(cells)
		if to-from > 1 || p.table == nil || p.slots[0]%2 == 0 {
			continue
		}
		at := t.columns[p.slots[0]/2]
		if at == t.start() && t == f.open && len(t.columns) > 2 {
			f.since = 1 // a run of rows that have only their names does not end a table
			return nil, nil
		}
		if at != t.start() && (p.aligned > 0 && (t == f.open || at.hasAmounts) || t == f.open && !at.hasBody && isFigure(cell.text)) {
			return t, []*tableColumn{at}
		}
	}
	f.since++
	return nil, nil
}

// choose lets a row join the table just above it if it fits, and an earlier one only if it lines up.
func (f *tableFinder) choose(cells row) placement {
	best := placement{table: &table{}, slots: make([]int, len(cells))}
	for i, t := range f.tables {
		follows := t == f.open && f.since == 0
		if t.takesForTitles(cells) && !follows {
			continue
		}
		p := t.place(cells)
		if t == f.open && p.isSure() {
			return p
		}
		fits := p.table != nil
		switch {
		case t == f.open:
			fits = fits && (p.odd == 0 && (t.hasBody() || follows || len(t.columns) > 2 || p.aligned > 0) || follows && (p.aligned > 0 || !t.hasBody()))
		case !t.hasBody(): // its titles may be at the foot of the last page
			fits = fits && i < 3 && p.odd == 0 && len(cells) > 2 && cells.hasMoney()
		case cells.hasMoney() && !p.isSure() && t.age > 0 && len(cells) > 2: // facing pages have different margins
			p = t.moved(cells[0].x0 - t.columns[0].x0).place(cells)
			fits = p.aligned == len(cells)
		default:
			isBroken := t.age == 1 && f.lines-t.line <= 2*maxAside // by no more than a footer and a header
			fits = p.isSure() && (cells.hasMoney() || p.aligned == len(cells) && (len(cells) > 2 || isBroken))
		}
		// The latest table wins, unless the row fills it: that may be a page's header or footer.
		if width := len(best.table.columns); fits && (width == 0 || width <= len(cells) && len(t.columns) > len(cells)) {
			best = p
		}
	}
	return best
}
