package pdf

import (
	"math"
	"regexp"
	"slices"
)

const (
	// maxTableColumns bounds the empty cells that are written for a row.
	maxTableColumns = 64
	// maxTables is how many are remembered, because a later row may carry one on.
	maxTables = 12
	// maxAge is for how many pages without a row a table is remembered.
	maxAge = 4
	// maxRowGap is the distance up to which a line is near the one above it.
	maxRowGap = 3.5
	// maxAside is how many lines of text may stand between two rows that do not line up.
	maxAside = 3
	// Cells line up within one of these distances. Words alone must do so exactly, since they may be a new table's titles.
	exactly, loosely = 0.05, 0.25
)

var year, money = regexp.MustCompile(`^(19|20)\d\d$`), regexp.MustCompile(`^\D{0,4}\d[\d.,' ]*[.,]\d\d\D{0,4}$`)

func isAmount(text string) bool { return isFigure(text) && !year.MatchString(text) }

// A table is the columns that some rows share. Other lines and page breaks may come between those.
type table struct {
	columns  []*tableColumn // from left to right
	runsLeft bool
	// age counts the pages since its last row, and line is that row's place in the document.
	age, line int
}

type tableColumn struct {
	// box covers its cells, of which title is the first and recent are the last few.
	box
	title  box
	recent []box
	// hasBody is set once there is more than a title.
	hasBody, hasAmounts bool
}

// A placement is where the cells of a row would go in a table.
type placement struct {
	table *table
	// slots has 2i+1 for a cell in column i, and 2i for one that needs a new column before that.
	slots []int
	// aligned counts the cells that line up with their columns, and odd those that should and do not.
	aligned, odd int
}

func (p placement) isSure() bool { return p.aligned >= 2 && p.odd == 0 }

// hasMoney passes over the first cell, where a section's number may look the same.
func (r row) hasMoney() bool {
	return slices.ContainsFunc(r[1:], func(f fragment) bool { return money.MatchString(f.text) }) || len(r) > 2 && money.MatchString(r[0].text)
}

func (r row) hasAmount() bool {
	return slices.ContainsFunc(r, func(f fragment) bool { return isAmount(f.text) })
}

func (t *table) takesForTitles(cells row) bool {
	return len(cells) >= len(t.columns) && !cells.hasAmount()
}

// startsWithTitle reports whether a cell shows that titles are set to the left.
func (t *table) startsWithTitle(cell fragment) bool {
	return slices.ContainsFunc(t.columns, func(c *tableColumn) bool {
		return math.Abs(cell.x0-c.title.x0) < exactly*cell.size && math.Abs(cell.x1-c.title.x1) > 2*exactly*cell.size
	})
}

func (t *table) hasBody() bool {
	return slices.ContainsFunc(t.columns, func(c *tableColumn) bool { return c.hasBody })
}

func (t *table) moved(by float64) *table {
	moved := &table{runsLeft: t.runsLeft}
	shift := matrix{a: 1, d: 1, e: by}
	for _, c := range t.columns {
		twin := &tableColumn{shift.box(c.box), shift.box(c.title), nil, c.hasBody, c.hasAmounts}
		for _, cell := range c.recent {
			twin.recent = append(twin.recent, shift.box(cell))
		}
		moved.columns = append(moved.columns, twin)
	}
	return moved
}

// start returns the column that is read first.
func (t *table) start() *tableColumn {
	if t.runsLeft {
		return t.columns[len(t.columns)-1]
	}
	return t.columns[0]
}

// under returns the range of columns that a cell overlaps. If it is empty, the cell stands before from.
func (t *table) under(cell fragment) (from, to int) {
	for from < len(t.columns) && t.columns[from].x1 <= cell.x0 {
		from++
	}
	for to = from; to < len(t.columns) && t.columns[to].x0 < cell.x1; {
		to++
	}
	return from, to
}

