package office

import (
	"cmp"
	"errors"
	"strconv"
	"strings"

	"github.com/troupe/troupe/document/internal/prose"
)

// An openDocument is an ODT, ODS or ODP file, as LibreOffice saves them.
type openDocument struct {
	*archive
	// lists has the formats of the levels of each style of list.
	lists  map[string]*[maxLevels]levelFormat
	styles map[string]openStyle
	// masters has the pages that styles name, with their headers and footers.
	masters *element
	// counts has the numbers that each style of list has reached.
	counts map[string]*[maxLevels]int
	// marker is the label of a list's item, which waits for its first paragraph.
	marker string
	// later are frames, notes and comments, which wait for their paragraph's end.
	later []*element
}

type openStyle struct {
	hidden, struck bool
	offset         int
	font, master   string
}

type levelFormat struct {
	prefix, like, suffix string
	start, shown         int
}

const outlineStyle = "outline "

func readOpenDocument(a *archive) {
	for range a.parse("meta-inf/manifest.xml").all("encryption-data") {
		a.fail(ErrLocked)
	}
	d := &openDocument{
		archive: a, lists: map[string]*[maxLevels]levelFormat{}, counts: map[string]*[maxLevels]int{},
		styles: map[string]openStyle{}, masters: none,
	}
	if a.files["styles.xml"] != nil {
		styles := a.parse("styles.xml")
		d.readStyles(styles.child("styles"))
		d.masters = styles.child("master-styles")
	}
	for e := range a.parse("content.xml").children {
		if e.name != "body" {
			d.readStyles(e)
			continue
		}
		for body := range e.children {
			switch body.name {
			case "text":
				d.margins(d.masters, "Header")
				d.blocks(body)
				d.margins(d.masters, "Footer")
			case "spreadsheet":
				d.sheets(body)
			case "presentation", "drawing":
				d.slides(body)
			case "":
			default:
				a.fail(errors.New("it is a kind of document that is not read; save it as PDF"))
			}
		}
	}
}

func (d *openDocument) readStyles(styles *element) {
	for e := range styles.children {
		name := e.attr("name")
		switch e.name {
		case "style":
			text := e.child("text-properties")
			style := openStyle{
				hidden: text.attr("display") == "none" || e.child("table-properties").isNot("display") ||
					e.child("drawing-page-properties").attr("visibility") == "hidden",
				struck: cmp.Or(text.attr("text-line-through-style"), "none") != "none",
				offset: signOf(text.attr("text-position")), font: text.attr("font-name"), master: e.attr("master-page-name"),
			}
			d.hold(192 + len(name) + len(style.font) + len(style.master))
			d.styles[name] = style
		case "outline-style":
			name = outlineStyle
			fallthrough
		case "list-style":
			d.hold(1024 + len(name))
			d.lists[name] = new([maxLevels]levelFormat)
			for level := range e.children {
				if format := (levelFormat{level.attr("num-prefix"), level.attr("num-format"), level.attr("num-suffix"), level.number("start-value", 1), level.number("display-levels", 1)}); format.like != "" {
					d.hold(len(format.prefix + format.like + format.suffix))
					d.lists[name][levelOf(level.number("level", 1)-1)] = format
				}
			}
		}
	}
}

func (d *openDocument) margins(masters *element, kind string) {
	seen := map[string]bool{}
	for _, pages := range []string{"", "-first", "-left"} {
		for e := range masters.all(strings.ToLower(kind) + pages) {
			if text := d.out.Capture(func() { d.blocks(e) }); !seen[text] && !e.isNot("display") {
				seen[text] = true
				d.writeLabelled(kind+":", text)
			}
		}
	}
}

// blocks writes the paragraphs, lists, tables and frames inside e.
func (d *openDocument) blocks(e *element) {
	for child := range e.children {
		d.block(child)
	}
}

func (d *openDocument) block(e *element) {
	switch e.name {
	case "p", "h":
		d.paragraph(e.load())
	case "list":
		d.out.Gap()
		d.list(e, e.attr("style-name"), 0)
		d.out.Gap()
	case "table":
		d.table(e)
	case "frame":
		d.frame(e.load())
	case "note":
		d.writeLabelled("[^"+e.child("note-citation").text()+"]:", d.out.Capture(func() { d.blocks(e.child("note-body")) }))
	case "annotation":
		d.writeLabelled("Comment:", d.out.Capture(func() { d.blocks(e) }))
	case "notes":
		d.writeLabelled("Speaker notes:", d.out.Capture(func() { d.blocks(e) }))
	case "control":
		d.placeholder("form control", "")
	case "tracked-changes":
		for range e.all("changed-region") {
			d.noteChanges()
		}
	case "":
	default:
		if e.attr("display") == "none" {
			d.out.Note(hiddenText)
		} else {
			d.blocks(e)
		}
	}
}

// frame writes the first of a frame's contents. The others stand in for it in simpler programs.
func (d *openDocument) frame(e *element) {
	description := cmp.Or(e.child("desc").text(), e.child("title").text())
	for child := range e.children {
		switch {
		case child.name == "" || e.attr("class") == "page-number":
			continue
		case child.name == "image":
			d.placeholder("picture", description)
		case child.name == "text-box", child.name == "table":
			d.block(child)
		default:
			d.placeholder("embedded item", description)
		}
		return
	}
}

