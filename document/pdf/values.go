package pdf

import (
	"cmp"
	"slices"
	"strings"
	"unicode"
)

// maxDrop is the distance up to which lines are one block.
const maxDrop = 3.5

// keepValuesWithLabels reorders text that was drawn long after the words beside it: the
// answers on a form, or a table that is drawn column by column.
func keepValuesWithLabels(all []fragment) {
	labels := leftNeighbours(all)
	inProse := map[*fragment]bool{}
	for start, end := 0, 0; start < len(all); start = end {
		for end = start + 1; end < len(all) && follows(all[end-1], all[end], maxDrop); {
			end++
		}
		block := all[start:end]
		if isProse(block) || start > 0 && inProse[&all[start-1]] && follows(all[start-1], block[0], 2*maxDrop) {
			for i := range block {
				inProse[&block[i]] = true
			}
		} else if areValues(block, labels[start:end], inProse) && (len(block) > 1 || !startsCell(labels[start], all[:start])) {
			for i, label := range labels[start:end] {
				if label != nil {
					block[i].order = label.order
				}
			}
		}
	}
}

// leftNeighbours returns what stands before each fragment on its line, if anything does.
func leftNeighbours(all []fragment) []*fragment {
	labels := make([]*fragment, len(all))
	index := make([]int, len(all))
	for i := range index {
		index[i] = i
	}
	slices.SortFunc(index, func(a, b int) int { return cmp.Compare(all[a].baseline, all[b].baseline) })
	for start, end := 0, 0; start < len(index); start = end {
		for end = start + 1; end < len(index) && all[index[end]].baseline-all[index[start]].baseline < 0.4*all[index[start]].size; {
			end++
		}
		line := index[start:end]
		slices.SortFunc(line, func(a, b int) int { return cmp.Compare(all[a].x0, all[b].x0) })
		for i := 1; i < len(line); i++ {
			labels[line[i]] = &all[line[i-1]]
		}
	}
	return labels
}

// startsCell reports whether all that was drawn since a fragment is further lines of its cell.
func startsCell(f *fragment, drawn []fragment) bool {
	for i := len(drawn) - 1; i >= max(0, len(drawn)-maxCellLines); i-- {
		if &drawn[i] == f {
			return !isLabel(f.text)
		}
		if i == 0 || !follows(drawn[i-1], drawn[i], rowPitch) {
			break
		}
	}
	return false
}

func isLabel(text string) bool { return strings.HasSuffix(text, ":") || strings.HasSuffix(text, "_") }

// follows reports whether b could be the next line of a's column.
func follows(a, b fragment, within float64) bool {
	drop := (b.baseline - a.baseline) / max(a.size, b.size)
	return a.sharesColumn(b.box) && drop > 0.5 && drop < within
}

// areValues tells a column of a table or a form from a block of its own, such as an address.
func areValues(block []fragment, labels []*fragment, inProse map[*fragment]bool) bool {
	labelled, telling := 0, 0
	for i, f := range block {
		if labels[i] == nil || inProse[labels[i]] {
			continue
		}
		labelled++
		if isFigure(f.text) || isLabel(labels[i].text) || !strings.Contains(f.text, " ") && len(block) > 2 {
			telling++
		}
	}
	first, last := block[0], block[len(block)-1]
	spread := last.baseline-first.baseline >= rowPitch*first.size*float64(len(block)-1) && len(first.text) < 40
	return 5*labelled >= 4*len(block) && (spread || 2*telling >= len(block))
}

func isFigure(text string) bool {
	excess := 0
	for _, r := range text {
		if unicode.IsDigit(r) {
			excess++
		} else if unicode.IsLetter(r) {
			excess--
		}
	}
	return excess > 0
}
