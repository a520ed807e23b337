package pdf

import (
	"encoding/binary"
	"math"
	"slices"
)

const (
	// maxPoints is how many are read of a page's paths. A page with more is a map or a plan.
	maxPoints = 50_000
	// maxRule is the thickness, in points, up to which a filled shape is a line.
	maxRule = 2.5
)

// A shape is one connected part of a path.
type shape struct {
	box
	// corners are its points, and curved is set for each that belongs to a curve.
	corners []point
	curved  []bool
	stroked bool
	// solid is set if it is filled with a colour other than white, and dark if that is more than a tint.
	solid, dark bool
}

func (r *contentReader) readShape(object handle, outer matrix) {
	const curve, move, longest = 1, 2, 4000
	if r.points > maxPoints {
		return
	}
	count := r.count("FPDFPath_CountSegments", object)
	if count > longest || r.call("FPDFPath_GetDrawMode", object, r.scratch, r.scratch+4) == 0 {
		return
	}
	number := func(i handle) uint32 { return binary.LittleEndian.Uint32(r.bytes(r.scratch+4*i, 4)) }
	filled, stroked := number(0) != 0, number(1) != 0
	ink := 0.0
	if filled && r.call("FPDFPageObj_GetFillColor", object, r.scratch, r.scratch+4, r.scratch+8, r.scratch+12) != 0 {
		ink = float64((255-min(number(0), number(1), number(2)))*number(3)) / (255 * 255)
	}
	style, m, first := shape{stroked: stroked, solid: ink > 0.05, dark: ink > 0.2}, r.matrix(object).then(outer), len(r.shapes)
	if !style.stroked && !style.solid && count <= 5 { // a white background
		return
	}
	r.points += int(count)
	for i := range count {
		segment := r.call("FPDFPath_GetPathSegment", object, i)
		kind := r.call("FPDFPathSegment_GetType", segment)
		r.call("FPDFPathSegment_GetPoint", segment, r.scratch, r.scratch+4)
		p := m.point(point{r.float(0), r.float(1)})
		if kind == move || len(r.shapes) == first {
			style.box = p.box()
			r.shapes = append(r.shapes, style)
		}
		s := &r.shapes[len(r.shapes)-1]
		s.box, s.corners, s.curved = s.union(p.box()), append(s.corners, p), append(s.curved, kind == curve)
	}
	if parts := r.shapes[first:]; len(parts) == 2 && len(parts[0].corners) > 3 && parts[0].isLike(parts[1].box) { // a frame that is filled between two outlines
		parts[0].stroked, parts[0].dark, r.shapes = true, false, r.shapes[:first+1]
	}
}

// isLike reports whether two boxes differ by no more than a border.
func (b box) isLike(c box) bool {
	return max(math.Abs(b.x0-c.x0), math.Abs(b.y0-c.y0), math.Abs(b.x1-c.x1), math.Abs(b.y1-c.y1)) < min(maxRule, 0.14*max(b.width(), c.width()))
}

// A drawing is what the shapes of a page mean for its text at one angle. It is upright, as that text is.
type drawing struct {
	// walls are vertical lines, and bars are horizontal ones that are part of no outline.
	walls, bars []box
	marks       []mark
}

func drawingOf(shapes []shape, fields []field, angle int) (d drawing) {
	if angle%90 != 0 {
		return d
	}
	turn := upright(angle)
	var small []shape
	for _, s := range shapes {
		s.box, s.corners = turn.box(s.box), slices.Clone(s.corners)
		for i, p := range s.corners {
			s.corners[i] = turn.point(p)
		}
		switch isSeen := s.stroked || s.solid; {
		case isSeen && s.height() < maxRule && s.width() > max(2, 2*s.height()):
			d.bars = append(d.bars, s.box)
		case isSeen && s.width() < maxRule && s.height() > 2*maxRule:
			d.walls = append(d.walls, s.box)
		case s.stroked:
			for i := 1; i < len(s.corners); i++ {
				if side := s.corners[i-1].box().union(s.corners[i].box()); !slices.Contains(s.curved, true) && side.width() < 0.5 && side.height() > 2*maxRule {
					d.walls = append(d.walls, side)
				}
			}
			fallthrough
		default:
			isField := func(f field) bool { return turn.box(f.box).holds(s.centre()) }
			if max(s.width(), s.height()) < maxMark && len(small) < maxSmallShapes && !slices.ContainsFunc(fields, isField) {
				small = append(small, s)
			}
		}
	}
	d.marks = marksOf(small)
	return d
}

var noWalls = box{x0: math.Inf(-1), x1: math.Inf(1)}

// rulesAcross returns, from left to right, where vertical lines cross a line of text.
func (d drawing) rulesAcross(baseline, size float64) (places []float64) {
	for _, wall := range d.walls {
		if wall.y0 < baseline-0.7*size && wall.y1 > baseline+0.1*size {
			places = append(places, wall.centre().x)
		}
	}
	slices.Sort(places)
	return places
}

func wallsOf(rules []float64, x float64) box {
	walls := noWalls
	i, _ := slices.BinarySearch(rules, x)
	if i > 0 {
		walls.x0 = rules[i-1]
	}
	if i < len(rules) {
		walls.x1 = rules[i]
	}
	return walls
}

// annotate flags the glyphs that are struck through, and adds a glyph for each mark that stands on a line of text.
func (d *drawing) annotate(glyphs []glyph) []glyph {
	if d.bars == nil && d.marks == nil {
		return glyphs
	}
	byBaseline := sortedBy(glyphs, func(g *glyph) float64 { return g.origin.y })
	for _, bar := range d.bars {
		strike(bar, byBaseline)
	}
	beside := map[*glyph][]glyph{}
	for _, m := range d.marks {
		if g := m.neighbour(byBaseline); g != nil {
			beside[g] = append(beside[g], glyph{text: m.text, box: m.box, origin: point{m.x0, g.origin.y}, size: g.size, angle: g.angle, spaced: true})
			d.walls = slices.DeleteFunc(d.walls, func(wall box) bool { return m.grown(1).holds(wall.centre()) && wall.height() < m.height()+2 })
		}
	}
	all := make([]glyph, 0, len(glyphs)+len(d.marks))
	for i, g := range glyphs {
		all = append(append(all, g), beside[&glyphs[i]]...)
	}
	return all
}

// strike flags the glyphs that a bar runs through. It must end where they do, unlike a chart's grid.
func strike(bar box, byBaseline index) {
	const largestFont = 72
	var crossed []*glyph
	var reach box
	for _, g := range byBaseline.between(bar.y0, bar.y0+largestFont/2) {
		if rise := (g.origin.y - bar.centre().y) / g.size; rise > 0.14 && rise < 0.5 && bar.x0 < g.centre().x && g.centre().x < bar.x1 {
			if crossed = append(crossed, g); len(crossed) == 1 {
				reach = g.box
			}
			reach = reach.union(g.box)
		}
	}
	for _, g := range crossed {
		g.struck = g.struck || max(reach.x0-bar.x0, bar.x1-reach.x1) < g.size
	}
}
