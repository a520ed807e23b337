package schema

import (
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// Foreign returns s as a schema that another program wrote and enforces. Libraries
// read some keywords in different ways, so a value passes if it fits any reading.
func (s *Schema) Foreign() *Schema { return &Schema{root: s.root, foreign: true} }

// A leniency judges the keywords that libraries read in different ways.
type leniency struct {
	foreign bool
	doubts  int // faults that were let through
}

// An enclosure has the schemas that apply to the current value.
type enclosure []*node

// excuse reports whether a fault is let through because the schema's author may see none.
func (l *leniency) excuse(disputed bool) bool {
	if l.foreign && disputed {
		l.doubts++
	}
	return l.foreign && disputed
}

// surelyFits is for "not" and "if", where to let a value through could refuse it.
func (c *checker) surelyFits(n *node, v jsonx.Value) (fits, sure bool) {
	before := c.doubts
	fits = c.fits(n, v)
	return fits, !fits || c.doubts == before
}

// hasDefault reports whether the server can fill in a member. Zod lists such members as required.
func (e enclosure) hasDefault(name string) bool {
	return e.anyPart(func(part *node) bool {
		member := part.properties[name]
		return member != nil && member.anyPart(false, func(p *node) bool { return p.hasDefault })
	})
}

// declaredNearby reports whether a schema that is merged with n declares the name, as in
// an intersection of closed objects.
func (l *leniency) declaredNearby(n *node, around enclosure, name string) bool {
	declares := func(part *node) bool { return l.declares(part, name) }
	return n.anyPart(true, declares) || around.anyPart(declares)
}

func (e enclosure) anyPart(f func(*node) bool) bool {
	return slices.ContainsFunc(e, func(outer *node) bool { return outer.anyPart(false, f) })
}

// keepsNames reports whether an undeclared name may be data, and so is no slip of letter case.
func (l *leniency) keepsNames(n *node, nested bool) bool {
	if extra := n.additionalProperties; extra != nil {
		return l.foreign && !extra.never
	}
	return l.foreign && (nested || n.patternProperties != nil)
}

// lists reports whether v is in an enum of n, which then counts for more than its type.
func (n *node) lists(v jsonx.Value) bool {
	return slices.ContainsFunc(n.enums, func(allowed []jsonx.Value) bool { return has(allowed, v) })
}

func has(values []jsonx.Value, v jsonx.Value) bool {
	return slices.ContainsFunc(values, func(a jsonx.Value) bool { return jsonx.Equal(a, v) })
}

// outlistsEnum reports whether the type of n admits v, where its enum has no way to say so:
// the enum has 1 for "1", forgets null, or is meant for the items of a list.
func (n *node) outlistsEnum(allowed []jsonx.Value, v jsonx.Value) bool {
	if n.types == 0 {
		return false
	}
	if other := respell(v); has(allowed, other) && !n.types.admits(other) {
		return true
	}
	return v.Kind == jsonx.Null || v.Kind == jsonx.Array && !slices.ContainsFunc(allowed, func(a jsonx.Value) bool { return a.Kind == jsonx.Array })
}

// holdsRoughly compares as a server does that has only floating-point numbers.
func (b bound) holdsRoughly(number jsonx.Value) bool {
	x, _ := strconv.ParseFloat(number.Text, 64)
	limit, _ := strconv.ParseFloat(b.limit.Text, 64)
	if b.keyword != "multipleOf" {
		return x == limit && !strings.HasPrefix(b.keyword, "exclusive")
	}
	whole := x == math.Trunc(x) && limit == math.Trunc(limit)
	// The tolerance also covers a unit that was once a 32-bit number.
	return !whole && math.Abs(math.Remainder(x, limit)) <= 1e-7*math.Abs(x)
}

// respellLoosely reads the further spellings that pydantic takes for a boolean or a number.
func respellLoosely(v jsonx.Value, wanted typeSet) jsonx.Value {
	text := strings.ToLower(strings.TrimSpace(v.Text))
	if i := slices.Index([]string{"0", "1", "no", "yes", "off", "on", "n", "y", "f", "t"}, text); i >= 0 && wanted.has(typeBoolean) {
		return jsonx.NewBool(i%2 == 1)
	}
	if whole, err := strconv.ParseInt(text, 10, 64); err == nil && v.Kind == jsonx.String {
		return jsonx.NewInt(whole)
	}
	return jsonx.Value{}
}
