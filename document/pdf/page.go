package pdf

import (
	"fmt"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

const (
	maxPageCharacters = 100_000
	pagesLookedBack   = 10
)

// A Page is what could be read of one page.
type Page struct {
	// Number counts from 1.
	Number int
	// Text is in reading order. It has the values of form fields, and then any comments, in square brackets.
	Text string
	// Gap says what the text lacks.
	Gap Gap
}

// A Gap is the main thing that a page shows and its text lacks.
type Gap int

// The gaps, from none to the whole page.
const (
	Whole Gap = iota
	// Pictures stand beside the text.
	Pictures
	// Symbols are a few characters whose font does not name them.
	Symbols
	// Cut is a page over the limit of characters or of annotations.
	Cut
	// Scan is a page that is a picture, apart from a line or two.
	Scan
	// Garbled is a page on which the fonts do not name many of the characters.
	Garbled
	// Damaged is a page that cannot be opened.
	Damaged
)

// NeedsVision reports whether only a model that looks at the page could read it.
func (g Gap) NeedsVision() bool { return g == Scan || g == Garbled }

// Page reads one page. Its error means that no other page can be read either.
func (d *Document) Page(number int) (Page, error) {
	if number == d.lastRead+1 {
		return d.read(number)
	}
	d.finder = tableFinder{}
	page, err := d.read(number)
	if err != nil || len(d.finder.tables) == 0 {
		return page, err
	}
	// The table may have begun earlier, with columns that are empty on this page.
	d.finder = tableFinder{}
	for earlier := max(1, number-pagesLookedBack); earlier <= number && err == nil; earlier++ {
		page, err = d.read(earlier)
	}
	return page, err
}

func (d *Document) read(number int) (Page, error) {
	d.lastRead = number
	d.finder.turnPage()
	d.clock.Reset(d.limit)
	page := d.call("FPDF_LoadPage", d.handle, handle(number-1))
	if page == 0 {
		return Page{Number: number, Gap: Damaged}, d.failure()
	}
	drawn := d.content(page)
	d.call("FPDF_GetPageBoundingBox", page, d.scratch)
	paper := d.box()
	glyphs, unnamed := drawn.glyphs, markUnnamed(drawn.glyphs)
	added := d.annotations(page, glyphs)
	d.call("FPDF_ClosePage", page)
	if err := d.failure(); err != nil {
		return Page{}, err
	}
	found := Page{Number: number}
	switch {
	case unnamed > 0 && 5*unnamed >= len(drawn.glyphs):
		found.Gap = Garbled
		glyphs = slices.DeleteFunc(glyphs, func(g glyph) bool { return g.text == "\ufffd" })
	case drawn.isScan(paper, len(added.fields) > 0, added.drawn):
		found.Gap = Scan
	case drawn.cut || added.cut:
		found.Gap = Cut
	case unnamed > 0:
		found.Gap = Symbols
	case added.drawn || slices.ContainsFunc(drawn.images, func(image box) bool { return drawn.isPicture(image, paper) }):
		found.Gap = Pictures
	}
	comments := slices.Concat(added.comments, attachLinks(glyphs, added.links))
	found.Text = strings.TrimSpace(arrange(glyphs, added.fields, drawn.shapes, &d.finder) + "\n" + strings.Join(comments, "\n"))
	return found, nil
}

// letters counts those that are drawn, and those that are not, as in the text that OCR lays over a scan.
func (c content) letters() (visible, invisible int) {
	for _, g := range c.glyphs {
		if count := utf8.RuneCountInString(strings.TrimSpace(g.text)); g.invisible {
			invisible += count
		} else {
			visible += count
		}
	}
	return visible, invisible
}

// isScan reports whether a page has too little text for what else is on it.
func (c content) isScan(paper box, hasFields, handwritten bool) bool {
	const line, paragraph, outlinedLetters = 100, 500, 200
	covered := 0.0
	for _, image := range c.images {
		covered += image.within(paper).area() / paper.area()
	}
	switch visible, invisible := c.letters(); {
	case invisible >= line:
		return false
	case visible+invisible == 0 && !hasFields:
		return len(c.images) > 0 || c.paths > 0 || handwritten
	case visible < line:
		return covered > 0.1 || c.paths > outlinedLetters
	default:
		return covered > 0.5 && visible < paragraph
	}
}

// isPicture leaves out icons and rules, and a scan that OCR has read.
func (c content) isPicture(image, paper box) bool {
	share := image.within(paper).area() / paper.area()
	if share < 0.5 {
		return share > 0.01
	}
	visible, invisible := c.letters()
	return invisible < visible
}

// markUnnamed puts U+FFFD in the place of each glyph that stands for no known character, and counts those.
func markUnnamed(glyphs []glyph) (unnamed int) {
	var guessed, whole strings.Builder
	for _, g := range glyphs {
		if whole.WriteString(g.text); g.unmapped {
			guessed.WriteString(g.text)
		}
	}
	// Old TeX fonts name no characters, but number them as ASCII does.
	guessesHold := share(guessed.String(), "abcdefghijklmnopqrstuvwxyz ") > 0.6 && share(guessed.String(), "aeiou") > 0.2
	// Some fonts number their glyphs from "!" in the order of first use, and claim that this is ASCII.
	renumbered := whole.Len() > 20 && share(whole.String(), `!"#$%&'()*+`) > 0.4 && strings.HasPrefix(whole.String(), `!"`)
	for i, g := range glyphs {
		first, _ := utf8.DecodeRuneInString(g.text)
		switch {
		case unicode.IsSpace(first): // some programs leave tabs and line ends in their strings
		case strings.ContainsRune("\uf0b7\uf0a7\uf0d8\uf076", first): // the bullets of Symbol and Wingdings
			glyphs[i].text = "•"
		case renumbered, g.unmapped && !guessesHold, first == utf8.RuneError, unicode.Is(unicode.Co, first), unicode.IsControl(first):
			glyphs[i].text = "\ufffd"
			unnamed++
		}
	}
	return unnamed
}

// share returns how much of text consists of these ASCII characters.
func share(text, characters string) float64 {
	count := 0
	for _, r := range text {
		if strings.ContainsRune(characters, r) {
			count++
		}
	}
	return float64(count) / float64(max(1, len(text)))
}

// String returns the text, with a line on what it lacks.
func (p Page) String() string {
	var remark string
	switch p.Gap {
	case Whole:
		if p.Text != "" {
			return strings.TrimSpace(p.Text)
		}
		remark = "This page is blank."
	case Pictures:
		remark = "This page also has pictures, which were not read."
	case Symbols:
		remark = "Each \ufffd on this page is a character that could not be read."
	case Cut:
		remark = fmt.Sprintf("The page was cut after %d characters or %d annotations.", maxPageCharacters, maxAnnotations)
	case Scan:
		remark = "This page has little or no text. It may be a scan, and its picture was not read."
	case Garbled:
		remark = "Text on this page could not be read, because its font does not name its characters."
	case Damaged:
		remark = "This page is damaged."
	}
	return strings.TrimSpace(p.Text + "\n[" + remark + "]")
}