func (d *openDocument) paragraph(p *element) {
	text := d.out.Capture(func() { d.inline(p, "") })
	marker, later := d.marker, d.later
	d.later = nil
	switch level := levelOf(p.number("outline-level", 1) - 1); {
	case text == "":
	case p.name == "h":
		if marker == "" && !p.is("is-list-header") {
			marker = d.label(outlineStyle, level, p, "")
		}
		d.out.Block(strings.Repeat("#", min(level+1, 6)), " ", strings.TrimLeft(marker, " -"), text)
	case marker != "":
		d.out.Line()
		d.out.Write(marker, text)
	default:
		d.out.Block(text)
	}
	d.marker = ""
	for _, e := range later {
		d.block(e)
	}
}

// Line ends in the file are only white space.
var oneSpace = strings.NewReplacer("\n", " ", "\t", " ")

func (d *openDocument) inline(e *element, style string) {
	if style = cmp.Or(e.attr("style-name"), style); d.styles[style].hidden || e.is("is-hidden") {
		d.out.Note(hiddenText)
		return
	}
	for child := range e.children {
		switch text := d.inFont(oneSpace.Replace(child.data), d.styles[style].font); {
		case child.name == "" && d.styles[style].struck:
			d.out.Struck(text)
		case child.name == "":
			d.out.Shifted(text, d.styles[style].offset)
		case child.name == "s":
			d.out.Write(strings.Repeat(" ", min(max(child.number("c", 1), 1), 80)))
		case child.name == "tab":
			d.out.Write("\t")
		case child.name == "line-break":
			d.out.Write("\n")
		case child.name == "note":
			d.out.Write("[^", child.child("note-citation").text(), "]")
			fallthrough
		case child.name == "annotation", child.attr("anchor-type") != "", child.name == "frame":
			d.later = append(d.later, child)
		default:
			if d.inline(child, style); child.name == "a" && !strings.HasPrefix(child.attr("href"), "#") {
				d.out.Link(child.attr("href"))
			}
		}
	}
}

func (d *openDocument) list(e *element, style string, level int) {
	if counts := d.counts[style]; counts != nil && level == 0 && !e.is("continue-numbering") && e.attr("continue-list") == "" {
		clear(counts[:])
	}
	for entry := range e.children {
		first := entry.name == "list-item"
		for child := range entry.children {
			if child.name == "list" {
				d.list(child, style, levelOf(level+1))
			} else if child.name != "" {
				if first {
					d.marker = strings.Repeat("  ", level) + d.label(style, level, entry, "- ")
				}
				d.block(child)
			}
			first = first && (child.name == "" || child.name == "soft-page-break")
		}
	}
}

// label counts an item of a list, and returns its number, or else the bullet.
func (d *openDocument) label(style string, level int, entry *element, bullet string) string {
	formats := d.lists[style]
	if formats == nil || formats[level].like == "" {
		return bullet
	}
	d.counts[style] = cmp.Or(d.counts[style], new([maxLevels]int))
	counts, format := d.counts[style], formats[level]
	counts[level] = entry.number("start-value", format.start+counts[level]) - format.start + 1
	clear(counts[level+1:])
	var numbers []string
	for i := max(0, level+1-max(format.shown, 1)); i <= level; i++ {
		numbers = append(numbers, prose.Numeral(formats[i].start+cmp.Or(counts[i], 1)-1, formats[i].like))
	}
	return format.prefix + strings.Join(numbers, ".") + format.suffix + " "
}

func (d *openDocument) table(e *element) {
	table := d.out.Table()
	for row := range e.all("table-row") {
		spanned := 0
		for cell := range row.children {
			repeats := min(cell.number("number-columns-repeated", 1), maxColumns)
			switch cell.name {
			case "table-cell":
				table.Repeat(d.out.Capture(func() { d.blocks(cell) }), repeats)
				spanned = cell.number("number-columns-spanned", 1) - 1
			case "covered-table-cell":
				table.Repeat(prose.MergedLeft, min(repeats, spanned))
				table.Repeat(prose.MergedUp, repeats-max(spanned, 0))
				spanned -= repeats
			}
		}
		table.EndRow()
	}
	table.End()
}

func (d *openDocument) slides(body *element) {
	number := 0
	for page := range body.all("page") {
		number++
		heading := "Slide " + strconv.Itoa(number)
		if d.styles[page.attr("style-name")].hidden {
			heading += " (hidden)"
		}
		d.out.Page(heading)
		d.writeInOrder(openShapes(page.load()), func(s shape) { d.block(s.element) })
		d.block(page.child("notes"))
	}
}

// openShapes returns the shapes of a slide or a group.
func openShapes(group *element) (shapes []shape) {
	for e := range group.children {
		x, y := length(e.attr("x")), length(e.attr("y"))
		if e.attr("class") == "title" { // it comes first wherever it is
			y = -1 << 30
		}
		if e.name == "g" {
			shapes = append(shapes, openShapes(e)...)
		} else if e.name != "" && e.name != "notes" && !isOnlyDrawn(e) {
			shapes = append(shapes, shape{e, none, box{{x, x + length(e.attr("width"))}, {y, y + length(e.attr("height"))}}})
		}
	}
	return shapes
}

func isOnlyDrawn(shape *element) bool {
	for p := range shape.all("p") {
		if len(p.loaded) > 0 {
			return false
		}
	}
	return shape.name != "frame" && shape.name != "control" && shape.first("frame") == none
}

// length reads one such as "2.5cm", in thousandths of the unit that a file uses throughout.
func length(text string) int {
	value, _ := strconv.ParseFloat(strings.TrimRight(text, "cminptx"), 32)
	return int(value * 1000)
}
