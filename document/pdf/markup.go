package pdf

import (
	"strings"

	"github.com/troupe/troupe/document/internal/prose"
)

// markUp joins the glyphs of a line, with the marks that package document gives to
// struck text, raised numbers and links in other kinds of file.
func markUp(line []glyph) string {
	var out strings.Builder
	var before glyph
	space := ""
	line = append(line, glyph{text: "\n"})
	for i, g := range line {
		if g.text == " " || g.text == "" {
			space += g.text
			continue
		}
		if before.struck && !g.struck {
			out.WriteString("~~")
		}
		if before.link != "" && before.link != g.link {
			out.WriteString(" (" + before.link + ")")
		}
		if space == "" && before.text != "" && g.text != "\n" {
			space = shiftMark(before, line[i:])
		}
		if out.WriteString(space); g.struck && !before.struck {
			out.WriteString("~~")
		}
		out.WriteString(g.text)
		before, space = g, ""
	}
	return strings.TrimSuffix(out.String(), "\n")
}

// shiftMark returns what must stand between a glyph and the rest of its line, so that 10² does not read as 102.
func shiftMark(before glyph, rest []glyph) string {
	g := rest[0]
	digits := prose.StartsWithDigit(before.text) && prose.StartsWithDigit(g.text)
	switch drop := (g.origin.y - before.origin.y) / max(before.size, g.size); {
	case isRaised(before, g) && (prose.StartsWithDigit(g.text) || strings.ContainsAny(g.text, "-−")):
		return "^"
	case isRaised(before, g) && prose.StartsWithDigit(before.text) && isLetter(g.text):
		raised := ""
		for i := 0; i < len(rest) && isLetter(rest[i].text) && isRaised(before, rest[i]) && i < 4; i++ {
			raised += rest[i].text
		}
		if prose.IsOrdinal(raised) {
			return ""
		}
		return "^"
	case !digits || g.invisible || drop > -0.05 && drop < 0.05: // OCR follows a scan's uneven lines
		return ""
	case before.size < 0.9*g.size: // back on the baseline
		return " "
	case drop < -0.2:
		return "^"
	case drop > 0.2, drop > 0 && g.size < 0.9*before.size:
		return "_"
	}
	return ""
}

func isRaised(before, g glyph) bool {
	return g.size < 0.9*before.size && before.origin.y-g.origin.y > 0.15*before.size
}
