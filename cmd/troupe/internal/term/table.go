package term

import (
	"strings"

	"github.com/rivo/uniseg"
)

// table aligns the rows of a Markdown table. Rows that do not form a table stay as they are.
func (s Style) table(rows []string) string {
	var out strings.Builder
	if len(rows) < 2 || !strings.Contains(rows[1], "-") || !consistsOf(rows[1], "|-: ") {
		for _, row := range rows {
			out.WriteString(s.wholeInline(row) + "\n")
		}
		return out.String()
	}
	cells := [][]string{s.cells(rows[0])}
	for i, title := range cells[0] {
		cells[0][i] = s.Paint(Bold, title)
	}
	for _, row := range rows[2:] {
		cells = append(cells, s.cells(row))
	}
	return Columns(cells)
}

func (s Style) cells(row string) []string {
	const escapedBar = "\x00" // Clean lets none through
	row = strings.ReplaceAll(strings.TrimSpace(row), `\|`, escapedBar)
	cells := strings.Split(strings.TrimSuffix(row[1:], "|"), "|")
	for i, cell := range cells {
		cells[i] = s.wholeInline(strings.ReplaceAll(strings.TrimSpace(cell), escapedBar, "|"))
	}
	return cells
}

// Columns lays out rows of clean, perhaps painted, cells.
func Columns(rows [][]string) string {
	var widths []int
	for _, row := range rows {
		for i, cell := range row {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			widths[i] = max(widths[i], visibleWidth(cell))
		}
	}
	var out strings.Builder
	for _, row := range rows {
		var line strings.Builder
		for i, cell := range row {
			line.WriteString(cell + strings.Repeat(" ", widths[i]-visibleWidth(cell)+2))
		}
		out.WriteString(strings.TrimRight(line.String(), " ") + "\n")
	}
	return out.String()
}

func visibleWidth(painted string) int {
	width := 0
	for painted != "" {
		text, sequence, _ := strings.Cut(painted, "\x1b[")
		width += uniseg.StringWidth(text)
		_, painted, _ = strings.Cut(sequence, "m")
	}
	return width
}
