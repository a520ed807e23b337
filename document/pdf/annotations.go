package pdf

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
)

// PDFium's numbers for the kinds of annotation and of form field, and their flags.
const (
	link, highlight, underline, squiggly, strikeOut, stamp, ink, popup, attachment, widget = 2, 9, 10, 11, 12, 13, 15, 16, 17, 20

	pushButton, checkBox, radioButton, comboBox, listBox = 1, 2, 3, 4, 5

	hiddenFlags  = 1<<1 | 1<<5
	passwordFlag = 1 << 13
)

const maxAnnotations = 2000

var markings = map[handle]string{highlight: "Highlighted", underline: "Underlined", squiggly: "Underlined", strikeOut: "Struck out"}

// A field is a filled-in part of a form.
type field struct {
	text string
	box
}

// The annotations of a page lie on top of its content.
type annotations struct {
	fields   []field
	links    []hyperlink
	comments []string
	// drawn is set if there is handwriting, or a stamp with no text.
	drawn, cut bool
}

func (d *Document) annotations(page handle, glyphs []glyph) (found annotations) {
	count := d.count("FPDFPage_GetAnnotCount", page)
	found.cut = count > maxAnnotations
	for i := range min(count, maxAnnotations) {
		annotation := d.call("FPDFPage_GetAnnot", page, i)
		switch kind := d.call("FPDFAnnot_GetSubtype", annotation); {
		case annotation == 0, kind == popup, d.call("FPDFAnnot_GetFlags", annotation)&hiddenFlags != 0:
		case kind == link:
			if address := d.address(annotation); address != "" {
				found.links = append(found.links, hyperlink{address, d.areas(annotation)})
			}
		case kind == widget:
			if text := d.fieldText(annotation); text != "" {
				d.call("FPDFAnnot_GetRect", annotation, d.scratch)
				found.fields = append(found.fields, field{text, d.box()})
			}
		default:
			text := d.comment(annotation, kind, glyphs)
			if found.drawn = found.drawn || kind == ink || kind == stamp && d.entry(annotation, "Contents") == ""; text != "" {
				found.comments = append(found.comments, text)
			}
		}
		d.call("FPDFPage_CloseAnnot", annotation)
	}
	return found
}

func (d *Document) entry(annotation handle, key string) string {
	return oneLine(d.text("FPDFAnnot_GetStringValue", annotation, d.name(key)))
}

func oneLine(text string) string { return strings.Join(strings.Fields(plain(text)), " ") }

func (d *Document) comment(annotation, kind handle, glyphs []glyph) string {
	what, text := "Comment", d.entry(annotation, "Contents")
	switch {
	case kind == stamp:
		what, text = "Stamp", cmp.Or(text, d.entry(annotation, "Subj"), d.entry(annotation, "Name"))
	case kind == attachment:
		what, text = "Attached file, not read", cmp.Or(text, "no description")
	case markings[kind] != "":
		what = fmt.Sprintf(`%s "%s"`, markings[kind], oneLine(arrange(d.marked(annotation, glyphs), nil, nil, &tableFinder{})))
	case text == "":
		return ""
	}
	if author := d.entry(annotation, "T"); author != "" {
		what += " by " + author
	}
	if text == "" {
		return "[" + what + "]"
	}
	return "[" + what + ": " + text + "]"
}

// areas returns what an annotation covers, which may be parts of several lines.
func (d *Document) areas(annotation handle) (areas []box) {
	for i := range min(d.count("FPDFAnnot_CountAttachmentPoints", annotation), maxAnnotations) {
		d.call("FPDFAnnot_GetAttachmentPoints", annotation, i, d.scratch)
		areas = append(areas, d.box().union(point{d.float(4), d.float(5)}.box()).union(point{d.float(6), d.float(7)}.box()))
	}
	if areas == nil {
		d.call("FPDFAnnot_GetRect", annotation, d.scratch)
		areas = []box{d.box()}
	}
	return areas
}

// marked returns the glyphs that an annotation covers.
func (d *Document) marked(annotation handle, glyphs []glyph) (covered []glyph) {
	areas := d.areas(annotation)
	for _, g := range glyphs {
		if slices.ContainsFunc(areas, func(area box) bool { return area.holds(g.centre()) }) {
			covered = append(covered, g)
		}
	}
	return covered
}

// fieldText returns "" for a field that shows nothing.
func (d *Document) fieldText(annotation handle) string {
	property := func(name string) string { return oneLine(d.text("FPDFAnnot_GetFormField"+name, d.form, annotation)) }
	// A field that the form does not list, as after merging files, is known only by its own entries.
	name := cmp.Or(property("AlternateName"), property("Name"), d.entry(annotation, "T"), "Field")
	value := cmp.Or(property("Value"), d.entry(annotation, "V"))
	switch d.count("FPDFAnnot_GetFormFieldType", d.form, annotation) {
	case pushButton:
		return ""
	case checkBox, radioButton:
		state := cmp.Or(d.entry(annotation, "AS"), value, "Off")
		if value = "checked"; state == "Off" {
			value = "not checked"
		}
	case comboBox, listBox:
		var chosen []string
		for i := range d.count("FPDFAnnot_GetOptionCount", d.form, annotation) {
			if d.call("FPDFAnnot_IsOptionSelected", d.form, annotation, i) != 0 {
				chosen = append(chosen, oneLine(d.text("FPDFAnnot_GetOptionLabel", d.form, annotation, i)))
			}
		}
		value = cmp.Or(strings.Join(chosen, ", "), value)
	default:
		if d.count("FPDFAnnot_GetFormFieldFlags", d.form, annotation)&passwordFlag != 0 {
			return ""
		}
	}
	if value == "" {
		return ""
	}
	return "[" + name + ": " + value + "]"
}

// withFields adds each field as if it had been drawn with the text nearest to it.
func withFields(all []fragment, fields []field, turn matrix) []fragment {
	drawn := len(all)
	for _, field := range fields {
		f := fragment{text: field.text, box: turn.box(field.box), size: 10, walls: noWalls}
		f.baseline = min(f.centre().y+0.3*f.size, f.y0+1.5*f.size)
		nearest := math.Inf(1)
		for _, other := range all[:drawn] {
			if distance := max(0, other.x0-f.x1, f.x0-other.x1) + 20*math.Abs(other.baseline-f.baseline); distance < nearest {
				nearest, f.order = distance, other.order
			}
		}
		f.y0, f.y1 = f.baseline-0.7*f.size, f.baseline+0.1*f.size
		all = append(all, f)
	}
	return all
}
