package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/document/internal/prose"
)

// A document is a Word file. Its part is the one that is being read, such as a header.
type document struct {
	*part
	styles    map[string]style
	numbering *numbering
	// labels has the mark of each footnote, endnote and comment that the text refers to.
	labels map[note]string
	counts map[string]int
	// margins are the headers and footers that some page shows.
	margins   []margin
	evenPages bool
	inList    bool
	// joining is set after a paragraph whose end was deleted.
	joining bool
}

type (
	note   struct{ kind, id string }
	margin struct{ kind, id string }
)

// A style has the settings that bear on the text. One that is empty is left to the parent.
type style struct{ parent, outline, list, level, hidden, struck, position string }

func styleOf(parent string, paragraph, run *element) style {
	switched := func(e *element) string {
		if e == none {
			return ""
		}
		return strconv.FormatBool(e.on())
	}
	return style{
		parent, paragraph.child("outlineLvl").val(), paragraph.child("numPr", "numId").val(), paragraph.child("numPr", "ilvl").val(),
		switched(run.child("vanish")), cmp.Or(switched(run.child("strike")), switched(run.child("dstrike"))), run.child("vertAlign").val(),
	}
}

// inherit fills in a style from its parents.
func (d *document) inherit(s style) style {
	for depth := 0; s.parent != "" && depth < 20; depth++ {
		s = s.over(d.styles[s.parent])
	}
	return s
}

func (s style) over(p style) style {
	return style{
		p.parent, cmp.Or(s.outline, p.outline), cmp.Or(s.list, p.list), cmp.Or(s.level, p.level),
		cmp.Or(s.hidden, p.hidden), cmp.Or(s.struck, p.struck), cmp.Or(s.position, p.position),
	}
}

func readDocument(main *part, root *element) {
	d := &document{
		part: main, styles: map[string]style{}, labels: map[note]string{}, counts: map[string]int{},
		numbering: newNumbering(main.openRelated("numbering")),
	}
	for range main.openRelated("settings").all("evenAndOddHeaders") {
		d.evenPages = true
	}
	for e := range main.openRelated("styles").all("style") {
		s := styleOf(e.child("basedOn").val(), e.child("pPr"), e.child("rPr"))
		// Ids are translated, as in "berschrift1", but names are not.
		name := strings.ToLower(e.child("name").val())
		if level, err := strconv.Atoi(strings.TrimPrefix(name, "heading ")); err == nil && strings.HasPrefix(name, "heading ") {
			s.outline = strconv.Itoa(level - 1)
		} else if name == "title" {
			s.outline = "0"
		}
		d.hold(256 + len(e.attr("styleId")) + len(s.parent+s.outline+s.list+s.level+s.position))
		d.styles[e.attr("styleId")] = s
	}
	d.blocks(root)
	d.writeMargins(main)
	for _, kind := range []string{"footnote", "endnote", "comment"} {
		d.writeNotes(main.related(kind+"s"), kind)
	}
}

// blocks writes the paragraphs and tables inside e.
func (d *document) blocks(e *element) {
	for child := range e.shown {
		switch child.name {
		case "p":
			d.paragraph(child.load())
		case "tbl":
			d.table(child)
		case "sectPr":
			d.noteMargins(child.load())
		case "altChunk":
			d.placeholder("embedded file", "")
		case "oMathPara", "oMath":
			d.out.Block(d.out.Capture(func() { d.equation(child) }))
		case "del", "moveFrom":
			d.noteChanges()
		case "", "sdtPr", "tcPr", "background":
		default:
			d.blocks(child)
		}
	}
}

func (a *archive) noteChanges() {
	a.out.Note("its tracked changes were read as if they had all been accepted")
}

