package pdf

import (
	"cmp"
	"maps"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	// maxNesting bounds the search for columns within columns.
	maxNesting   = 12
	maxCellLines = 12
	// rowPitch is the distance from which lines are rows of a table or a form, and not of one text.
	rowPitch = 1.7
)

// arrange returns the text of glyphs in reading order, with the values of form fields and what shapes say in their places.
// Text at other angles follows that at the most common one, whose tables may carry on those that finder knows.
func arrange(glyphs []glyph, fields []field, shapes []shape, finder *tableFinder) string {
	byAngle, balance := map[int][]glyph{}, 0
	turnVertical(glyphs)
	byAngle[0] = make([]glyph, 0, len(glyphs))
	for _, g := range glyphs {
		turn := upright(g.angle)
		g.box, g.origin = turn.box(g.box), turn.point(g.origin)
		byAngle[g.angle] = append(byAngle[g.angle], g)
		balance += leftwardness(g.text)
	}
	angles := slices.SortedFunc(maps.Keys(byAngle), func(a, b int) int { return cmp.Or(len(byAngle[b])-len(byAngle[a]), a-b) })
	var texts []string
	for _, angle := range angles {
		drawn := drawingOf(shapes, fields, angle)
		found := fragments(drawn.annotate(byAngle[angle]), drawn, balance > 0)
		found, fields = withFields(found, fields, upright(angle)), nil
		if balance > 0 { // mirrored, the page is laid out as any other
			mirror(found)
		}
		keepValuesWithLabels(found)
		lines := rows(found, 0)
		for i := 0; balance > 0 && i < len(lines); i++ {
			mirror(lines[i])
			slices.Reverse(lines[i])
		}
		if found != nil {
			texts = append(texts, write(lines, balance > 0, finder))
		}
		finder = &tableFinder{}
	}
	return strings.TrimSpace(strings.Join(texts, "\n\n"))
}

// leftwardness is above 0 for a text that is mainly read from right to left, and 0 for one without letters.
func leftwardness(text string) (balance int) {
	for _, r := range text {
		if r >= 0x590 && isRight(class(string(r))) {
			balance += 2 // such text often quotes Latin names, and seldom the other way round
		} else if unicode.IsLetter(r) {
			balance--
		}
	}
	return balance
}

func mirror(all []fragment) {
	for i, f := range all {
		all[i].x0, all[i].x1 = -f.x1, -f.x0
	}
}

// turnVertical gives Chinese or Japanese that runs down the page the angle of such text.
func turnVertical(glyphs []glyph) {
	const down, minRun = 270, 3
	for start, end := 0, 1; start < len(glyphs); start, end = end, end+1 {
		for end < len(glyphs) && isBelow(glyphs[end-1], glyphs[end]) {
			end++
		}
		for i := start; i < end && end-start >= minRun; i++ {
			g := &glyphs[i]
			middle, half := point{glyphs[start].centre().x, g.centre().y}, g.size/2
			g.angle, g.origin, g.spaced, g.spelled = down, middle, false, true
			g.box = box{middle.x - half, middle.y - half, middle.x + half, middle.y + half}
		}
	}
}

// isBelow reports whether b is the next glyph of a vertical line: in a vertical font, or placed there by itself.
func isBelow(a, b glyph) bool {
	const firstEastAsian = "\u2e80"
	aside, drop := math.Abs(a.centre().x-b.centre().x)/b.size, (a.centre().y-b.centre().y)/b.size
	if b.angle != 0 || aside > 0.5 || drop > 1.5 {
		return false
	}
	return a.origin == b.origin && drop > 0.3 || min(a.text, b.text) >= firstEastAsian && drop > 0.5
}

// isProse reports whether lines are running text: most fill their column and carry on a sentence.
func isProse(lines []fragment) bool {
	width, full, carried := extent(lines).width(), 0, 0
	for _, line := range lines {
		if line.width() > 0.75*width && line.width() > 9*line.size {
			full++
		}
		if first, _ := utf8.DecodeRuneInString(line.text); unicode.IsLetter(first) && !unicode.IsUpper(first) {
			carried++
		}
	}
	return len(lines) >= 3 && 2*full > len(lines) && 3*carried >= len(lines)
}

// A row is a line of the result. It has one cell, unless it is part of a table.
type row []fragment

func (r row) runsLeft(pageRunsLeft bool) bool {
	balance := 0
	for _, cell := range r {
		balance += cmp.Compare(leftwardness(cell.text), 0)
		if pageRunsLeft && leftwardness(cell.text) > 0 {
			return true
		}
	}
	return balance > 0 || balance == 0 && pageRunsLeft
}

// rows goes down the page. Where the drawing goes back up, it finds columns or a row of tall cells.
func rows(all []fragment, depth int) (found []row) {
	groups := groupsOf(all)
	for len(groups) > 0 {
		if columns, used := proseColumns(groups); depth < maxNesting && used > 0 {
			for _, column := range columns {
				found = append(found, rows(column, depth+1)...)
			}
			groups = groups[used:]
			continue
		}
		found, groups = append(found, groupRows(groups[0], depth)...), groups[1:]
	}
	return found
}

