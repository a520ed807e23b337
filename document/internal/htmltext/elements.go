package htmltext

import (
	"cmp"
	"strconv"
	"strings"

	"github.com/troupe/troupe/document/internal/prose"
)

const maxIndents = 8

type list struct {
	depth int
	// step is 0 in a list of bullets.
	next, step int
	like       string
}

func isHeading(name string) bool {
	return len(name) == 2 && name[0] == 'h' && name[1] >= '1' && name[1] <= '6'
}

func (t tag) number(attribute string, otherwise int) int {
	if n, err := strconv.ParseInt(strings.TrimSpace(t.attrs[attribute]), 10, 32); err == nil {
		return int(n)
	}
	return otherwise
}

// separate starts the line or the paragraph that an element's edge calls for.
func (r *reader) separate(name string) {
	if paragraphs[name] && r.top().list == nil {
		r.out.Gap()
	} else if paragraphs[name] || lines[name] {
		r.out.Line()
	}
}

// operators stand before the second part of a formula's element.
var operators = map[string]string{"mfrac": "/", "msup": "^", "msub": "_", "msubsup": "_"}

// begin writes what the start of an element shows.
func (r *reader) begin(t tag, e, parent *element) {
	r.separate(t.name)
	if parent.children == 2 {
		r.out.Write(operators[parent.name])
	} else if parent.children == 3 && parent.name == "msubsup" {
		r.out.Write("^")
	}
	switch t.name {
	case "h1", "h2", "h3", "h4", "h5", "h6":
		r.marker, e.end = r.marker+strings.Repeat("#", int(t.name[1]-'0'))+" ", r.dropMarker
	case "title":
		if e.unseen = r.out.Mark() > 0; !e.unseen { // later ones are the tooltips of drawings
			r.marker, e.end = "Title: ", r.dropMarker
		}
	case "br":
		r.out.Write("\n")
	case "ul", "ol", "menu":
		e.list = &list{next: t.number("start", 1), like: t.attrs["type"]}
		if parent.list != nil {
			e.list.depth = min(parent.list.depth+1, maxIndents)
		}
		if t.name == "ol" && t.has("reversed") && t.has("start") {
			e.list.step = -1
		} else if t.name == "ol" && !t.has("reversed") {
			e.list.step = 1
		}
	case "li":
		r.marker, e.end = cmp.Or(e.list, &list{}).label(t), r.dropMarker
	case "pre", "xmp":
		r.word("```\n")
		e.verbatim, e.end = true, func() { r.out.Line(); r.out.Write("```") }
	case "s", "del", "strike":
		e.struck = true
	case "sup":
		e.offset = 1
	case "sub":
		e.offset = -1
	case "a":
		if address, mark := strings.TrimSpace(t.attrs["href"]), r.out.Mark(); isAddress(address) {
			e.end = func() {
				if r.out.Mark() > mark {
					r.out.Link(address)
				}
			}
		}
	case "rt", "mrow", "msqrt":
		if t.name != "mrow" || operators[parent.name] != "" {
			r.word(map[string]string{"msqrt": "√"}[t.name] + "(")
			e.end = func() { r.out.Write(")") }
		}
	case "img":
		if !t.has("alt") || t.attrs["alt"] != "" { // an empty one marks an ornament
			r.placeholder("picture", t.attrs["alt"])
		}
	case "iframe", "frame", "embed", "object", "video", "audio", "canvas":
		r.placeholder("embedded item", t.attrs["title"])
		e.unseen = t.name != "object"
	default:
		r.beginControl(t, e)
	}
}

// beginControl writes what a part of a form shows.
func (r *reader) beginControl(t tag, e *element) {
	switch kind := strings.ToLower(t.attrs["type"]); {
	case t.name == "input" && (kind == "checkbox" || kind == "radio"):
		r.apart(map[bool]string{true: "☒", false: "☐"}[t.has("checked")])
	case t.name == "input" && kind != "hidden" && kind != "password" && t.attrs["value"] != "":
		r.apart(t.attrs["value"])
	case t.name == "textarea":
		e.verbatim = true
	case t.name == "button", t.name == "label", t.name == "tspan" && t.has("x"):
		r.space, e.end = true, func() { r.space = true }
	case t.name == "select":
		e.choice = new("")
		e.end = func() { r.apart(*e.choice) }
	case t.name == "option" && e.choice != nil:
		r.word("")
		mark := r.out.Mark()
		e.end = func() {
			if text := r.out.Take(mark); t.has("selected") || *e.choice == "" {
				*e.choice = text
			}
		}
	}
}

func (r *reader) dropMarker() { r.marker = "" }

// apart writes something that a browser sets off from the words around it.
func (r *reader) apart(text string) {
	r.space = true
	r.word(text)
	r.space = true
}

func (r *reader) placeholder(noun, description string) {
	r.apart("")
	r.out.Placeholder(noun, description)
}

func (l *list) label(item tag) string {
	indent := strings.Repeat("  ", l.depth)
	if l.step == 0 {
		return indent + "- "
	}
	n := item.number("value", l.next)
	l.next = n + l.step
	return indent + prose.Numeral(n, l.like) + ". "
}

// isAddress reports whether a link leads somewhere that is of use without the rest of the site.
func isAddress(link string) bool {
	scheme, _, _ := strings.Cut(strings.ToLower(link), ":")
	return scheme == "http" || scheme == "https" || scheme == "mailto"
}
