package schema

import (
	"slices"

	"github.com/troupe/troupe/internal/jsonx"
)

// A checker walks a value and a schema together. It never writes to a value: a
// mended one is a copy, so an alternative can be tried and dropped.
type checker struct {
	mode
	outcome
	leniency
	steps     int // left to take; negative once the check is given up
	path      valuePath
	shortPath [4]step
	following []visit // references being followed
}

// A mode is how the current value is checked.
type mode struct {
	mend    bool
	quiet   bool  // only the verdict is wanted, so stop at the first failure
	wrapped bool  // the value was just put in a list, and must not be again
	owner   *node // the whole schema of the value, of which a node may be a part
	// enclosing has the parts of owner that led to the node, and the node, if the schema is foreign.
	enclosing enclosure
	// blank says that the value is "", which even a foreign date or address cannot be.
	blank bool
}

// An outcome is what a check has found so far.
type outcome struct {
	changes, failures int
	problems          []string
}

// A step leads into a member or, if index is not negative, an item.
type step struct {
	name  string
	index int
}

type visit struct {
	target *node
	depth  int
}

func (c *checker) done() bool {
	return c.steps < 0 || c.quiet && c.failures > 0 || len(c.problems) > maxProblems
}

// settle mends v until a pass changes nothing. Parts of a schema mend for one
// another, so only such a pass is a verdict.
func (c *checker) settle(root *node, v jsonx.Value) (_ jsonx.Value, mended bool) {
	for pass := range maxPasses {
		c.mode, c.outcome = mode{mend: true, owner: root}, outcome{}
		if v = c.check(root, v); c.changes == 0 {
			return v, pass > 0
		}
	}
	// The parts undo each other's mends: judge the value as it stands.
	c.mend = false
	return c.check(root, v), true
}

// check returns v, mended if the mode allows, and records what is wrong with it.
func (c *checker) check(n *node, v jsonx.Value) jsonx.Value {
	if c.steps--; c.done() || n == nil || n.nullable && v.Kind == jsonx.Null {
		return v
	}
	if n.never {
		c.fail(func() string { return c.path.subject() + " is not allowed" })
		return v
	}
	if c.foreign {
		c.enclosing = append(c.enclosing, n)
		defer func() { c.enclosing = c.enclosing[:len(c.enclosing)-1] }()
		if n.onlyRefs {
			c.doubts++
			return c.checkRefs(n, v)
		}
	}
	before := c.failures
	if v = c.checkType(n, v); c.failures > before {
		return v
	}
	for _, allowed := range n.enums {
		v = c.checkEnum(n, allowed, v)
	}
	switch v.Kind {
	case jsonx.Object:
		v = c.checkObject(n, v)
	case jsonx.Array:
		v = c.checkArray(n, v)
	case jsonx.String:
		c.checkString(n, v)
	default:
	}
	for _, b := range n.bounds {
		c.checkBound(b, v)
	}
	return c.checkUnevaluated(n, c.checkLogic(n, v))
}

// checkAt checks a member or an item of the current value.
func (c *checker) checkAt(s step, n *node, v jsonx.Value) jsonx.Value {
	outer := c.mode
	c.owner, c.wrapped, c.enclosing = n, c.wrapped && s.index >= 0, c.enclosing[len(c.enclosing):]
	if c.path = append(c.path, s); len(c.path) > jsonx.MaxDepth {
		c.steps = -1
	}
	v = c.check(n, v)
	c.mode, c.path = outer, c.path[:len(c.path)-1]
	return v
}

// aside runs a check in another mode, and returns its outcome instead of recording it.
func (c *checker) aside(mend, quiet bool, check func()) outcome {
	outer, sofar := c.mode, c.outcome
	c.mend, c.quiet, c.outcome = mend, quiet, outcome{}
	check()
	found := c.outcome
	c.mode, c.outcome = outer, sofar
	return found
}

// fits reports whether v is valid as it stands.
func (c *checker) fits(n *node, v jsonx.Value) bool {
	return c.aside(false, true, func() { c.check(n, v) }).failures == 0
}

// fitsAsGiven reports whether the whole value was valid before any mending.
func (c *checker) fitsAsGiven(root *node, v jsonx.Value) bool {
	c.mode = mode{owner: root}
	return c.fits(root, v)
}

// fitsAt is fits for a member or an item.
func (c *checker) fitsAt(s step, n *node, v jsonx.Value) bool {
	return c.aside(false, true, func() { c.checkAt(s, n, v) }).failures == 0
}

// follow runs f unless the same reference is already being followed for the
// current value, as when a union's members each extend the union.
func (c *checker) follow(target *node, f func()) {
	here := visit{target, len(c.path)}
	if !slices.Contains(c.following, here) {
		c.following = append(c.following, here)
		f()
		c.following = c.following[:len(c.following)-1]
	}
}
