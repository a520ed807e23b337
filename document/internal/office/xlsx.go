package office

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"

	"github.com/troupe/troupe/document/internal/numfmt"
)

type workbook struct {
	*part
	strings  []string
	styles   []cellStyle
	from1904 bool
	// stale says that Excel works out every formula on opening. Libraries store 0 for them.
	stale bool
	// shared has the cell that spells out each formula that was filled into others.
	shared map[string]string
}

type cellStyle struct {
	format numfmt.Format
	font   string
	struck bool
}

func readWorkbook(p *part, root *element) {
	b := &workbook{part: p}
	var sheets []*element
	for e := range root.children {
		switch e.name {
		case "workbookPr":
			b.from1904 = e.is("date1904")
		case "calcPr":
			b.stale = e.is("fullCalcOnLoad")
		case "sheets":
			sheets = e.load().loaded
		}
	}
	b.readStyles()
	for item := range p.openRelated("sharedStrings").all("si") {
		text := b.richText(item)
		b.hold(24 + len(text))
		b.strings = append(b.strings, text)
	}
	var hidden []string
	for _, sheet := range sheets {
		if state := sheet.attr("state"); state == "hidden" || state == "veryHidden" {
			hidden = append(hidden, sheet.attr("name"))
		} else if sheet.name == "sheet" && !b.stopped() {
			b.out.Page("Sheet: " + unescape(sheet.attr("name")))
			b.readSheet(p.follow(sheet.ref("id")))
		}
	}
	b.noteHiddenSheets(hidden)
}

func (a *archive) noteHiddenSheets(names []string) {
	const most = 10
	for i, name := range names {
		if i < most {
			a.out.Note(fmt.Sprintf("its hidden sheet %.40q was not read", name))
		} else {
			a.out.Skip("other hidden sheet")
		}
	}
}

func (b *workbook) readStyles() {
	formats := map[int]numfmt.Format{}
	var fonts []cellStyle
	for list := range b.openRelated("styles").shown {
		for e := range list.shown {
			switch id := e.number("numFmtId", 0); list.name + "/" + e.name {
			case "numFmts/numFmt":
				b.hold(64 + 64*len(e.attr("formatCode")))
				formats[id] = numfmt.Parse(e.attr("formatCode"))
			case "fonts/font":
				b.hold(128 + len(e.child("name").val()))
				fonts = append(fonts, cellStyle{font: e.child("name").val(), struck: e.child("strike").on()})
			case "cellXfs/xf":
				if _, known := formats[id]; !known {
					formats[id] = numfmt.Parse(numfmt.Builtin(id))
				}
				b.hold(128)
				style := item(fonts, e.number("fontId", 0))
				style.format = formats[id]
				b.styles = append(b.styles, style)
			}
		}
	}
}

// item returns the zero value for an index that is out of range.
func item[T any](list []T, index int) (found T) {
	if index >= 0 && index < len(list) {
		return list[index]
	}
	return found
}

func (b *workbook) readSheet(sheet *part) {
	g, margins := b.newGrid(), none
	b.shared = map[string]string{}
	for e := range sheet.open().shown {
		switch e.name {
		case "cols":
			next := 1
			for column := range e.all("col") {
				if column.is("hidden") || column.attr("width") == "0" {
					for next = max(next, column.number("min", 1)); next <= min(column.number("max", 0), maxColumns); next++ {
						g.hidden[next] = true
					}
				}
			}
		case "sheetData":
			b.readRows(e, g)
		case "headerFooter":
			margins = e.load()
		case "mergeCells":
			for cells := range e.all("mergeCell") {
				from, to, _ := strings.Cut(cells.attr("ref"), ":")
				g.merge(placeOf(from), placeOf(to))
			}
		case "hyperlinks":
			for link := range e.all("hyperlink") {
				corner, _, _ := strings.Cut(link.attr("ref"), ":")
				address := sheet.address(link)
				b.hold(64 + len(address))
				g.links[placeOf(corner)] = address
			}
		}
		if g.full() {
			break
		}
	}
	b.writeMargins(margins, "Header")
	g.write()
	b.writeMargins(margins, "Footer")
	b.writeComments(sheet)
	if drawing := sheet.related("drawing"); drawing != nil {
		for anchor := range drawing.open().shown {
			(&canvas{part: drawing, dataInCells: true}).draw(anchor.load(), "")
		}
	}
	for _, r := range sheet.relations {
		if noun := map[string]string{"ctrlProp": "form control", "control": "form control", "oleObject": "embedded file", "package": "embedded file"}[r.kind]; noun != "" {
			b.out.Skip(noun)
		}
	}
}

