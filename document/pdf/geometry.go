package pdf

import (
	"cmp"
	"math"
	"slices"
)

type point struct{ x, y float64 }

func (p point) box() box { return box{p.x, p.y, p.x, p.y} }

// A box has its least and its greatest coordinates.
type box struct{ x0, y0, x1, y1 float64 }

func (b box) width() float64  { return b.x1 - b.x0 }
func (b box) height() float64 { return b.y1 - b.y0 }
func (b box) area() float64   { return max(0, b.width()) * max(0, b.height()) }
func (b box) centre() point   { return point{(b.x0 + b.x1) / 2, (b.y0 + b.y1) / 2} }

func (b box) holds(p point) bool { return b.x0 <= p.x && p.x <= b.x1 && b.y0 <= p.y && p.y <= b.y1 }

// sharesColumn reports whether one box is above the other, at least in part.
func (b box) sharesColumn(c box) bool { return b.x0 < c.x1 && c.x0 < b.x1 }

func (b box) union(c box) box {
	return box{min(b.x0, c.x0), min(b.y0, c.y0), max(b.x1, c.x1), max(b.y1, c.y1)}
}

func (b box) grown(by float64) box { return box{b.x0 - by, b.y0 - by, b.x1 + by, b.y1 + by} }

func (b box) within(c box) box {
	return box{max(b.x0, c.x0), max(b.y0, c.y0), min(b.x1, c.x1), min(b.y1, c.y1)}
}

// A matrix is a transformation as PDF writes it.
type matrix struct{ a, b, c, d, e, f float64 }

var identity = matrix{a: 1, d: 1}

// upright turns a page so that text at this angle runs to the right, and y grows downwards.
func upright(degrees int) matrix {
	sin, cos := math.Sincos(float64(degrees) * math.Pi / 180)
	return matrix{a: cos, b: sin, c: sin, d: -cos}
}

func (m matrix) point(p point) point { return point{m.a*p.x + m.c*p.y + m.e, m.b*p.x + m.d*p.y + m.f} }

func (m matrix) box(b box) box {
	return m.point(point{b.x0, b.y0}).box().union(m.point(point{b.x0, b.y1}).box()).
		union(m.point(point{b.x1, b.y0}).box()).union(m.point(point{b.x1, b.y1}).box())
}

func (m matrix) then(n matrix) matrix {
	origin := n.point(point{m.e, m.f})
	return matrix{m.a*n.a + m.b*n.c, m.a*n.b + m.b*n.d, m.c*n.a + m.d*n.c, m.c*n.b + m.d*n.d, origin.x, origin.y}
}

// angle returns the direction of the x axis in degrees. A slight tilt, as in a scan, does not count.
func (m matrix) angle() int {
	degrees := math.Atan2(m.b, m.a) * 180 / math.Pi
	step := 5.0
	if math.Abs(math.Remainder(degrees, 90)) < 8 {
		step = 90
	}
	return (int(math.Round(degrees/step)*step) + 360) % 360
}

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
