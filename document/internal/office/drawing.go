package office

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe/document/internal/prose"
)

// A canvas writes the shapes, pictures, tables and charts that all three formats share.
type canvas struct {
	*part
	// textBox writes the content of a text box in Word, which has paragraphs of Word's own kind.
	textBox func(*element)
	// dataInCells is set in a workbook, whose charts only repeat its cells.
	dataInCells bool
	// bulleted says that paragraphs have bullets unless they say otherwise.
	bulleted bool
}

// draw writes all that is inside e. The description is the alt text of the shape around it.
func (c *canvas) draw(e *element, description string) {
	for child := range e.shown {
		if properties := propertiesOf(child); properties.is("hidden") {
			c.out.Skip("hidden shape")
			continue
		}
		switch child.name {
		case "txBody":
			c.out.Gap()
			c.paragraphs(child)
			c.out.Gap()
		case "txbxContent":
			if c.textBox != nil {
				c.textBox(child)
			}
		case "textpath": // WordArt, such as a watermark
			c.out.Block(child.attr("string"))
		case "tbl":
			c.table(child)
		case "chart":
			c.chart(child.ref("id"))
		case "relIds":
			c.diagram(child.ref("dm"))
		case "oMath":
			c.equation(child)
		case "pic":
			noun := "picture"
			if child.first("videoFile") != none || child.first("audioFile") != none {
				noun = "recording"
			}
			c.placeholder(noun, cmp.Or(descriptionOf(child), description))
		case "imagedata", "blipFill":
			if child.ref("id") != "" || child.child("blip") != none {
				c.placeholder("picture", description)
			}
		case "oleObj", "OLEObject":
			c.placeholder("embedded file", description)
		case "contentPart":
			c.placeholder("ink drawing", description)
		case "":
		default:
			c.draw(child, cmp.Or(descriptionOf(child), description))
		}
	}
}

// propertiesOf returns the element that has a shape's name and alt text.
func propertiesOf(shape *element) *element {
	for child := range shape.load().children {
		if child.name == "docPr" {
			return child
		} else if strings.HasPrefix(child.name, "nv") {
			return child.child("cNvPr")
		}
	}
	return none
}

func descriptionOf(shape *element) string {
	properties := propertiesOf(shape)
	return cmp.Or(properties.attr("descr"), properties.attr("title"), shape.attr("alt"))
}

func (a *archive) placeholder(noun, description string) {
	a.out.Gap()
	a.out.Placeholder(noun, description)
	a.out.Gap()
}

// paragraphs writes each paragraph of a shape on a line.
func (c *canvas) paragraphs(body *element) {
	var counts [maxLevels]int
	for p := range body.all("p") {
		text := c.out.Capture(func() { c.runs(p) })
		if text == "" {
			continue
		}
		style := p.child("pPr")
		level, numbering := levelOf(style.number("lvl", 0)), style.child("buAutoNum")
		clear(counts[level+1:])
		c.out.Line()
		c.out.Write(strings.Repeat("  ", level))
		if numbering != none {
			c.out.Write(autoNumber(numbering.attr("type"), numbering.number("startAt", 1)+counts[level]), " ")
			counts[level]++
		} else if counts[level] = 0; style.child("buChar") != none || c.bulleted && style.child("buNone") == none {
			c.out.Write("- ")
		}
		c.out.Write(text)
	}
}

func (c *canvas) runs(p *element) {
	var address string
	for run := range p.load().shown {
		style := run.child("rPr")
		if next := c.address(style.child("hlinkClick")); run.name != "" && next != address {
			c.out.Link(address)
			address = next
		}
		text := c.inFont(unescape(run.child("t").text()), style.child("latin").attr("typeface"))
		switch text = c.symbols(text, style.child("sym").attr("typeface"), false); {
		case run.name == "br":
			c.out.Write("\n")
		case run.name == "m":
			c.equation(run)
		case strings.HasSuffix(style.attr("strike"), "lStrike"): // single or double
			c.out.Struck(text)
		default:
			c.out.Shifted(text, signOf(style.attr("baseline")))
		}
	}
	c.out.Link(address)
}

// signOf returns that of an offset from the line, such as "30000", "-25%" or "sub 58%".
func signOf(offset string) int {
	offset, _, _ = strings.Cut(offset, " ")
	if offset == "sub" || strings.HasPrefix(offset, "-") {
		return -1
	}
	return min(len(strings.Trim(offset, "0.%")), 1)
}

func (c *canvas) table(e *element) {
	table := c.out.Table()
	for row := range e.all("tr") {
		for cell := range row.all("tc") {
			switch {
			case cell.is("vMerge"):
				table.Cell(prose.MergedUp)
			case cell.is("hMerge"):
				table.Cell(prose.MergedLeft)
			default:
				table.Cell(c.out.Capture(func() { c.paragraphs(cell) }))
			}
		}
		table.EndRow()
	}
	table.End()
}

// diagram writes SmartArt as a nested list.
func (c *canvas) diagram(id string) {
	if !c.has(id) {
		c.placeholder("diagram", "")
		return
	}
	data := &canvas{part: c.follow(id)}
	model := data.open().load()
	points, below, hasParent := map[string]*element{}, map[string][]*element{}, map[string]bool{}
	for link := range model.all("cxn") {
		if kind := link.attr("type"); kind == "" || kind == "parOf" {
			below[link.attr("srcId")], hasParent[link.attr("destId")] = append(below[link.attr("srcId")], link), true
		}
	}
	for point := range model.all("pt") {
		points[point.attr("modelId")] = point
	}
	var write func(id string, level int)
	write = func(id string, level int) {
		point := points[id]
		if delete(points, id); point == nil {
			return
		}
		if text := c.out.Capture(func() { data.paragraphs(point.child("t")) }); text != "" {
			c.out.Line()
			c.out.Write(strings.Repeat("  ", levelOf(level)), "- ", text)
			level++
		}
		slices.SortStableFunc(below[id], func(a, b *element) int { return cmp.Compare(a.number("srcOrd", 0), b.number("srcOrd", 0)) })
		for _, link := range below[id] {
			write(link.attr("destId"), level)
		}
	}
	c.out.Gap()
	for point := range model.all("pt") {
		if id := point.attr("modelId"); !hasParent[id] {
			write(id, 0)
		}
	}
	c.out.Gap()
}
