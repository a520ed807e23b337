package pdf

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/troupe/troupe/internal/pdftest"
)

const onePage = "<</Type/Pages/Count 1/Kids[3 0 R]>>"

func pageOf(t *testing.T, data []byte) (page Page) {
	t.Helper()
	err := With(t.Context(), data, func(d *Document) (err error) {
		page, err = d.Page(1)
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return page
}

// column draws lines downwards from a point.
func column(x, y, pitch float64, lines ...string) (content string) {
	for i, line := range lines {
		content += fmt.Sprintf("BT /F 10 Tf %g %g Td (%s) Tj ET ", x, y-pitch*float64(i), line)
	}
	return content
}

func TestReadingOrder(t *testing.T) {
	left := []string{"The committee met on Monday and", "agreed that the bridge should be", "built before the winter sets in", "at last."}
	right := []string{"Residents of the eastern bank", "objected to the plan and asked", "for a second study of noise."}
	both := strings.Join(slices.Concat(left, right), "\n")
	across := ""
	for i := range right {
		across += column(40, 700-12*float64(i), 0, left[i]) + column(300, 700-12*float64(i), 0, right[i])
	}
	for name, test := range map[string]struct{ content, want string }{
		"columns drawn across": {across + column(40, 664, 0, left[3]) + column(40, 600, 0, "End"), both + "\nEnd"},
		"the right one first":  {column(300, 700, 12, right...) + column(40, 700, 12, left...), both},
		"a table drawn by columns": {column(40, 700, 12, "Item", "Apples", "Pears") + column(200, 700, 12, "Price", "1.20", "2.30"),
			"Item | Price\nApples | 1.20\nPears | 2.30"},
		"two addresses": {column(40, 700, 12, "Bill to", "Ann Lee", "High Street") + column(300, 700, 12, "Ship to", "Bob Ray", "Low Road"),
			"Bill to\nAnn Lee\nHigh Street\nShip to\nBob Ray\nLow Road"},
		"answers drawn last": {column(40, 700, 22, "Name", "City", "Signed") + column(120, 701, 22, "Ann Lee", "New York"),
			"Name | Ann Lee\nCity | New York\nSigned"},
		"drawn twice":        {column(40, 700, 12, "Bold all", "through") + column(40.4, 700, 12, "Bold all", "through"), "Bold all\nthrough"},
		"a watermark":        {column(40, 700, 12, "one") + "BT /F 50 Tf .7 .7 -.7 .7 40 650 Tm (DRAFT) Tj ET " + column(40, 688, 12, "second"), "one\nsecond\n\nDRAFT"},
		"turned on its side": {"0 1 -1 0 750 0 cm " + column(40, 700, 12, "a b", "c") + column(200, 700, 12, "1", "2"), "a b | 1\nc | 2"},
		"upside down":        {"-1 0 0 -1 612 792 cm " + column(40, 700, 12, "first line", "second"), "first line\nsecond"},
		"a broken word":      {column(40, 700, 12, "the manage-", "ment of management"), "the management of management"},
		"an accent by TeX":   {`BT /F 10 Tf 40 700 Td [(caf\264) 445 (e)] TJ ET`, "café"},
		"raised and lowered": {"BT /F 10 Tf 40 700 Td (10) Tj /F 6 Tf 4 Ts (3) Tj /F 10 Tf 0 Ts ( 101) Tj /F 6 Tf -2 Ts (2) Tj /F 10 Tf 0 Ts ( H) Tj /F 6 Tf -2 Ts (2) Tj ET", "10^3 101_2 H2"},
		"a stray tab":        {column(40, 700, 0, `a\tb\r\n`), "a b"},
		"dots":               {column(40, 700, 0, "Preface . . . . . . . . . . 5"), "Preface ... 5"},
	} {
		if got := pageOf(t, pdftest.New(test.content)); got.Text != test.want || got.Gap != Whole {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

// These stand between the glyphs of inFont.
const inLine, downwards = "", "> Tj 0 -10 Td <"

// inFont draws glyphs by their numbers from 1, in a font that maps them to these UTF-16 codes, if any.
func inFont(step string, codes ...string) []byte {
	var pairs, drawn string
	for i, code := range codes {
		if drawn += fmt.Sprintf("%04x%s", i+1, step); code != "" {
			pairs += fmt.Sprintf("1 beginbfchar <%04x> <%s> endbfchar ", i+1, code)
		}
	}
	font := "<</Type/Font/Subtype/Type0/BaseFont/Helvetica/Encoding/Identity-H/ToUnicode 6 0 R/DescendantFonts[<</Type/Font/Subtype/CIDFontType2" +
		"/BaseFont/Helvetica/CIDToGIDMap/Identity/CIDSystemInfo<</Registry(Adobe)/Ordering(Identity)/Supplement 0>>>>]>>"
	return pdftest.File("", onePage, "<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Contents 4 0 R/Resources<</Font<</F 5 0 R>>>>>>",
		pdftest.Stream("", "BT /F 10 Tf 40 700 Td <"+drawn+"> Tj ET"), font, pdftest.Stream("", "begincmap "+pairs+"endcmap"))
}

func TestScripts(t *testing.T) {
	for want, data := range map[string][]byte{
		"السلام":    inFont(inLine, "FEE1", "FEFC", "FEB4", "FEDF", "FE8D"),
		"سلام":      inFont(inLine, "0645", "06440627", "0633"),
		"אב 12 (ג)": inFont(inLine, "0028", "05D2", "0029", "0020", "0031", "0032", "0020", "05D1", "05D0"),
		"office":    inFont(inLine, "006F", "FB03", "0063", "0065"),
		"日本語𠮷":      inFont(inLine, "2F47", "672C", "8A9E", "D842DFB7"),
		"縦書きの文":     inFont(downwards, "7E26", "66F8", "304D", "306E", "6587"),
	} {
		if got := pageOf(t, data); got.Text != want || got.Gap != Whole {
			t.Errorf("got %q, want %q", got, want)
		}
	}
}

func TestGaps(t *testing.T) {
	words := pdftest.Text(slices.Repeat([]string{"These words were recognised."}, 30)...)
	for name, test := range map[string]struct {
		data []byte
		want Gap
	}{
		"a bare scan":           {pdftest.New(pdftest.Scan), Scan},
		"a scan with a line":    {pdftest.New(pdftest.Scan + pdftest.Text("Scanned with CamScanner")), Scan},
		"a scan with a stamp":   {pdftest.New(pdftest.Scan + pdftest.Text(slices.Repeat([]string{"Case 1:26-cv-001 Document 4 Filed 03/12/26"}, 4)...)), Scan},
		"a scan in strips":      {pdftest.New(strings.Repeat("q 1 0 0 .05 0 0 cm "+pdftest.Scan+"Q 1 0 0 1 0 39 cm ", 20) + pdftest.Text("3")), Scan},
		"a small receipt":       {pdftest.New("q .4 0 0 .5 0 0 cm " + pdftest.Scan + "Q " + pdftest.Text("Page 1")), Scan},
		"letters as outlines":   {pdftest.New(strings.Repeat("9 9 5 5 re f ", 300) + pdftest.Text("3")), Scan},
		"a scan with OCR":       {pdftest.New(pdftest.Scan + "3 Tr " + words), Whole},
		"a logo":                {pdftest.New("q .05 0 0 .05 0 0 cm " + pdftest.Scan + "Q " + pdftest.Text("Dear Ann")), Whole},
		"text on a picture":     {pdftest.New(pdftest.Scan + words), Pictures},
		"a font with no map":    {inFont(inLine, make([]string, 60)...), Garbled},
		"private characters":    {inFont(inLine, "E001", "E002", "E003"), Garbled},
		"a renumbered font":     {pdftest.New(pdftest.Text(`!"#$%&'#"!$$%&*+#"!,-#$%`)), Garbled},
		"a sign with no ink":    {inFont("> Tj 3 Tr <", "05D0", "05D1", "05D2", "003C", "05D3", "05D4", "05D5"), Symbols},
		"one unnamed character": {inFont(inLine, "0061", "0062", "0063", "0064", "0065", "0066", ""), Symbols},
	} {
		if got := pageOf(t, test.data); got.Gap != test.want || got.Gap == Garbled && got.Text != "" {
			t.Errorf("%s: got gap %d with %.80q, want %d", name, got.Gap, got.Text, test.want)
		}
	}
}

func TestWhatLinesMean(t *testing.T) {
	pay := column(60, 700, 0, "Pay 500 now")
	for name, test := range map[string]struct{ content, want string }{
		"struck":             {pay + "80 703 m 97 703 l S", "Pay ~~500~~ now"},
		"struck on its side": {"0 1 -1 0 750 0 cm " + pay + "80 702.5 17 .7 re f", "Pay ~~500~~ now"},
		"underlined":         {pay + "80 699 m 97 699 l S", "Pay 500 now"},
		"a chart's grid":     {pay + "20 703 m 300 703 l S", "Pay 500 now"},
		"an empty box":       {pay + "45 699 9 9 re S", "☐ Pay 500 now"},
		"a crossed box":      {pay + "45 699 9 9 re S 45 699 m 54 708 l 45 708 m 54 699 l S", "☑ Pay 500 now"},
		"a filled box":       {pay + "45 699 9 9 re S 47 701 5 5 re f 45 679 9 9 re S " + column(60, 680, 0, "Later"), "☑ Pay 500 now\n☐ Later"},
		"a chart's key":      {pay + "1 0 0 rg 45 699 9 9 re B", "Pay 500 now"},
		"raised, but large":  {"BT /F 10 Tf 40 700 Td (10) Tj 4 Ts (3) Tj ET", "10^3"},
	} {
		if got := pageOf(t, pdftest.New(test.content)); got.Text != test.want || got.Gap != Whole {
			t.Errorf("%s: got %q, want %q", name, got, test.want)
		}
	}
}

func TestFormFieldsAndComments(t *testing.T) {
	const widget = "<</Type/Annot/Subtype/Widget"
	page := strings.Replace(pdftest.Page(4, ""), "/Contents", "/Annots[6 0 R 7 0 R 8 0 R 9 0 R 10 0 R 11 0 R 12 0 R 13 0 R 14 0 R]/Contents", 1)
	data := pdftest.File("", onePage, page, pdftest.Stream("", column(40, 700, 30, "Name", "Terms", "Land", "Pay 500 now")),
		"<</FT/Tx/T(f1)/TU(Full name)/V<FEFF005A006F00EB>/Kids[6 0 R]>>",
		widget+"/Parent 5 0 R/Rect[100 696 200 712]>>",
		widget+"/FT/Btn/T(agree)/V/Yes/AS/Yes/Rect[100 666 112 682]>>",
		widget+"/FT/Ch/Ff 131072/T(land)/V(de)/Opt[[(fr)(France)][(de)(Germany)]]/Rect[100 636 200 652]>>",
		widget+"/FT/Tx/Ff 8192/T(pin)/V(1234)/Rect[100 500 200 516]>>",
		widget+"/FT/Tx/F 2/T(unseen)/V(no)/Rect[100 400 200 416]>>",
		"<</Subtype/Text/T(Bob)/Contents(Too much)/Rect[0 0 9 9]>>",
		"<</Subtype/StrikeOut/Rect[59 607 78 620]/QuadPoints[59 620 78 620 59 607 78 607]>>",
		"<</Subtype/FreeText/Contents(Typed on top)/Rect[0 0 90 20]>>",
		"<</Subtype/Link/A<</S/URI/URI(https://example.com)>>/Rect[0 0 90 20]>>")
	// PDFium finds the objects again, although the longer catalogue has moved them.
	data = bytes.Replace(data, []byte("/Catalog"), []byte("/Catalog/AcroForm<</Fields[5 0 R 7 0 R 8 0 R 9 0 R 10 0 R]>>"), 1)
	const want = "Name | [Full name: Zoë]\nTerms | [agree: checked]\nLand | [land: Germany]\nPay 500 now\n" +
		"[Comment by Bob: Too much]\n[Struck out \"500\"]\n[Comment: Typed on top]\n[Link: https://example.com]"
	if got := pageOf(t, data); got.Text != want {
		t.Errorf("got %s", got)
	}
}

// FuzzArrange takes four bytes for each glyph. No glyph may be lost, unless it is drawn over its twin.
func FuzzArrange(f *testing.F) {
	f.Add([]byte("the quick brown fox jumps over the lazy dog, twice or more"))
	random := rand.NewChaCha8([32]byte{})
	for size := range 300 {
		data := make([]byte, 4*size)
		_, _ = random.Read(data)
		f.Add(data)
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		texts := []string{"a", "B", "1", " ", "(", ")", "-", "%", ".", "א", "ل", "٣", "\u05b8", "´", softHyphen, "日"}
		var glyphs []glyph
		var shapes []shape
		for ; len(data) >= 4; data = data[4:] {
			x, y := float64(data[1]), float64(data[2]/8*4)
			glyphs = append(glyphs, glyph{text: texts[data[0]%16], box: box{x, y, x + float64(data[3]%8), y + 8},
				origin: point{x, y}, size: float64(data[3] / 8 % 4 * 5), angle: int(data[3]/128) * 90, spaced: data[0] > 127})
			if area := (box{x, y, x + float64(data[0]/16*2), y + float64(data[2]%8*2)}); data[3]&32 != 0 {
				corners := []point{{x, y}, {area.x1, y}, {area.x1, area.y1}, {x, area.y1}}
				shapes = append(shapes, shape{box: area, corners: corners, curved: make([]bool, 4), stroked: true})
			}
		}
		var finder tableFinder
		arrange(slices.Clone(glyphs[:len(glyphs)/2]), nil, nil, &finder)
		finder.turnPage()
		got := arrange(glyphs, []field{{"[f]", box{9, 9, 30, 20}}}, shapes, &finder)
		for _, g := range glyphs {
			if isLetter(g.text) && g.text != "a" && g.text != "B" && !strings.Contains(got, g.text) {
				t.Errorf("%q lacks %q", got, g.text)
			}
		}
		if !utf8.ValidString(got) || !strings.Contains(got, "[f]") {
			t.Errorf("got %q", got)
		}
	})
}
