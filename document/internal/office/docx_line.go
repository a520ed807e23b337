package office

import (
	"cmp"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// A line writes the text of one paragraph of a Word file.
type line struct {
	*document
	style style
	// fields are the ones that have begun and not ended.
	fields []*field
	// drawings wait for the paragraph's end, so that a text box does not split a sentence.
	drawings []*element
}

// A field is a code, such as PAGE, followed by the result that a person sees.
type field struct {
	code               strings.Builder
	inResult, isHidden bool
}

func (l *line) write(e *element) {
	for child := range e.shown {
		switch child.name {
		case "r":
			l.run(child)
		case "del", "moveFrom":
			l.noteChanges()
		case "ins", "moveTo":
			l.noteChanges()
			l.write(child)
		case "hyperlink":
			l.write(child)
			l.out.Link(l.address(child))
		case "fldSimple":
			l.write(child)
			l.out.Link(linkIn(child.attr("instr")))
		case "oMathPara":
			l.equations(child, "oMath", "\n")
		case "oMath":
			l.equation(child)
		case "", "pPr", "sdtPr":
		default:
			l.write(child)
		}
	}
}

var offsets = map[string]int{"superscript": 1, "subscript": -1}

func (l *line) run(run *element) {
	properties := run.child("rPr")
	s, font := l.inherit(styleOf(properties.child("rStyle").val(), none, properties)).over(l.style), properties.child("rFonts").attr("ascii")
	// Text is also moved by so many half points. Less than two points only adjusts its look.
	offset := cmp.Or(offsets[s.position], properties.child("position").number("val", 0)/4)
	for e := range run.shown {
		var open *field
		if len(l.fields) > 0 {
			open = l.fields[len(l.fields)-1]
		}
		switch {
		case e.name == "fldChar":
			l.fieldMark(e, open)
		case e.name == "instrText" && open != nil:
			open.code.WriteString(e.text())
		case open != nil && (!open.inResult || open.isHidden):
		case s.hidden == "true" && e.name != "commentReference":
			if e.name == "t" && strings.TrimSpace(e.text()) != "" {
				l.out.Note(hiddenText)
			}
		case e.name == "t" && s.struck == "true":
			l.out.Struck(l.symbols(e.text(), font, true))
		case e.name == "t":
			l.out.Shifted(l.symbols(e.text(), font, true), offset)
		default:
			l.special(e)
		}
	}
}

// special writes what a run holds apart from text.
func (l *line) special(e *element) {
	switch e.name {
	case "tab", "ptab":
		l.out.Write("\t")
	case "br", "cr":
		l.out.Write("\n")
	case "noBreakHyphen":
		l.out.Write("-")
	case "sym", "symEx":
		code, _ := strconv.ParseInt(e.attr("char"), 16, 32)
		l.out.Write(l.symbols(string(rune(code)), e.attr("font"), true))
	case "footnoteReference", "endnoteReference", "commentReference":
		l.refer(strings.TrimSuffix(e.name, "Reference"), e.attr("id"))
	case "ruby":
		l.write(e.child("rubyBase"))
		l.out.Write("(", l.out.Capture(func() { l.write(e.child("rt")) }), ")")
	case "object":
		if file := e.child("OLEObject"); file != none {
			e = &element{loaded: []*element{file}} // its picture is only a preview
		}
		fallthrough
	case "drawing", "pict":
		l.drawings = append(l.drawings, e)
	}
}

func (l *line) fieldMark(mark *element, open *field) {
	switch kind := mark.attr("fldCharType"); {
	case kind == "begin":
		l.fields = append(l.fields, &field{isHidden: open != nil && (!open.inResult || open.isHidden)})
		l.formField(mark.child("ffData"))
	case open == nil: // it began in an earlier paragraph, as a table of contents does
	case kind == "separate":
		open.inResult = true
	case kind == "end":
		l.fields = l.fields[:len(l.fields)-1]
		l.out.Link(linkIn(open.code.String()))
	}
}

// formField writes a check box or a drop-down list of the older kind, which has no result.
func (l *line) formField(data *element) {
	if box := data.child("checkBox"); box.child("checked").on() || box.child("checked") == none && box.child("default").on() {
		l.out.Write("☒")
	} else if box != none {
		l.out.Write("☐")
	}
	list := data.child("ddList")
	chosen := list.child("result").number("val", list.child("default").number("val", 0))
	l.out.Write(cmp.Or(item(slices.Collect(list.all("listEntry")), chosen), none).val())
}

var linkCode = regexp.MustCompile(`(?i)^\s*HYPERLINK\s+"?([^"\s\\][^"]*?)\s*(?:"|\\|$)`)

func linkIn(code string) string { return item(linkCode.FindStringSubmatch(code), 1) }