func groupRows(group []fragment, depth int) (found []row) {
	cells := columnsOf(group)
	if isRow(cells) {
		return []row{mergeCells(cells)}
	}
	slices.SortStableFunc(group, byOrder)
	at, climb := 0, 0.0
	for i := 1; i < len(group); i++ {
		if up := group[i-1].y0 - group[i].y1; up > climb {
			at, climb = i, up
		}
	}
	if at == 0 || depth >= maxNesting {
		for start, end := 0, 0; start < len(group); start = end {
			for end = start + 1; end < len(group) && math.Abs(group[end].baseline-group[start].baseline) < 0.5*group[start].size; {
				end++
			}
			found = append(found, mergeCells(columnsOf(group[start:end])))
		}
		return found
	}
	first, second := group[:at], group[at:]
	if extent(second).x1 <= extent(first).x0 && !first[0].contrary {
		first, second = second, first
	}
	return append(rows(first, depth+1), rows(second, depth+1)...)
}

func byOrder(a, b fragment) int { return cmp.Or(a.order-b.order, cmp.Compare(a.x0, b.x0)) }

// isRow tells the cells of a table's row from the columns of a page, by their heights.
func isRow(cells [][]fragment) bool {
	shortest, tallest := math.MaxInt, 0
	for _, cell := range cells {
		shortest, tallest = min(shortest, len(cell)), max(tallest, len(cell))
		if len(cell) > 1 && len(cell) <= maxCellLines && len(bandsOf(cell)) < len(cell) && len(bandsOf(cell)) > 1 {
			return false // it has cells of its own
		}
	}
	return len(cells) > 1 && (tallest <= 2 || shortest <= 2 && tallest <= maxCellLines)
}

func mergeCells(cells [][]fragment) (merged row) {
	for _, cell := range cells {
		var texts []string
		for _, band := range bandsOf(cell) {
			slices.SortStableFunc(band, byOrder)
			for _, f := range band {
				texts = append(texts, f.text)
			}
		}
		f := cell[0]
		f.text, f.box = joinLines(texts, " "), extent(cell)
		merged = append(merged, f)
	}
	return merged
}

// groupsOf joins the bands that were drawn in turns.
func groupsOf(all []fragment) (groups [][]fragment) {
	var first, last int
	for _, band := range bandsOf(all) {
		from, to := slices.MinFunc(band, byOrder).order, slices.MaxFunc(band, byOrder).order
		if len(groups) > 0 && (from < last && first < to || from == last+1 && endsColumn(groups[len(groups)-1], band)) {
			groups[len(groups)-1] = append(groups[len(groups)-1], band...)
			first, last = min(first, from), max(last, to)
		} else {
			groups, first, last = append(groups, band), from, to
		}
	}
	return groups
}

// endsColumn reports whether a band carries on a group's first column, below the end of the others.
func endsColumn(group, band []fragment) bool {
	group = group[max(0, len(group)-maxCellLines):]
	last, right := slices.MaxFunc(group, byOrder), extent(band).x1
	return follows(last, band[0], rowPitch) && slices.ContainsFunc(group, func(f fragment) bool { return f.x0 > right && f.order < last.order-1 })
}

// proseColumns finds columns of running text that are drawn line by line across the page,
// at the start of groups. It returns how many groups they take.
func proseColumns(groups [][]fragment) (columns [][]fragment, used int) {
	const maxLines = 200
	if len(bandsOf(groups[0])) > 1 {
		return nil, 0
	}
	columns = columnsOf(groups[0])
	if len(columns) < 2 || slices.ContainsFunc(columns, func(c []fragment) bool { return isFigure(c[0].text) || c[0].width() < 4*c[0].size }) {
		return nil, 0
	}
	var spans []fragment
	for ; used < min(len(groups), maxLines) && len(groups[used]) <= 2*len(columns); used++ {
		next := columnsOf(append(spans, groups[used]...))
		if top := groups[used][0]; len(next) != len(columns) || used > 0 && top.y0-extent(spans).y1 > 2.5*top.size {
			break
		}
		spans = nil
		for _, column := range next {
			spans = append(spans, fragment{box: extent(column)})
		}
	}
	columns = columnsOf(slices.Concat(groups[:used]...))
	if len(columns) < 2 || slices.ContainsFunc(columns, func(c []fragment) bool { return !isProse(c) }) {
		return nil, 0
	}
	if !slices.ContainsFunc(columns, func(c []fragment) bool { return !c[0].contrary }) {
		slices.Reverse(columns)
	}
	return columns, used
}

// bandsOf cuts across the page wherever that cuts no text.
func bandsOf(all []fragment) [][]fragment {
	return cutAtGaps(all, func(f fragment) (float64, float64) { return f.y0, f.y1 })
}

// columnsOf cuts down the page wherever that cuts no text.
func columnsOf(all []fragment) [][]fragment {
	return cutAtGaps(all, func(f fragment) (float64, float64) { return f.x0, f.x1 })
}

func cutAtGaps(all []fragment, span func(fragment) (from, to float64)) (parts [][]fragment) {
	all = slices.Clone(all)
	slices.SortStableFunc(all, func(a, b fragment) int {
		fromA, _ := span(a)
		fromB, _ := span(b)
		return cmp.Compare(fromA, fromB)
	})
	start, reach := 0, math.Inf(-1)
	for i, f := range all {
		from, to := span(f)
		if i > 0 && from >= reach {
			parts, start = append(parts, all[start:i:i]), i
		}
		reach = max(reach, to)
	}
	if len(all) > 0 {
		parts = append(parts, all[start:])
	}
	return parts
}

func extent(all []fragment) box {
	b := all[0].box
	for _, f := range all {
		b = b.union(f.box)
	}
	return b
}
