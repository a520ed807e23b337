package office

import (
	"cmp"
	"encoding/binary"
	"slices"
	"strconv"

	"github.com/troupe/troupe/document/internal/prose"
)

// maxColumns is the width of a sheet in Excel.
const maxColumns = 1 << 14

// maxPacked is the length of the longest text that a grid copies.
const maxPacked = 32

// A place is a cell's row and column, each counted from 1.
type place struct{ row, column int }

// A grid holds a sheet's values until its end, where the file says which cells are merged.
type grid struct {
	*archive
	// packed has each value's row, column, length and text. It takes about as much memory as the output.
	packed []byte
	// long has the texts that are left out of packed, because most are shared strings, which are in memory already.
	long         []string
	size         int
	used, hidden [maxColumns + 1]bool
	hiddenRows   map[int]bool
	merges       []*merge
	links        map[place]string
}

type merge struct {
	from, to place
	text     string
	// columns are the ones that it covers in the output. shownIn is the row that got its text.
	columns []int
	shownIn int
}

func (a *archive) newGrid() *grid {
	a.spend(16 * openCost)
	return &grid{archive: a, hiddenRows: map[int]bool{}, links: map[place]string{}}
}

func (g *grid) full() bool { return g.out.Mark()+g.size > prose.MaxBytes }

func (g *grid) set(at place, text string) {
	if text == "" || g.full() {
		return
	}
	if at.column < 1 || at.column > maxColumns || at.row < 1 {
		g.fail(errDamaged)
		return
	}
	for _, n := range []int{at.row, at.column, len(text)} {
		g.packed = binary.AppendUvarint(g.packed, uint64(n))
	}
	if len(text) > maxPacked {
		g.long = append(g.long, text)
	} else {
		g.packed = append(g.packed, text...)
	}
	g.size, g.used[at.column] = g.size+len(text)+len("|  "), true
}

func (g *grid) values(yield func(place, string) bool) {
	rest, long := g.packed, g.long
	next := func() int {
		n, size := binary.Uvarint(rest)
		rest = rest[size:]
		return int(n)
	}
	for len(rest) > 0 {
		at, size := place{next(), next()}, next()
		var text string
		if size > maxPacked {
			text, long = long[0], long[1:]
		} else {
			text, rest = string(rest[:size]), rest[size:]
		}
		if !yield(at, text) {
			return
		}
	}
}

func (g *grid) hideRow(row int) {
	g.hold(32)
	g.hiddenRows[row] = true
}

func (g *grid) merge(from, to place) {
	g.hold(160)
	g.merges = append(g.merges, &merge{from: from, to: to})
}

// write writes a table with the sheet's own row numbers and column letters, so that empty ones can be left out.
func (g *grid) write() {
	cut := g.full()
	var columns []int
	for column, used := range g.used[:] {
		if used && g.hidden[column] {
			g.out.Skip("hidden column")
		} else if used {
			columns = append(columns, column)
		}
	}
	g.out.Grow(g.size + g.size/4)
	table := g.out.Table()
	if len(columns) > 0 {
		table.Cell("")
	}
	for _, column := range columns {
		table.Cell(columnName(column))
	}
	table.EndRow()

	waiting, open := g.filledMerges(columns), []*merge(nil)
	cells, row := map[int]string{}, 0
	endRow := func() {
		for ; len(waiting) > 0 && waiting[0].from.row <= row; waiting = waiting[1:] {
			open = append(open, waiting[0])
		}
		if g.hiddenRows[row] {
			g.out.Skip("hidden row")
		} else {
			open = slices.DeleteFunc(open, func(m *merge) bool { return !m.cover(row, cells) })
			g.writeRow(table, row, columns, cells)
		}
		clear(cells)
	}
	for at, text := range g.values {
		if at.row != row {
			if endRow(); g.stopped() {
				break
			}
		}
		if row = at.row; !g.hidden[at.column] {
			cells[at.column] = text
		}
	}
	endRow()
	table.End()
	g.out.Full = g.out.Full || cut
}

func (g *grid) writeRow(table *prose.Table, row int, columns []int, cells map[int]string) {
	left := len(cells)
	if left > 0 {
		table.Cell(strconv.Itoa(row))
	}
	for i := 0; left > 0; i++ {
		text, filled := cells[columns[i]]
		if filled {
			left--
		}
		if address := g.links[place{row, columns[i]}]; address != "" {
			text = g.out.Capture(func() { g.out.Write(text); g.out.Link(address) })
		}
		table.Cell(text)
	}
	table.EndRow()
}

// filledMerges returns the merged ranges that show a value, from the top down.
func (g *grid) filledMerges(columns []int) (filled []*merge) {
	if len(g.merges) == 0 {
		return nil
	}
	byCorner := map[place]*merge{}
	for _, m := range g.merges {
		byCorner[m.from] = m
	}
	for at, text := range g.values {
		if m := byCorner[at]; m != nil {
			first, _ := slices.BinarySearch(columns, m.from.column)
			end, _ := slices.BinarySearch(columns, m.to.column+1)
			if delete(byCorner, at); first < end {
				m.text, m.columns = text, columns[first:end]
				filled = append(filled, m)
			}
		}
	}
	slices.SortFunc(filled, func(a, b *merge) int { return cmp.Compare(a.from.row, b.from.row) })
	return filled
}

// cover fills in a row's part of the range, and reports false if the range is over or overlaps another.
// The text goes into the first cell that is not hidden.
func (m *merge) cover(row int, cells map[int]string) bool {
	if row > m.to.row {
		return false
	}
	m.shownIn = cmp.Or(m.shownIn, row)
	for i, column := range m.columns {
		switch {
		case cells[column] == prose.MergedUp, cells[column] == prose.MergedLeft:
			return false
		case m.shownIn != row:
			cells[column] = prose.MergedUp
		case i > 0:
			cells[column] = prose.MergedLeft
		default:
			cells[column] = m.text
		}
	}
	return true
}

// columnName counts A to Z, then AA, AB and so on.
func columnName(column int) (name string) {
	for ; column > 0; column = (column - 1) / 26 {
		name = string(rune('A'+(column-1)%26)) + name
	}
	return name
}