func (d *document) paragraph(p *element) {
	if d.stopped() {
		return
	}
	properties := p.child("pPr")
	d.noteMargins(properties.child("sectPr"))
	line := &line{document: d, style: d.inherit(styleOf(properties.child("pStyle").val(), properties, none))}
	var endsInSpace bool
	text := d.out.Capture(func() {
		line.write(p)
		endsInSpace = d.out.EndsWith(" ")
	})

	mark := properties.child("rPr")
	gone := mark.child("del") != none || mark.child("moveFrom") != none || mark.child("vanish").on()
	level, _ := strconv.Atoi(line.style.level)
	var label string
	if line.style.list != "" && (text != "" || !gone) {
		if label = d.numbering.next(line.style.list, levelOf(level)); label != "" {
			label += " "
		}
	}
	outline, err := strconv.Atoi(line.style.outline)
	switch {
	case text == "":
	case d.joining:
		d.out.Write(text)
	case err == nil && outline == levelOf(outline):
		d.out.Block(strings.Repeat("#", min(outline+1, 6)), " ", label, strings.ReplaceAll(text, "\n", " "))
	case label != "":
		if d.out.Line(); !d.inList {
			d.out.Gap()
		}
		d.out.Write(strings.Repeat("  ", levelOf(level)), label, text)
	default:
		d.out.Gap()
		d.out.Write(text)
	}
	if text != "" {
		d.inList = label != ""
	}
	if d.joining = (d.joining || text != "") && mark.child("del") != none; d.joining && endsInSpace {
		d.out.Write(" ")
	}
	for _, drawing := range line.drawings {
		(&canvas{part: d.part, textBox: d.blocks}).draw(drawing, "")
	}
}

func (d *document) table(e *element) {
	table := d.out.Table()
	for row := range e.all("tr") {
		if row.child("trPr", "del") != none {
			d.noteChanges()
			continue
		}
		table.Repeat("", min(row.child("trPr", "gridBefore").number("val", 0), maxColumns))
		for cell := range row.all("tc") {
			properties := cell.child("tcPr")
			continues := func(name string) bool {
				return properties.child(name) != none && properties.child(name).val() != "restart"
			}
			d.joining = false
			text, rest := d.out.Capture(func() { d.blocks(cell) }), prose.MergedLeft
			if continues("vMerge") {
				text, rest = cmp.Or(text, prose.MergedUp), prose.MergedUp
			} else if continues("hMerge") {
				text = cmp.Or(text, prose.MergedLeft)
			}
			table.Cell(text)
			table.Repeat(rest, min(properties.child("gridSpan").number("val", 1), maxColumns)-1)
		}
		table.EndRow()
	}
	table.End()
	d.joining = false
}

// noteMargins notes the headers and footers of a section.
func (d *document) noteMargins(section *element) {
	ownFirstPage := section.child("titlePg").on()
	for e := range section.children {
		kind := map[string]string{"headerReference": "Header", "footerReference": "Footer"}[e.name]
		if page := e.attr("type"); kind != "" && d.has(e.ref("id")) && (page != "first" || ownFirstPage) && (page != "even" || d.evenPages) {
			d.hold(64 + len(e.ref("id")))
			d.margins = append(d.margins, margin{kind, e.ref("id")})
		}
	}
}

// writeMargins puts each different header before the text, and each different footer after it.
func (d *document) writeMargins(main *part) {
	if len(d.margins) == 0 || d.stopped() {
		return
	}
	body, seen := d.out.Take(0), map[string]bool{}
	for _, kind := range []string{"Header", "Footer"} {
		for _, m := range slices.Clone(d.margins) {
			if m.kind != kind {
				continue
			}
			d.part = main.follow(m.id)
			if text := d.out.Capture(func() { d.blocks(d.open()) }); text != "" && !seen[text] {
				seen[text] = true
				d.writeLabelled(kind+":", text)
			}
		}
		if kind == "Header" {
			d.out.Block(body)
		}
	}
}

func (a *archive) writeLabelled(label, text string) {
	if strings.Contains(text, "\n") {
		a.out.Block(label, "\n", text)
	} else if text != "" {
		a.out.Block(label, " ", text)
	}
}

// refer marks the place of a footnote, an endnote or a comment.
func (d *document) refer(kind, id string) {
	n := note{kind, id}
	if d.labels[n] == "" {
		d.hold(128 + len(id))
		d.counts[kind]++
		d.labels[n] = "[^" + strings.TrimPrefix(kind, "footnote") + strconv.Itoa(d.counts[kind]) + "]"
	}
	d.out.Write(d.labels[n])
}

func (d *document) writeNotes(notes *part, kind string) {
	if d.part = notes; notes == nil {
		return
	}
	for e := range notes.open().all(kind) {
		// A reply to a comment may have no mark of its own.
		label := d.labels[note{kind, e.attr("id")}]
		if label == "" && kind != "comment" {
			continue
		}
		label = cmp.Or(label, "Comment") + ":"
		if author := e.attr("author"); author != "" {
			label += " (" + author + ")"
		}
		d.writeLabelled(label, d.out.Capture(func() { d.blocks(e) }))
	}
}
