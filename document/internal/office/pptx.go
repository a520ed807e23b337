package office

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
)

type presentation struct {
	*part
	templates map[string]*template
}

// A template is a layout or a master, from which slides take the places of their placeholders.
type template struct {
	parent *template
	// places are found by "idx 1" and by "type body".
	places map[string]box
	// text is what it shows on every slide. It is written only on the first.
	text                 string
	showParent, isMaster bool
}

func readPresentation(main *part, root *element) {
	p := &presentation{part: main, templates: map[string]*template{}}
	number := root.number("firstSlideNum", 1)
	for id := range root.child("sldIdLst").all("sldId") {
		if p.stopped() {
			return
		}
		p.readSlide(main.follow(id.ref("id")), number)
		number++
	}
}

func (p *presentation) readSlide(slide *part, number int) {
	root, layout := slide.open().load(), p.templateOf(slide, "slideLayout")
	shapes := shapesOf(root.child("cSld", "spTree"), layout)
	heading := "Slide " + strconv.Itoa(number)
	if root.isNot("show") {
		heading += " (hidden)"
	}
	if i := slices.IndexFunc(shapes, shape.isTitle); i >= 0 {
		if title := p.out.Capture(func() { writeShapes(slide, shapes[i:i+1], layout) }); title != "" {
			heading += ": " + strings.Join(strings.Fields(title), " ")
		}
		shapes = slices.Delete(shapes, i, i+1)
	}
	p.out.Page(heading)
	writeShapes(slide, shapes, layout)
	if root.child("cSld", "bg").first("blip") != none {
		p.placeholder("picture", "")
	}
	for t, shown := layout, !root.isNot("showMasterSp"); t != nil && shown; t, shown = t.parent, t.showParent {
		p.out.Block(t.text)
		t.text = ""
	}
	if notes := slide.related("notesSlide"); notes != nil {
		spoken := slices.DeleteFunc(shapesOf(notes.open().child("cSld", "spTree"), nil), func(s shape) bool {
			return s.placeholder != none && s.kind() != "body"
		})
		p.writeLabelled("Speaker notes:", p.out.Capture(func() {
			for _, s := range spoken {
				(&canvas{part: notes}).draw(s.alone(), "")
			}
		}))
	}
	if comments := slide.related("comments"); comments != nil {
		for comment := range comments.open().all("cm") {
			p.writeLabelled("Comment:", comment.child("text").text())
			p.writeLabelled("Comment:", p.out.Capture(func() { (&canvas{part: comments}).paragraphs(comment.child("txBody")) }))
			for reply := range comment.all("reply") {
				p.writeLabelled("Reply:", p.out.Capture(func() { (&canvas{part: comments}).paragraphs(reply) }))
			}
		}
	}
}

// templateOf returns a slide's layout or a layout's master, or nil.
func (p *presentation) templateOf(user *part, kind string) *template {
	i := slices.IndexFunc(user.relations, func(r relation) bool { return r.kind == kind })
	if i < 0 {
		return nil
	}
	name := user.resolve(user.relations[i])
	if p.templates[kind+name] != nil || p.files[name] == nil {
		return p.templates[kind+name]
	}
	source, t := p.partAt(name), &template{places: map[string]box{}, isMaster: kind == "slideMaster"}
	p.templates[kind+name] = t
	if !t.isMaster {
		t.parent = p.templateOf(source, "slideMaster")
	}
	root := source.open()
	var fixed []shape
	for _, s := range shapesOf(root.child("cSld", "spTree"), t.parent) {
		if s.placeholder != none {
			p.hold(256 + len(s.kind()) + len(s.placeholder.attr("idx")))
			t.places["idx "+s.placeholder.attr("idx")], t.places["type "+s.kind()] = s.box, s.box
		} else if s.name == "sp" && s.first("t") != none && s.first("fld") == none { // the rest is decoration
			fixed = append(fixed, s)
		}
	}
	t.text, t.showParent = p.out.Capture(func() { writeShapes(source, fixed, nil) }), !root.isNot("showMasterSp")
	p.hold(len(t.text))
	return t
}

// A shape is something on a slide, with its place.
type shape struct {
	*element
	placeholder *element
	box         box
}

func shapesOf(group *element, layout *template) (shapes []shape) {
	for e := range group.shown {
		if !slices.Contains([]string{"sp", "pic", "grpSp", "graphicFrame", "contentPart"}, e.name) {
			continue
		}
		s := shape{element: e, placeholder: none}
		frame := e.child("xfrm")
		for child := range e.children {
			if strings.HasPrefix(child.name, "nv") {
				s.placeholder = child.child("nvPr", "ph")
			} else if child.name == "spPr" || child.name == "grpSpPr" {
				frame = child.child("xfrm")
			}
		}
		corner, size := frame.child("off"), frame.child("ext")
		x, y := corner.number("x", 0), corner.number("y", 0)
		s.box = box{{x, x + size.number("cx", 0)}, {y, y + size.number("cy", 0)}}
		if frame == none && s.placeholder != none && layout != nil {
			s.box = cmp.Or(layout.places["idx "+s.placeholder.attr("idx")], layout.places["type "+s.kind()])
			if layout.isMaster { // a master's numbers are its own
				s.box = cmp.Or(layout.places["type "+s.kind()], layout.places["type body"])
			}
		}
		// A slide's number is in its heading, and a shape that is only drawn has no place in the text.
		if s.kind() != "sldNum" && (e.name != "sp" || s.placeholder != none || e.first("t") != none || e.first("blip") != none) {
			shapes = append(shapes, s)
		}
	}
	return shapes
}

func (s shape) kind() string  { return s.placeholder.attr("type") }
func (s shape) isTitle() bool { return s.kind() == "title" || s.kind() == "ctrTitle" }
func (s shape) isContent() bool {
	return s.placeholder != none && (s.kind() == "" || s.kind() == "obj")
}

// alone returns an element that holds only the shape.
func (s shape) alone() *element { return &element{loaded: []*element{s.element}} }

func writeShapes(slide *part, shapes []shape, layout *template) {
	slide.writeInOrder(shapes, func(s shape) {
		if s.name == "grpSp" && !propertiesOf(s.element).is("hidden") {
			writeShapes(slide, shapesOf(s.element, layout), layout)
		} else {
			(&canvas{part: slide, bulleted: s.isContent() && s.name == "sp"}).draw(s.alone(), "")
		}
	})
}
