package office

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/troupe/troupe/document/internal/prose"
)

const maxLevels = 9

func levelOf(n int) int { return min(max(n, 0), maxLevels-1) }

// numerals has the kinds of number by their names in Word and in PowerPoint.
var numerals = map[string]string{
	"lowerLetter": "a", "upperLetter": "A", "lowerRoman": "i", "upperRoman": "I",
	"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I",
}

// autoNumber writes a number on a slide, in a scheme such as "alphaLcParenR".
func autoNumber(scheme string, n int) string {
	text := prose.Numeral(n, numerals[scheme[:min(len(scheme), len("alphaLc"))]])
	switch {
	case strings.HasSuffix(scheme, "ParenBoth"):
		return "(" + text + ")"
	case strings.HasSuffix(scheme, "ParenR"):
		return text + ")"
	}
	return text + "."
}

// A numbering works out the numbers of Word's lists and headings, which the file does not store.
type numbering struct {
	// lists and designs are the num and abstractNum elements, by id.
	lists, designs map[string]*element
	// Lists of one design count on from each other.
	counts  map[*element]*[maxLevels]counter
	started map[*element]bool
}

type counter struct {
	value   int
	running bool
}

func newNumbering(root *element) *numbering {
	n := &numbering{map[string]*element{}, map[string]*element{}, map[*element]*[maxLevels]counter{}, map[*element]bool{}}
	for e := range root.load().children {
		// Neither needs many children, and each paragraph of a list looks through them.
		switch e.loaded = e.loaded[:min(len(e.loaded), 64)]; e.name {
		case "num":
			n.lists[e.attr("numId")] = e
		case "abstractNum":
			n.designs[e.attr("abstractNumId")] = e
			if style := e.child("styleLink"); style != none {
				n.designs["style "+style.val()] = e
			}
		}
	}
	return n
}

func atLevel(e *element, name string, level int) *element {
	for child := range e.children {
		if child.name == name && child.number("ilvl", 0) == level {
			return child
		}
	}
	return none
}

// next counts a paragraph of a list, and returns its label.
func (n *numbering) next(id string, level int) string {
	list := cmp.Or(n.lists[id], none)
	design := n.designs[list.child("abstractNumId").val()]
	if design == nil {
		return ""
	}
	design = cmp.Or(n.designs["style "+design.child("numStyleLink").val()], design)
	format := func(level int) *element {
		if own := atLevel(list, "lvlOverride", level).child("lvl"); own != none {
			return own
		}
		return atLevel(design, "lvl", level)
	}
	if n.counts[design] == nil {
		n.counts[design] = new([maxLevels]counter)
	}
	counts := n.counts[design]
	for i := range level + 1 {
		override := atLevel(list, "lvlOverride", i)
		if restart := override.child("startOverride"); restart != none && !n.started[override] {
			n.started[override], counts[i] = true, counter{restart.number("val", 1), true}
		} else if !counts[i].running {
			counts[i] = counter{format(i).child("start").number("val", 0), true}
		} else if i == level {
			counts[i].value++
		}
	}
	for i := level + 1; i < maxLevels; i++ {
		if level < format(i).child("lvlRestart").number("val", i) {
			counts[i].running = false
		}
	}
	own := format(level)
	if own.first("numFmt").val() == "bullet" {
		return "-"
	}
	label := own.child("lvlText").val()
	label = strings.ToValidUTF8(label[:min(len(label), 200)], "")
	for i := range level + 1 {
		kind := format(i).first("numFmt").val()
		text := prose.Numeral(counts[i].value, numerals[kind])
		switch {
		case kind == "none":
			text = ""
		case kind == "decimalZero" && len(text) == 1:
			text = "0" + text
		case own.child("isLgl").on():
			text = strconv.Itoa(counts[i].value)
		}
		label = strings.ReplaceAll(label, "%"+strconv.Itoa(i+1), text)
	}
	return label
}
