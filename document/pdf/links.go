package pdf

import (
	"math"
	"strings"
)

const maxAddressBytes = 8 << 10

// A hyperlink leads out of the file.
type hyperlink struct {
	address string
	areas   []box
}

// address returns "" for a link within the file, or to a script.
func (d *Document) address(annotation handle) string {
	action := d.call("FPDFLink_GetAction", d.call("FPDFAnnot_GetLink", annotation))
	size := d.call("FPDFAction_GetURIPath", d.handle, action, d.scratch, maxAddressBytes)
	if size == 0 || size > maxAddressBytes {
		return ""
	}
	address := oneLine(string(d.bytes(d.scratch, size-1)))
	if scheme, _, _ := strings.Cut(strings.ToLower(address), ":"); scheme == "javascript" || scheme == "data" {
		return ""
	}
	return address
}

// attachLinks gives each address to the last line of its text, unless the text is the address.
// It returns a line for each link that has no text, such as one on a picture.
func attachLinks(glyphs []glyph, links []hyperlink) (others []string) {
	if links == nil {
		return nil
	}
	byHeight := sortedBy(glyphs, func(g *glyph) float64 { return g.centre().y })
	hasText := map[string]bool{}
	for _, link := range links {
		for _, area := range link.areas[:min(len(link.areas), maxCellLines)] {
			for _, g := range byHeight.between(area.y0, area.y1) {
				if area.holds(g.centre()) && g.text != " " {
					g.link, hasText[link.address] = link.address, true
				}
			}
		}
	}
	for _, link := range links {
		if !hasText[link.address] {
			others, hasText[link.address] = append(others, "[Link: "+link.address+"]"), true
		}
	}
	for start, end := 0, 0; start < len(glyphs); start = end {
		address, last := glyphs[start].link, glyphs[start]
		var text strings.Builder
		for end = start; end < len(glyphs) && (glyphs[end].link == address || glyphs[end].text == " "); end++ {
			if glyphs[end].text != " " {
				last = glyphs[end]
				text.WriteString(last.text)
			}
		}
		bare := strings.TrimSuffix(address[strings.Index(address, ":")+1:], "/")
		isSpelledOut := strings.Contains(text.String(), strings.TrimPrefix(strings.TrimPrefix(bare, "//"), "www."))
		turn := upright(last.angle)
		for i := start; i < end && address != ""; i++ {
			if isSpelledOut || math.Abs(turn.point(glyphs[i].origin).y-turn.point(last.origin).y) > 0.6*last.size {
				glyphs[i].link = ""
			}
		}
	}
	return others
}
