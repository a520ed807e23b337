package schema

import (
	"slices"

	"github.com/troupe/troupe/internal/jsonx"
)

// Missing names the members that an object lacks, also those that only its other members
// make necessary. Where one of several would do, it names them all. A name may repeat.
func (s *Schema) Missing(object jsonx.Value) []string {
	root, err := s.root()
	if err != nil {
		return nil
	}
	c := checker{steps: baseSteps}
	return c.missing(root, object)
}

func (c *checker) missing(n *node, v jsonx.Value) []string {
	if c.steps--; n == nil || c.steps < 0 {
		return nil
	}
	names := slices.DeleteFunc(slices.Clone(n.required), v.Has)
	add := func(part *node) { names = append(names, c.missing(part, v)...) }
	for _, target := range n.refs {
		c.follow(target, func() { add(target) })
	}
	for _, part := range n.allOf {
		add(part)
	}
	for _, d := range n.dependencies {
		if v.Has(d.name) {
			add(d.schema)
		}
	}
	if n.when != nil && c.fits(n.when, v) {
		add(n.then)
	} else if n.when != nil {
		add(n.orElse)
	}
	for _, forms := range [][]*node{n.anyOf, n.oneOf} {
		if slices.ContainsFunc(forms, func(form *node) bool { return c.fits(form, v) }) {
			continue
		}
		for _, form := range forms {
			if !c.mistagged(form, v) {
				add(form)
			}
		}
	}
	return names
}
