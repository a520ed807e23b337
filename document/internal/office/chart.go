package office

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe/document/internal/numfmt"
)

// chart writes a chart's titles, and the numbers that it draws.
func (c *canvas) chart(id string) {
	if !c.has(id) {
		c.placeholder("chart", "")
		return
	}
	chart := &canvas{part: c.follow(id)}
	root := chart.open()
	if !c.dataInCells {
		root.load()
	}
	var titles []string
	for title := range root.all("title") {
		if text := c.out.Capture(func() { chart.paragraphs(title.load()); c.out.Write(title.first("v").text()) }); text != "" {
			c.hold(16 + len(text))
			titles = append(titles, text)
		}
	}
	if root.first("ser").first("pt") == none {
		c.placeholder("chart", strings.Join(titles, "; "))
		return
	}
	c.out.Block(strings.TrimSpace("Chart: " + strings.Join(titles, "; ")))
	from1904 := root.child("date1904").on()
	for series := range root.all("ser") {
		labels, values := points(from1904, series.child("cat"), series.child("xVal")), points(from1904, series.child("val"), series.child("yVal"))
		c.out.Line()
		c.out.Write("- ", cmp.Or(series.child("tx").first("v").text(), "Series"), ":")
		for i, index := range slices.Sorted(maps.Keys(values)) {
			if i > 0 {
				c.out.Write(";")
			}
			if label := labels[index]; len(label) > 0 {
				c.out.Write(" ", strings.Join(label, ", "), " =")
			}
			c.out.Write(" ", strings.Join(values[index], ", "))
		}
	}
	c.out.Gap()
}

// points returns the texts at each index. Labels that are grouped have several.
func points(from1904 bool, sources ...*element) map[int][]string {
	texts := map[int][]string{}
	for _, source := range sources {
		code := source.first("formatCode")
		format := numfmt.Parse(code.text())
		for point := range source.all("pt") {
			text, index := point.child("v").text(), point.number("idx", 0)
			if code != none {
				text = format.Number(text, from1904)
			}
			texts[index] = append(texts[index], text)
		}
	}
	return texts
}