// place gives each cell a column of its own, in order, at the least cost. Its result has no table if it cannot.
func (t *table) place(cells row) placement {
	type way struct {
		cost     float64
		slot     int
		previous *way
	}
	ways, isFull, isFlush := []*way{{slot: -1}}, len(cells) >= len(t.columns), slices.ContainsFunc(cells, t.startsWithTitle)
	for _, cell := range cells {
		var longer []*way
		from, to := t.under(cell)
		for slot := max(0, 2*from-1); slot <= min(2*to+1, 2*len(t.columns)); slot++ {
			best, cost := way{cost: math.Inf(1)}, t.cost(cell, slot, from, to, isFull, isFlush)
			for _, w := range ways {
				if (w.slot < slot || w.slot == slot && slot%2 == 0) && w.cost+cost < best.cost {
					best = way{w.cost + cost, slot, w}
				}
			}
			if best.previous != nil {
				longer = append(longer, &best)
			}
		}
		if ways = longer; ways == nil {
			return placement{}
		}
	}
	best := ways[0]
	for _, w := range ways {
		if w.cost < best.cost {
			best = w
		}
	}
	p, width := placement{table: t, slots: make([]int, len(cells))}, len(t.columns)
	tolerance := exactly
	if cells.hasAmount() {
		tolerance = loosely
	} else if len(cells) > len(t.columns) && t.hasBody() {
		return placement{} // the titles of a wider table
	}
	for i, cell := range slices.Backward(cells) {
		p.slots[i], best = best.slot, best.previous
		if p.slots[i]%2 == 0 {
			if width++; !isAmount(cell.text) {
				p.odd++
			}
			continue
		}
		switch c := t.columns[p.slots[i]/2]; {
		case c.hasAmounts && len(cells) < len(t.columns) && isLetter(cell.text) && !isFigure(cell.text) && c != t.start():
			p.odd++ // such as a footer's "Page 1"
		case c.linesUp(cell, tolerance), c.hasAmounts && money.MatchString(cell.text) && c.sharesColumn(cell.box):
			p.aligned++
		case c.hasBody:
			p.odd++
		}
	}
	// A column that has been empty so far is known by an amount in a row that otherwise lines up.
	if width > maxTableColumns || width > max(len(cells), len(t.columns)) && t.hasBody() && (p.odd > 0 || p.aligned == 0 || len(cells) < 3 && !cells.hasMoney()) {
		return placement{}
	}
	return p
}

func (c *tableColumn) linesUp(cell fragment, tolerance float64) bool {
	with := func(other box) bool {
		return min(math.Abs(cell.x0-other.x0), math.Abs(cell.x1-other.x1), math.Abs(cell.centre().x-other.centre().x)) < tolerance*cell.size
	}
	return with(c.title) || slices.ContainsFunc(c.recent, with)
}

// cost says how unlikely a slot is for a cell that overlaps the columns from and up to to.
func (t *table) cost(cell fragment, slot, from, to int, rowIsFull, isFlush bool) float64 {
	const unlikely, newColumn = 1e4, 1e6
	never, i := math.Inf(1), slot/2
	switch {
	case slot%2 == 0 && from == to:
		return newColumn
	case slot%2 == 0, from < to && (i < from || i >= to), to-from > 1 && rowIsFull:
		return never
	}
	c := t.columns[i]
	if from < to {
		return min(math.Abs(cell.x0-c.x0), math.Abs(cell.x1-c.x1)) / unlikely
	}
	// The cell stands beside the column, as when a title is centred and its cells are not.
	switch {
	case c.x1 <= cell.walls.x0 || c.x0 >= cell.walls.x1, c.hasAmounts && isAmount(cell.text):
		return never
	case c == t.start() && (i == from) != t.runsLeft && !rowIsFull && (isFlush || t.isFarFromStart(cell)):
		return never // the titles have an empty corner
	case isFlush && !t.runsLeft && i == from && isFigure(cell.text):
		return unlikely // a figure is set to the right, which is close to the next title
	}
	return math.Abs(cell.centre().x - c.centre().x)
}

func (t *table) isFarFromStart(cell fragment) bool {
	first, second, edge := t.columns[0], t.columns[1], cell.x0
	if t.runsLeft {
		first, second, edge = t.start(), t.columns[len(t.columns)-2], cell.x1
	}
	return math.Abs(first.centre().x-edge) > 0.75*math.Abs(second.centre().x-first.centre().x)
}

// take adds a row, and returns the column of each cell.
func (p placement) take(cells row) []*tableColumn {
	t, slots := p.table, p.slots
	// What came before a row of titles may have joined the table by chance, and must not shape it.
	areTitles := t.takesForTitles(cells)
	at := make([]*tableColumn, len(cells))
	t.age = 0
	for i, cell := range slices.Backward(cells) {
		fresh := tableColumn{box: cell.box, title: cell.box, hasAmounts: isAmount(cell.text)}
		if slots[i]%2 == 0 {
			at[i], t.columns = &fresh, slices.Insert(t.columns, slots[i]/2, &fresh)
			continue
		}
		c := t.columns[slots[i]/2]
		at[i] = c
		if from, to := t.under(fragment{box: c.union(cell.box)}); to-from > 1 {
			continue // it spans several
		}
		if areTitles {
			fresh.hasBody = c.hasBody && c.linesUp(cell, exactly)
			*c = fresh
			continue
		}
		if p.odd == 0 || p.aligned > p.odd {
			c.box, c.hasBody, c.hasAmounts = c.union(cell.box), true, c.hasAmounts || fresh.hasAmounts
		}
		c.recent = append(c.recent[max(0, len(c.recent)-maxCellLines):], cell.box)
	}
	return at
}