func (b *workbook) readRows(data *element, g *grid) {
	var at place
	for row := range data.all("row") {
		at = place{row: row.number("r", at.row+1)}
		size := g.size
		for cell := range row.all("c") {
			at.column = cmp.Or(placeOf(cell.attr("r")).column, at.column+1)
			g.set(at, b.value(cell, at))
		}
		if g.size > size && (row.is("hidden") || row.attr("ht") == "0") {
			g.hideRow(at.row)
		}
		if g.full() {
			return
		}
	}
}

// placeOf reads a reference such as "B7". What it lacks is 0.
func placeOf(reference string) (at place) {
	for _, c := range []byte(reference[:min(len(reference), 12)]) {
		if letter := c | 0x20; letter >= 'a' && letter <= 'z' {
			at.column = min(at.column*26+int(letter-'a')+1, maxColumns+1)
		} else if c >= '0' && c <= '9' {
			at.row = at.row*10 + int(c-'0')
		}
	}
	return at
}

func (b *workbook) value(cell *element, at place) string {
	stored, kind := cell.child("v"), cell.attr("t")
	text, style := stored.text(), item(b.styles, cell.number("s", 0))
	if formula := cell.child("f"); formula != none && cell.child("is") == none &&
		(stored == none || text == "" && kind != "str" || text == "0" && b.stale && kind != "b") {
		return b.formula(formula, at)
	}
	switch kind {
	case "s":
		index, err := strconv.Atoi(strings.TrimSpace(text))
		if text == "" {
			return ""
		} else if err != nil || index < 0 || index >= len(b.strings) {
			b.fail(errDamaged)
		}
		text = b.text(item(b.strings, index), style)
	case "inlineStr", "str":
		text = b.text(cmp.Or(b.richText(cell.child("is")), unescape(text)), style)
	case "b":
		text = map[string]string{"0": "FALSE", "false": "FALSE", "1": "TRUE", "true": "TRUE"}[text]
	case "e":
		if cell.attr("vm") != "" && text == "#VALUE!" { // what older versions show for a picture in a cell
			return b.out.Capture(func() { b.out.Placeholder("picture", "") })
		}
	case "d":
		text = isoDate(text)
	default:
		shown := style.format.Number(text, b.from1904)
		if shown == "" && text != "" && text != "0" {
			b.out.Skip("hidden cell")
		}
		if text = shown; !strings.ContainsAny(shown, "0123456789") { // a format may show a tick for 1
			text = b.inFont(shown, style.font)
		}
	}
	if text = strings.TrimSpace(text); style.struck && text != "" {
		return "~~" + text + "~~"
	}
	return text
}

// formula stands in for a result that the file lacks.
func (b *workbook) formula(formula *element, at place) string {
	b.out.Note(noResults)
	text, group := formula.text(), formula.attr("si")
	if text == "" {
		return "=(the formula of " + cmp.Or(b.shared[group], "another cell") + ", filled to here)"
	}
	if group != "" {
		b.hold(64 + len(group))
		b.shared[group] = columnName(at.column) + strconv.Itoa(at.row)
	}
	return "=" + strings.TrimPrefix(text, "=")
}

// isoDate tidies a date that is stored as text.
func isoDate(stored string) string {
	for _, layout := range []string{time.RFC3339, "2006-01-02T15:04:05"} {
		if date, err := time.Parse(layout, stored); err == nil {
			return strings.TrimSuffix(date.Round(time.Second).Format(time.DateTime), " 00:00:00")
		}
	}
	return stored
}

var escaped = regexp.MustCompile(`(_x[0-9A-Fa-f]{4}_)+`)

// unescape restores the characters that XML cannot hold, such as _x000D_.
func unescape(text string) string {
	if !strings.Contains(text, "_x") {
		return text
	}
	return escaped.ReplaceAllStringFunc(text, func(codes string) string {
		var units []uint16
		for ; codes != ""; codes = codes[len("_x000D_"):] {
			unit, _ := strconv.ParseUint(codes[2:6], 16, 16)
			units = append(units, uint16(unit))
		}
		return string(utf16.Decode(units))
	})
}

func (b *workbook) writeComments(sheet *part) {
	// A thread has a copy among the plain comments, for older versions.
	threads := map[place]bool{}
	for comment := range sheet.openRelated("threadedComment").all("threadedComment") {
		b.hold(32)
		threads[placeOf(comment.attr("ref"))] = true
		b.out.Block("Comment on ", comment.attr("ref"), ": ", comment.child("text").text())
	}
	for comment := range sheet.openRelated("comments").all("comment") {
		if !threads[placeOf(comment.attr("ref"))] {
			b.out.Block("Comment on ", comment.attr("ref"), ": ", b.richText(comment.child("text")))
		}
	}
}
