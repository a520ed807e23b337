package office

import (
	"bufio"
	"encoding/xml"
	"io"
	"iter"
	"strconv"
	"strings"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

const (
	maxDepth = 200
	// maxToken limits one tag or one run of text.
	maxToken = 4 << 20
	// maxHeld limits the memory of one loaded element, and that of all that a reader keeps to the end.
	maxHeld = 64 << 20
	// openCost is charged for opening a part, however small.
	openCost = 2 << 10
)

// An element is an XML element, or text if it has no name. Names have no namespace,
// so that the strict and the usual format read alike.
//
// Its children are read from the archive while they are ranged over, and only once.
// A method that needs to look back loads them into memory first.
type element struct {
	name, data string
	attrs      []xml.Attr
	loaded     []*element
	// stream is set while the children are unread. They lie below depth.
	stream *stream
	depth  int
}

// none stands for an element that is absent.
var none = &element{}

type stream struct {
	*archive
	source  io.Reader
	decoder *xml.Decoder
	depth   int
	// pending counts the bytes that were read since the last token.
	pending int
}

// parse returns the root of a part.
func (a *archive) parse(name string) *element {
	file := a.files[name]
	if file == nil {
		a.fail(errDamaged)
	} else {
		a.spend(max(int(file.UncompressedSize64), openCost))
	}
	if a.stopped() {
		return none
	}
	source, err := file.Open() // it is in memory, and needs no closing
	if err != nil {
		a.fail(errDamaged)
		return none
	}
	s := &stream{archive: a, source: transform.NewReader(source, unicode.BOMOverride(transform.Nop))}
	s.decoder = xml.NewDecoder(bufio.NewReader(s))
	// The format allows only UTF-8 and UTF-16, and the latter is decoded by now.
	s.decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil }
	for e := range (&element{stream: s}).children {
		if e.name != "" {
			return e
		}
	}
	return none
}

func (s *stream) Read(buffer []byte) (int, error) {
	if s.pending > maxToken {
		s.fail(errComplex)
	}
	if s.stopped() {
		return 0, io.ErrUnexpectedEOF
	}
	n, err := s.source.Read(buffer)
	s.pending += n
	return n, err
}

// children ranges over the elements and texts directly inside e.
func (e *element) children(yield func(*element) bool) {
	s := e.stream
	if s == nil {
		for _, child := range e.loaded {
			if !yield(child) {
				return
			}
		}
		return
	}
	for e.stream = nil; s.depth >= e.depth && s.err == nil && !s.out.Full; {
		token, err := s.decoder.RawToken()
		if s.pending = 0; err != nil {
			s.fail(errDamaged)
		}
		switch token := token.(type) {
		case xml.StartElement:
			if s.depth++; s.depth > maxDepth {
				s.fail(errComplex)
			} else if s.depth == e.depth+1 && !yield(&element{name: token.Name.Local, attrs: token.Attr, stream: s, depth: s.depth}) {
				return
			}
		case xml.EndElement:
			if s.depth--; s.depth <= 0 {
				s.finish()
			}
		case xml.CharData:
			if s.depth == e.depth && !yield(&element{data: string(token)}) {
				return
			}
		}
	}
}

// finish reads past the root's end, which is where archive/zip compares the checksum.
func (s *stream) finish() {
	if _, err := io.Copy(io.Discard, s); err != nil || s.depth < 0 {
		s.fail(errDamaged)
	}
}

// load reads all that is inside e into memory.
func (e *element) load() *element {
	if e.stream != nil {
		e.loadWithin(new(maxHeld))
	}
	return e
}

func (e *element) loadWithin(room *int) {
	s := e.stream
	for child := range e.children {
		*room -= 128 + len(child.name) + len(child.data)
		for _, a := range child.attrs {
			*room -= 64 + len(a.Name.Space) + len(a.Name.Local) + len(a.Value)
		}
		if *room < 0 {
			s.fail(errComplex)
		}
		if e.loaded = append(e.loaded, child); child.stream != nil {
			child.loadWithin(room)
		}
	}
}

// child follows a path of names, and returns none if it leads nowhere.
func (e *element) child(path ...string) *element {
	if len(path) == 0 {
		return e
	}
	for child := range e.load().children {
		if child.name == path[0] {
			return child.child(path[1:]...)
		}
	}
	return none
}

// shown is like children, but of the alternative forms of one thing it yields only the first.
func (e *element) shown(yield func(*element) bool) {
	for child := range e.children {
		if child.name != "AlternateContent" {
			if !yield(child) {
				return
			}
			continue
		}
		form := child.child("Choice")
		if form == none {
			form = child.child("Fallback")
		}
		for inner := range form.shown {
			if !yield(inner) {
				return
			}
		}
	}
}

// all ranges over the outermost elements of a name, at any depth.
func (e *element) all(name string) iter.Seq[*element] {
	return func(yield func(*element) bool) { e.search(name, yield) }
}

func (e *element) search(name string, yield func(*element) bool) bool {
	for child := range e.shown {
		if child.name == name && !yield(child) || child.name != name && !child.search(name, yield) {
			return false
		}
	}
	return true
}

// first returns the first element of a name at any depth, or none.
func (e *element) first(name string) *element {
	for found := range e.load().all(name) {
		return found
	}
	return none
}

// text returns the text directly inside e.
func (e *element) text() string {
	if len(e.load().loaded) == 1 {
		return e.loaded[0].data
	}
	var text strings.Builder
	for _, child := range e.loaded {
		text.WriteString(child.data)
	}
	return text.String()
}

func (e *element) attr(name string) string {
	for _, a := range e.attrs {
		if a.Name.Local == name {
			return a.Value
		}
	}
	return ""
}

// ref returns the id of a relationship. Unlike a plain attribute of the same name, it has a prefix.
func (e *element) ref(name string) string {
	for _, a := range e.attrs {
		if a.Name.Local == name && a.Name.Space != "" {
			return a.Value
		}
	}
	return ""
}

// number returns an attribute that is a whole number, or else otherwise.
func (e *element) number(name string, otherwise int) int {
	if value := e.attr(name); value != "" {
		if n, err := strconv.ParseInt(value, 10, 32); err == nil {
			return int(n)
		}
	}
	return otherwise
}

func (e *element) is(name string) bool { return e.attr(name) == "1" || e.attr(name) == "true" }

func (e *element) isNot(name string) bool {
	value := e.attr(name)
	return value == "0" || value == "false" || value == "off"
}

// val returns the attribute in which most settings keep their value.
func (e *element) val() string { return e.attr("val") }

// on reports whether a setting such as <w:vanish/> is present and not switched off.
func (e *element) on() bool { return e != none && !e.isNot("val") }
