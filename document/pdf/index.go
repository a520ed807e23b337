package pdf

import (
	"cmp"
	"slices"
)

// An index finds the glyphs in a range of heights.
type index struct {
	glyphs []*glyph
	height func(*glyph) float64
}

func sortedBy(glyphs []glyph, height func(*glyph) float64) index {
	sorted := make([]*glyph, len(glyphs))
	for i := range glyphs {
		sorted[i] = &glyphs[i]
	}
	slices.SortStableFunc(sorted, func(a, b *glyph) int { return cmp.Compare(height(a), height(b)) })
	return index{sorted, height}
}

// between returns no more glyphs than a few lines can have, which bounds the work on a page that is made to be slow.
func (x index) between(from, to float64) []*glyph {
	const most = 3000
	compare := func(g *glyph, y float64) int { return cmp.Compare(x.height(g), y) }
	start, _ := slices.BinarySearchFunc(x.glyphs, from, compare)
	count, _ := slices.BinarySearchFunc(x.glyphs[start:], to, compare)
	return x.glyphs[start : start+min(count, most)]
}
