package pdf

import (
	"encoding/binary"
	"math"
	"unicode"
	"unicode/utf16"

	"golang.org/x/text/encoding/charmap"
	encodings "golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// PDFium's numbers for the kinds of object on a page, and for text that is not drawn.
const (
	textObject, pathObject, imageObject, formObject = 1, 2, 3, 5
	invisibleMode                                   = 3
)

// A glyph is what is drawn as one piece: a character, a ligature, or a letter with its marks.
type glyph struct {
	text string
	box
	// origin is on the baseline, and size is the font's.
	origin point
	size   float64
	angle  int
	// spaced is set if PDFium takes the glyph for the start of a word.
	spaced bool
	// afterSpace is set, once the glyph is in its line, if a space is drawn before it.
	afterSpace bool
	// spelled is set if the file gives the text itself, as ActualText. The box is then that of the ink.
	spelled bool
	// unmapped is set if the font does not say which character it is, so that text is a guess.
	unmapped  bool
	invisible bool
	// asShown is set if text is a sign such as "<" as it looks, which right-to-left text mirrors.
	asShown bool
	struck  bool
	// link is the address that follows the run of glyphs which have it.
	link string
}

// The content of a page is what it draws.
type content struct {
	glyphs []glyph // in the order of drawing
	images []box
	shapes []shape
	paths  int
	cut    bool
}

// A contentReader goes through the objects of a page.
type contentReader struct {
	*Document
	content
	page handle
	// hasRight is set if the page has right-to-left text.
	hasRight bool
	// points and signs count the work on shapes and on mirrored signs, which is bounded.
	points, signs int
	// characters are the glyphs of each text object.
	characters map[handle][]glyph
	// spelling is the mark whose ActualText the last glyph holds.
	spelling handle
	// inkless are text objects that draw nothing, perhaps only because the sandbox lacks their font.
	inkless []handle
}

func (d *Document) content(page handle) content {
	const outlinedMode = 1
	r := readContent(d, page)
	if r.inkless == nil {
		return r.content
	}
	// PDFium skips text that has no width. An outline gives it some, once the object is measured again.
	for _, object := range r.inkless {
		d.call("FPDFTextObj_SetTextRenderMode", object, outlinedMode)
		d.call("FPDFPageObj_GetMatrix", object, d.scratch)
		d.call("FPDFPageObj_SetMatrix", object, d.scratch)
	}
	return readContent(d, page).content
}

func readContent(d *Document, page handle) contentReader {
	r := contentReader{Document: d, page: page, characters: map[handle][]glyph{}}
	if text := d.call("FPDFText_LoadPage", page); text != 0 {
		r.readCharacters(text)
		d.call("FPDFText_ClosePage", text)
	}
	for i := range d.count("FPDFPage_CountObjects", page) {
		r.readObject(d.call("FPDFPage_GetObject", page, i), identity)
	}
	return r
}

func (r *contentReader) readCharacters(text handle) {
	const lineEndHyphen = 2
	count := r.count("FPDFText_CountChars", text)
	r.cut, r.glyphs = count > maxPageCharacters, make([]glyph, 0, min(count, maxPageCharacters))
	spaced, unmapped := false, false
	var previous handle
	for i := handle(0); i < min(count, maxPageCharacters); i++ {
		character := rune(r.call("FPDFText_GetUnicode", text, i))
		object := r.call("FPDFText_GetTextObject", text, i)
		if object == 0 || r.call("FPDFText_GetLooseCharBox", text, i, r.scratch) == 0 {
			spaced = true
			continue
		}
		place := r.box()
		if unicode.IsSpace(character) && place.area() == 0 {
			spaced = true
			continue
		}
		if object != previous || unmapped || character < ' ' {
			previous, unmapped = object, r.call("FPDFText_HasUnicodeMapError", text, i) == 1
		}
		if character == lineEndHyphen && r.call("FPDFText_IsHyphen", text, i) == 1 {
			character = '-'
		} else if utf16.IsSurrogate(character) {
			i++
			character = utf16.DecodeRune(character, rune(r.call("FPDFText_GetUnicode", text, i)))
		}
		r.hasRight = r.hasRight || leftwardness(string(character)) > 0
		glyphs := r.characters[object]
		if last := len(glyphs) - 1; last >= 0 && glyphs[last].box == place {
			glyphs[last].text += string(character)
		} else {
			r.characters[object] = append(glyphs, glyph{text: string(character), box: place, spaced: spaced, unmapped: unmapped})
		}
		spaced = false
	}
}

// readObject recurses no deeper than PDFium does in parsing forms.
func (r *contentReader) readObject(object handle, outer matrix) {
	switch r.call("FPDFPageObj_GetType", object) {
	case textObject:
		r.readText(object, outer)
	case pathObject:
		r.paths++
		r.readShape(object, outer)
	case imageObject:
		r.images = append(r.images, outer.box(r.bounds(object)))
	case formObject:
		inner := r.matrix(object).then(outer)
		for i := range r.count("FPDFFormObj_CountObjects", object) {
			r.readObject(r.call("FPDFFormObj_GetObject", object, i), inner)
		}
	}
}

func (r *contentReader) readText(object handle, outer matrix) {
	glyphs := r.characters[object]
	if glyphs == nil && r.cut {
		return
	}
	r.call("FPDFTextObj_GetFontSize", object, r.scratch)
	scale := r.float(0)
	m := matrix{a: scale, d: scale}.then(r.matrix(object)).then(outer)
	style := glyph{origin: point{m.e, m.f}, size: math.Hypot(m.c, m.d), angle: m.angle()}
	style.invisible = r.call("FPDFTextObj_GetTextRenderMode", object) == invisibleMode

	// PDFium's own reading of ActualText reverses some of it, and misplaces the rest.
	if mark, text := r.actualText(object); text != "" {
		style.text, style.box, style.spelled = text, outer.box(r.bounds(object)), true
		style.spaced = len(glyphs) > 0 && glyphs[0].spaced
		if mark != r.spelling {
			r.glyphs, r.spelling = append(r.glyphs, r.asShown(style, object, outer)), mark
			return
		}
		last := &r.glyphs[len(r.glyphs)-1]
		if style.area() > last.area() { // a letter, after its mark
			last.origin = style.origin
		}
		last.box = last.union(style.box)
		return
	}
	r.spelling = 0
	if glyphs == nil && r.bounds(object).width() == 0 { // PDFium skips a space that is drawn by itself
		glyphs = []glyph{{text: " ", box: m.box(box{0, 0, 0.1, 0.5})}}
		if r.call("FPDFFont_GetIsEmbedded", r.call("FPDFTextObj_GetFont", object)) == 0 {
			r.inkless = append(r.inkless, object)
		}
	}
	for _, g := range glyphs {
		g.origin, g.size, g.angle, g.invisible = style.origin, style.size, style.angle, style.invisible
		if extent := max(g.width(), g.height()); g.size < extent/8 || g.size > extent*20 {
			g.size = extent // a Type 3 font has a scale of its own
		}
		g.text = ligatureInOrder(g.text)
		r.glyphs = append(r.glyphs, r.asShown(g, object, outer))
	}
}

// actualText returns the text that the file gives for an object, and the mark that holds it.
func (r *contentReader) actualText(object handle) (mark handle, text string) {
	for i := range r.count("FPDFPageObj_CountMarks", object) {
		mark = r.call("FPDFPageObj_GetMark", object, i)
		length, buffer, room := r.scratch, r.scratch+8, handle(scratchBytes-8)
		if r.call("FPDFPageObjMark_GetParamBlobValue", mark, r.name("ActualText"), buffer, room, length) == 0 {
			continue
		}
		if size := handle(binary.LittleEndian.Uint32(r.bytes(length, 4))); size <= room {
			return mark, textString(r.bytes(buffer, size))
		}
	}
	return 0, ""
}

// textString reads a string as PDF writes one: with a byte order mark, or else in an encoding close to Latin-1.
func textString(data []byte) string {
	text, _, _ := transform.Bytes(encodings.BOMOverride(charmap.ISO8859_1.NewDecoder()), data) // both replace bad bytes
	return string(text)
}

func (s *sandbox) bounds(object handle) box {
	s.call("FPDFPageObj_GetBounds", object, s.scratch, s.scratch+4, s.scratch+8, s.scratch+12)
	return s.box()
}

func (s *sandbox) matrix(object handle) matrix {
	s.call("FPDFPageObj_GetMatrix", object, s.scratch)
	return matrix{s.float(0), s.float(1), s.float(2), s.float(3), s.float(4), s.float(5)}
}
