package pdf

import (
	"cmp"
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"

	"github.com/troupe/troupe/document/internal/prose"
)

// Distances in this file and in layout.go are in ems, as multiples of the font's size.

// lookBack is how many glyphs are searched for one that a new glyph is drawn over.
const lookBack = 300

// A fragment is words that stand together on a line, such as a line of a column or of a table's cell.
type fragment struct {
	text string
	box
	baseline, size float64
	// order is its place in the order of drawing, which is usually that of reading.
	order int
	// contrary is set if it is written in the other direction than most of its page.
	contrary bool
	// walls has the nearest vertical rules on either side, and is never mirrored.
	walls box
}

// fragments takes upright glyphs in the order of drawing.
func fragments(glyphs []glyph, drawn drawing, pageRunsLeft bool) (found []fragment) {
	seen := map[string]fragment{}
	for _, line := range lines(glyphs) {
		parts := splitLine(line, drawn, pageRunsLeft)
		if pageRunsLeft {
			slices.Reverse(parts)
		}
		for _, f := range parts {
			if twin, ok := seen[f.text]; ok && math.Hypot(twin.x0-f.x0, twin.baseline-f.baseline) < 0.25*f.size {
				continue // a shadow, or bold made by drawing twice
			}
			f.order, f.contrary = len(found), isRight(class(f.text)) != pageRunsLeft
			seen[f.text], found = f, append(found, f)
		}
	}
	return found
}

// lines cuts the glyphs wherever the drawing leaves a baseline, or goes over other text.
func lines(glyphs []glyph) (all [][]glyph) {
	var line []glyph
	var last glyph // that is neither a mark nor raised
	var reach box
	for _, g := range glyphs {
		tolerance := 0.6
		if g.isMark() || last.isMark() || g.spelled || last.spelled {
			tolerance = 0.85
		}
		starts := line == nil || math.Abs(g.origin.y-last.origin.y) > tolerance*max(g.size, last.size) || max(g.size, last.size) > 2.5*min(g.size, last.size)
		if !starts && reach.sharesColumn(g.box) && g.text != " " {
			twin, covered := drawnOver(line[max(0, len(line)-lookBack):], g)
			if twin {
				continue
			}
			starts = covered
		}
		if starts {
			all, line, reach = append(all, line), nil, g.box
		}
		if starts || last.isMark() || !g.isMark() && g.size > 0.85*last.size {
			last = g
		}
		line, reach = append(line, g), reach.union(g.box)
	}
	return append(all, line)
}

// drawnOver reports whether g repeats a glyph of the line, or else covers one.
func drawnOver(line []glyph, g glyph) (twin, covered bool) {
	isPlain := func(g glyph) bool {
		return g.text != " " && !g.spelled && g.angle%90 == 0 && !g.isMark() && accents[g.text] == "" && !isRight(class(g.text))
	}
	for _, other := range line {
		if !other.sharesColumn(g.box) {
			continue
		}
		apart := math.Abs(other.centre().x - g.centre().x)
		if other.text == g.text && apart <= min(0.15*g.size, 0.45*g.width()) && math.Abs(other.y0-g.y0) < 0.15*g.size {
			return true, false
		}
		covered = covered || apart < 0.3*max(g.width(), other.width()) && isPlain(g) && isPlain(other)
	}
	return false, covered
}

func (g glyph) isMark() bool {
	return g.text >= "\u0300" && !strings.ContainsFunc(g.text, func(r rune) bool { return !unicode.Is(unicode.Mn, r) })
}

// accents are those that TeX draws over a letter as glyphs of their own.
var accents = map[string]string{"`": "\u0300", "´": "\u0301", "ˆ": "\u0302", "˜": "\u0303", "¯": "\u0304", "˘": "\u0306",
	"˙": "\u0307", "¨": "\u0308", "˚": "\u030a", "˝": "\u030b", "ˇ": "\u030c", "¸": "\u0327", "˛": "\u0328"}

// letters sorts a line from left to right. Each mark has joined its letter, and each space has become a flag.
func letters(line []glyph) []glyph {
	hasRight := slices.ContainsFunc(line, func(g glyph) bool { return isRight(class(g.text)) })
	var marks []glyph
	bases := line[:0]
	for _, g := range line {
		switch {
		case g.isMark() && !hasRight && len(bases) > 0:
			bases[len(bases)-1].text += g.text
		case g.isMark() || accents[g.text] != "":
			marks = append(marks, g)
		default:
			bases = append(bases, g)
		}
	}
	byCentre := func(a, b glyph) int { return cmp.Compare(a.centre().x, b.centre().x) }
	slices.SortStableFunc(bases, byCentre)
	var loose []glyph
	for _, mark := range marks {
		i, _ := slices.BinarySearchFunc(bases, mark, byCentre)
		if i > 0 && (i == len(bases) || bases[i].text == " " || bases[i-1].text != " " && mark.centre().x < (bases[i-1].x1+bases[i].x0)/2) {
			i--
		}
		switch {
		case i < len(bases) && mark.isMark():
			bases[i].text += mark.text
		case i < len(bases) && bases[i].text != " " && bases[i].x0 < mark.centre().x && mark.centre().x < bases[i].x1:
			bases[i].text = strings.ReplaceAll(bases[i].text, "ı", "i") + accents[mark.text]
			bases[i].spaced = bases[i].spaced || mark.spaced
		default:
			loose = append(loose, mark)
		}
	}
	bases = append(bases, loose...)
	slices.SortStableFunc(bases, byCentre)

	tracking := letterSpacing(bases)
	kept, drawnSpace := bases[:0], false
	for _, g := range bases {
		if strings.TrimSpace(g.text) == "" {
			drawnSpace = true
			continue
		}
		if len(kept) > 0 {
			g.afterSpace, g.spaced = drawnSpace, drawnSpace || startsWord(kept[len(kept)-1], g, tracking, hasRight)
		}
		kept, drawnSpace = append(kept, g), false
	}
	return kept
}

