package pdf

import (
	"math"
	"slices"
)

const (
	unticked, ticked, unchosen, chosen, tick = "☐", "☑", "○", "◉", "✓"

	// A mark is between these sizes, in points.
	minMark, maxMark = 5, 26
	maxSmallShapes   = 2000
)

// A mark is a check box, a radio button or a tick that is drawn with lines, as in a printed form.
type mark struct {
	text string
	box
}

// marksOf takes upright shapes that are small enough.
func marksOf(shapes []shape) (marks []mark) {
	isTaken := func(s shape) bool {
		return slices.ContainsFunc(marks, func(m mark) bool { return m.holds(s.centre()) })
	}
	var unknown []mark
	for _, frame := range shapes {
		if !frame.isFrame() || isTaken(frame) {
			continue
		}
		var inside []shape
		outlined, dark := false, false
		for _, s := range shapes {
			if s.isFrame() && s.isLike(frame.box) {
				outlined, dark = outlined || s.stroked, dark || s.dark
			} else if frame.holds(s.centre()) && s.width() < 1.6*frame.width() && !(s.isFrame() && s.width() > frame.width()) {
				inside = append(inside, s)
			}
		}
		isDot := len(inside) == 1 && inside[0].isRound() && math.Hypot(inside[0].centre().x-frame.centre().x, inside[0].centre().y-frame.centre().y) < 1
		switch {
		case slices.ContainsFunc(inside, shape.isTick), !frame.isRound() && outlined && isCross(inside):
			marks = append(marks, mark{ticked, frame.box})
		case frame.isRound() && isDot:
			marks = append(marks, mark{chosen, frame.box})
		case outlined && !dark && inside == nil && frame.isRound():
			marks = append(marks, mark{unchosen, frame.box})
		case outlined && !dark && inside == nil:
			marks = append(marks, mark{unticked, frame.box})
		case frame.isRound() && outlined && inside == nil:
			unknown = append(unknown, mark{chosen, frame.box})
		case !frame.isRound() && (outlined || inside != nil):
			unknown = append(unknown, mark{ticked, frame.box})
		}
	}
	// A box that is filled in some other way is an icon or a chart's key, unless there is an empty one like it.
	for _, m := range unknown {
		empty := map[string]string{ticked: unticked, chosen: unchosen}[m.text]
		if !isTaken(shape{box: m.box}) && slices.ContainsFunc(marks, func(other mark) bool { return other.text == empty && math.Abs(other.width()-m.width()) < 1 }) {
			marks = append(marks, m)
		}
	}
	for _, s := range shapes {
		if s.width() > minMark && s.isTick() && !isTaken(s) {
			marks = append(marks, mark{tick, s.box})
		}
	}
	return marks
}

// isFrame reports whether a shape is a square, perhaps with round corners, or a circle.
func (s shape) isFrame() bool {
	if s.width() < minMark || math.Abs(s.width()-s.height()) > 0.15*s.width() || len(s.corners) < 4 {
		return false
	}
	for i := 1; i < len(s.corners); i++ {
		if side := s.corners[i-1].box().union(s.corners[i].box()); !s.curved[i] && min(side.width(), side.height()) > 0.5 {
			return false
		}
	}
	return s.isRound() || !slices.ContainsFunc(s.corners, s.grown(-0.15*s.width()).holds)
}

func (s shape) isRound() bool {
	centre, radius := s.centre(), s.width()/2
	// A curve's control points lie a little outside its circle.
	return slices.Contains(s.curved, true) && !slices.ContainsFunc(s.corners, func(p point) bool {
		return math.Abs(math.Hypot(p.x-centre.x, p.y-centre.y)/radius-1.05) > 0.12
	})
}

// isTick knows a line, or its outline, that goes down a short way and then far up to the right.
func (s shape) isTick() bool {
	if len(s.corners) < 3 || s.width() < 2 || s.height() < 0.4*s.width() || s.height() > 1.5*s.width() {
		return false
	}
	left, low, high := s.corners[0], s.corners[0], s.corners[0]
	for _, p := range s.corners {
		if p.x < left.x {
			left = p
		}
		if p.y > low.y {
			low = p
		}
		if p.y < high.y {
			high = p
		}
	}
	across := func(p point) float64 { return (p.x - s.x0) / s.width() }
	start := (left.y - s.y0) / s.height()
	// Its outline, unlike a triangle's, comes back down to the bend.
	hasBend := len(s.corners) == 3 && s.stroked && !s.solid || len(s.corners) >= 6
	strays := slices.ContainsFunc(s.corners, func(p point) bool {
		down := (p.y - s.y0) / s.height()
		return across(p) < 0.5 && down < 0.2 || across(p) > 0.75 && down > 0.6
	})
	return hasBend && !strays && start > 0.25 && start < 0.8 && across(low) > 0.15 && across(low) < 0.5 && across(high) > 0.75
}

func isCross(shapes []shape) bool {
	return len(shapes) == 2 && len(shapes[0].corners) == 2 && len(shapes[1].corners) == 2 && shapes[0].isLike(shapes[1].box)
}

// neighbour returns the nearest glyph on the mark's line, or nil if the mark is no part of a text.
func (m mark) neighbour(byBaseline index) (nearest *glyph) {
	least := math.Inf(1)
	for _, g := range byBaseline.between(m.y0, m.y1+maxMark) {
		middle := point{g.centre().x, g.origin.y - 0.35*g.size}
		if g.text == " " || math.Abs(middle.y-m.centre().y) > 0.6*g.size {
			continue
		}
		if m.holds(middle) {
			return nil // a box around a letter
		}
		if distance := math.Abs(middle.x-m.centre().x) + 20*math.Abs(middle.y-m.centre().y); distance < least {
			nearest, least = g, distance
		}
	}
	if nearest == nil || m.width() < 0.5*nearest.size || m.width() > 2*nearest.size {
		return nil
	}
	return nearest
}
