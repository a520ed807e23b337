package office

import (
	"cmp"
	"strconv"
	"strings"
)

// An openSheet is one sheet of an ODS file, which stores each value as it is shown.
type openSheet struct {
	*openDocument
	grid *grid
	// last has the last row and column that were declared.
	last place
	// extras are comments and drawings, which follow the table.
	extras []string
}

func (d *openDocument) sheets(body *element) {
	masters := map[string]*element{}
	for master := range d.masters.all("master-page") {
		masters[master.attr("name")] = master
	}
	var hidden []string
	for e := range body.children {
		if e.name == "table" && d.styles[e.attr("style-name")].hidden {
			d.hold(16 + len(e.attr("name")))
			hidden = append(hidden, e.attr("name"))
		} else if e.name == "table" {
			d.out.Page("Sheet: " + e.attr("name"))
			s := &openSheet{openDocument: d, grid: d.newGrid()}
			s.read(e)
			master := cmp.Or(masters[d.styles[e.attr("style-name")].master], none)
			d.margins(master, "Header")
			s.grid.write()
			d.margins(master, "Footer")
			for _, text := range s.extras {
				d.out.Block(text)
			}
		}
	}
	d.noteHiddenSheets(hidden)
}

func (s *openSheet) read(e *element) {
	for child := range e.children {
		hidden := child.attr("visibility") == "collapse" || child.attr("visibility") == "filter"
		switch child.name {
		case "table-column":
			for n := child.number("number-columns-repeated", 1); n > 0 && s.last.column < maxColumns; n-- {
				s.last.column++
				s.grid.hidden[s.last.column] = hidden
			}
		case "table-row":
			// Empty rows are repeated to the sheet's end, and are only counted.
			end := s.last.row + max(child.number("number-rows-repeated", 1), 1)
			for s.last.row++; s.row(child.load()) && !s.grid.full() && !s.stopped(); s.last.row++ {
				if hidden {
					s.grid.hideRow(s.last.row)
				}
				if s.last.row == end {
					break
				}
				s.spend(len(child.loaded) * 64)
			}
			s.last.row = end
		case "shapes":
			s.keep("", child)
		case "":
		default:
			s.read(child)
		}
		if s.grid.full() {
			return
		}
	}
}

// row reports whether the row has a value.
func (s *openSheet) row(row *element) (filled bool) {
	at := place{s.last.row, 1}
	for cell := range row.children {
		if cell.name == "" {
			continue
		}
		text := s.out.Capture(func() {
			for e := range cell.children {
				if e.name == "p" {
					s.out.Line()
					s.inline(e, cell.attr("style-name"))
				} else if e.name != "" {
					s.later = append(s.later, e)
				}
			}
		})
		later := s.later
		s.later = nil
		for _, e := range later {
			s.keep(columnName(at.column)+strconv.Itoa(at.row)+": ", e)
		}
		if date := cell.attr("date-value"); date != "" {
			text = isoDate(date)
		} else if formula := cell.attr("formula"); formula != "" && cell.child("p") == none && cell.attr("value-type") == "" {
			s.out.Note(noResults)
			text = strings.TrimPrefix(formula, "of:")
		} else if text == "" {
			text = cell.attr("value")
		}
		if rows, columns := cell.number("number-rows-spanned", 1), cell.number("number-columns-spanned", 1); rows > 1 || columns > 1 {
			s.grid.merge(at, place{at.row + rows - 1, at.column + columns - 1})
		}
		end := min(at.column+max(cell.number("number-columns-repeated", 1), 1), maxColumns+1)
		for ; text != "" && at.column < end && !s.grid.full(); at.column++ {
			s.grid.set(at, text)
			filled = true
		}
		at.column = end
	}
	return filled
}

func (s *openSheet) keep(label string, e *element) {
	if text := s.out.Capture(func() { s.block(e) }); text != "" {
		s.hold(64 + len(text))
		s.extras = append(s.extras, label+text)
	}
}