// letterSpacing returns the usual gap between the letters of a line.
func letterSpacing(line []glyph) float64 {
	var gaps []float64
	for i := 1; i < len(line); i++ {
		if isLetter(line[i-1].text) && isLetter(line[i].text) {
			gaps = append(gaps, (line[i].x0-line[i-1].x1)/line[i].size)
		}
	}
	if gap := median(gaps); len(gaps) >= 4 && gap > 0.05 && gap < 0.6 {
		return gap
	}
	return 0
}

// startsWord decides where no space is drawn. PDFium's guess is of no use where it has reordered the line.
func startsWord(before, g glyph, tracking float64, reordered bool) bool {
	gap := (g.x0-before.x1)/max(g.size, before.size) - tracking
	switch {
	case g.spelled || before.spelled:
		return gap > 0.35 || g.spaced && gap > 0.2 && !reordered
	case reordered || tracking > 0 || math.Abs(g.origin.y-before.origin.y) > 0.1*g.size:
		return gap > 0.17
	}
	return g.spaced && gap > -0.2 || gap > 0.3
}

// splitLine cuts a line at the gaps that are too wide for spaces, and at those with a rule in them.
func splitLine(line []glyph, drawn drawing, pageRunsLeft bool) (parts []fragment) {
	if line = letters(line); len(line) == 0 {
		return nil
	}
	rules := drawn.rulesAcross(line[0].origin.y, line[0].size)
	isRuled := func(i int) bool {
		return line[i].x0-line[i-1].x1 > 0.1*line[i].size && wallsOf(rules, line[i-1].centre().x).x1 < line[i].x0
	}
	gapBefore := func(i int) float64 { return (line[i].x0 - line[i-1].x1) / max(line[i].size, line[i-1].size) }
	var spaces []float64
	for i := 1; i < len(line); i++ {
		if line[i].spaced {
			spaces = append(spaces, gapBefore(i))
		}
	}
	// In a justified line, all the spaces are wide.
	const widest = 0.85
	stretched := widest
	if len(spaces) > 1 {
		stretched = min(max(widest, 1.5*slices.Min(spaces)), 3)
	}
	start := 0
	for i := 1; i <= len(line); i++ {
		if i == len(line) || isRuled(i) || (gapBefore(i) > stretched || gapBefore(i) > widest && !line[i].afterSpace) && !isBullet(line[start:i]) {
			f := join(line[start:i], pageRunsLeft)
			f.walls = wallsOf(rules, f.centre().x)
			parts, start = append(parts, f), i
		}
	}
	return parts
}

func isBullet(glyphs []glyph) bool {
	return len(glyphs) == 1 && strings.Trim(glyphs[0].text, "•◦▪●○■"+unticked+ticked+chosen) == ""
}

func join(glyphs []glyph, pageRunsLeft bool) fragment {
	f := fragment{box: glyphs[0].box}
	line := make([]glyph, 0, len(glyphs)*5/4)
	var baselines, sizes []float64
	for i, g := range glyphs {
		// A browser keeps soft hyphens that do not show, and adds a hyphen to the one at which it breaks a word.
		if g.text == softHyphen && g.width() == 0 && i > 0 {
			continue
		} else if i > 0 && i == len(glyphs)-1 && glyphs[i-1].text == softHyphen && strings.Trim(g.text, "-\u2010") == "" {
			g.text = softHyphen
		}
		if i > 0 && g.spaced {
			line = append(line, glyph{text: " "})
		} else if i > 0 && prose.StartsWithDigit(g.text) && isRaised(g, glyphs[i-1]) {
			line = append(line, glyph{}) // which keeps them from being ordered as one number
		}
		line, baselines, sizes = append(line, g), append(baselines, g.origin.y), append(sizes, g.size)
		f.box = f.union(g.box)
	}
	f.text, f.baseline, f.size = plain(markUp(typedOrder(line, pageRunsLeft))), median(baselines), median(sizes)
	// Fonts claim very different heights, and those of neighbouring lines may overlap.
	f.y0, f.y1 = f.baseline-0.7*f.size, f.baseline+0.1*f.size
	return f
}

// plain spells out ligatures and presentation forms, and drops control characters.
func plain(text string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r >= 0xFB00 && r <= 0xFDFF, r >= 0xFE70 && r <= 0xFEFC, unicode.Is(unicode.Radical, r):
			out.WriteString(norm.NFKC.String(string(r)))
		case unicode.IsSpace(r):
			out.WriteByte(' ')
		case !unicode.IsControl(r):
			out.WriteRune(r)
		}
	}
	return norm.NFC.String(out.String())
}

func isLetter(text string) bool {
	first, _ := utf8.DecodeRuneInString(text)
	return unicode.IsLetter(first)
}

// median sorts its argument.
func median(values []float64) float64 {
	if len(values) == 0 {
		return 0
	}
	slices.Sort(values)
	return values[len(values)/2]
}
