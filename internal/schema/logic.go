package schema

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
)

// checkLogic applies the subschemas that look at v itself.
func (c *checker) checkLogic(n *node, v jsonx.Value) jsonx.Value {
	v = c.checkRefs(n, v)
	for _, part := range n.allOf {
		v = c.check(part, v)
	}
	if len(n.anyOf) > 0 {
		v = c.checkUnion(n.anyOf, false, v)
	}
	if len(n.oneOf) > 0 {
		v = c.checkUnion(n.oneOf, true, v)
	}
	for _, d := range n.dependencies {
		if v.Has(d.name) {
			v = c.check(d.schema, v)
		}
	}
	if n.when != nil {
		if fits, sure := c.surelyFits(n.when, v); !fits {
			v = c.check(n.orElse, v)
		} else if sure {
			v = c.check(n.then, v)
		}
	}
	if n.not == nil {
		return v
	}
	if fits, sure := c.surelyFits(n.not, v); fits && sure {
		c.fail(func() string {
			if v.Kind == jsonx.Object && len(n.not.required) > 0 && n.not.properties == nil {
				return c.path.subject() + ` must not have "` + strings.Join(n.not.required, `" together with "`) + `"`
			}
			return c.path.subject() + " must not be " + show(v)
		})
	}
	return v
}

func (c *checker) checkRefs(n *node, v jsonx.Value) jsonx.Value {
	for _, target := range n.refs {
		c.follow(target, func() { v = c.check(target, v) })
	}
	return v
}

func (c *checker) checkUnion(forms []*node, exclusive bool, v jsonx.Value) jsonx.Value {
	if c.done() {
		return v
	}
	var match *node
	for _, form := range forms {
		if c.mistagged(form, v) || !c.fits(form, v) {
			continue
		}
		if c.excuse(match != nil) {
			return v // the server picks the form, so none may mend the value
		}
		if match != nil {
			c.fail(func() string {
				return c.path.subject() + " fits several of its allowed forms, but must fit exactly one"
			})
			return v
		}
		if match = form; !exclusive && (!c.foreign || !c.mend || v.Kind == jsonx.Object) {
			break
		}
	}
	switch {
	case match != nil && c.mend:
		return c.check(match, v) // even a valid value may have 3.0 for 3, or a name in another case
	case match != nil:
		return v
	case c.mend:
		if mended, ok := c.onlyReading(forms, v); ok {
			c.changes++
			return mended
		}
	}
	c.explainUnion(forms, v)
	return v
}

// onlyReading mends v for each form, and succeeds if all that can read it agree.
// Putting it in a list is the last resort.
func (c *checker) onlyReading(forms []*node, v jsonx.Value) (reading jsonx.Value, ok bool) {
	var direct, listed []jsonx.Value
	for _, form := range forms {
		var mended jsonx.Value
		if c.mistagged(form, v) || c.aside(true, true, func() { mended = c.check(form, v) }).failures > 0 {
			continue
		}
		if mended.Kind == jsonx.Array && v.Kind != jsonx.Array {
			listed = append(listed, mended)
		} else {
			direct = append(direct, mended)
		}
	}
	if direct == nil {
		direct = listed
	}
	return agreed(direct)
}

// agreed returns the first reading if there is one and the others equal it.
func agreed(readings []jsonx.Value) (jsonx.Value, bool) {
	if len(readings) == 0 || slices.ContainsFunc(readings[1:], func(v jsonx.Value) bool { return !jsonx.Equal(v, readings[0]) }) {
		return jsonx.Value{}, false
	}
	return readings[0], true
}

// mistagged reports whether a member of v, such as "kind", rules the form out.
// Looking first keeps a recursive union from being explored once for each form.
func (c *checker) mistagged(form *node, v jsonx.Value) bool {
	return v.Kind == jsonx.Object && form.anyPart(false, func(part *node) bool {
		c.steps -= len(v.Members) / 16
		return slices.ContainsFunc(v.Members, func(m jsonx.Member) bool {
			tag := part.properties[m.Name]
			if tag == nil || len(tag.enums) == 0 || len(tag.enums[0]) > 1 || m.Value.Kind != jsonx.String {
				return false
			}
			return tag.enums[0][0].Kind == jsonx.String && !strings.EqualFold(tag.enums[0][0].Text, m.Value.Text)
		})
	})
}

// explainUnion says why v fits no form, speaking only of the likeliest ones.
func (c *checker) explainUnion(forms []*node, v jsonx.Value) {
	if c.quiet {
		c.failures++
		return
	}
	var wanted typeSet
	likely := slices.DeleteFunc(slices.Clone(forms), func(form *node) bool {
		return form.anyPart(false, func(part *node) bool {
			wanted |= part.types
			return !part.types.admits(v)
		})
	})
	if len(likely) == 0 {
		c.mustBe(wanted.String, v)
		return
	}
	if tagged := slices.DeleteFunc(slices.Clone(likely), func(form *node) bool { return c.mistagged(form, v) }); len(tagged) > 0 {
		likely = tagged
	}
	var reasons []string
	for _, form := range likely[:min(len(likely), maxProblems)] {
		found := c.aside(c.mend, false, func() { c.check(form, v) })
		if found.failures == 0 { // it could be mended, but in several ways
			found = c.aside(false, false, func() { c.check(form, v) })
		}
		if len(likely) == 1 && found.failures > 0 {
			for _, problem := range found.problems {
				c.fail(func() string { return problem })
			}
			return
		}
		if len(found.problems) > 0 && !slices.Contains(reasons, found.problems[0]) {
			reasons = append(reasons, found.problems[0])
		}
	}
	c.fail(func() string {
		return c.path.subject() + " fits none of its allowed forms: " + shorten(strings.Join(reasons, ", or "), 600)
	})
}

// checkUnevaluated applies unevaluatedProperties and unevaluatedItems.
func (c *checker) checkUnevaluated(n *node, v jsonx.Value) jsonx.Value {
	if n.unevaluatedProperties == nil && n.unevaluatedItems == nil {
		return v
	}
	parts := c.applied(nil, n, v)
	if n.unevaluatedProperties != nil && v.Kind == jsonx.Object {
		v.Members = slices.Clone(v.Members)
		for i, m := range v.Members {
			if !slices.ContainsFunc(parts, func(p *node) bool {
				return c.declares(p, m.Name) || p.additionalProperties != nil || p != n && p.unevaluatedProperties != nil
			}) {
				v.Members[i].Value = c.checkExtra(n.unevaluatedProperties, m)
			}
		}
	}
	if n.unevaluatedItems != nil && v.Kind == jsonx.Array {
		v.Items = slices.Clone(v.Items)
		for i, item := range v.Items {
			if !slices.ContainsFunc(parts, func(p *node) bool {
				return i < len(p.prefixItems) || p.items != nil || p != n && p.unevaluatedItems != nil ||
					p.contains != nil && c.fitsAt(step{index: i}, p.contains.schema, item)
			}) {
				v.Items[i] = c.checkAt(step{index: i}, n.unevaluatedItems, item)
			}
		}
	}
	return v
}

// applied adds n to parts, with each of its subschemas that applies to v itself.
func (c *checker) applied(parts []*node, n *node, v jsonx.Value) []*node {
	if n == nil || slices.Contains(parts, n) {
		return parts
	}
	next := slices.Concat(n.refs, n.allOf)
	for _, form := range slices.Concat(n.anyOf, n.oneOf) {
		if c.fits(form, v) {
			next = append(next, form)
		}
	}
	for _, d := range n.dependencies {
		if v.Has(d.name) {
			next = append(next, d.schema)
		}
	}
	if n.when != nil && c.fits(n.when, v) {
		next = append(next, n.when, n.then)
	} else if n.when != nil {
		next = append(next, n.orElse)
	}
	parts = append(parts, n)
	for _, part := range next {
		parts = c.applied(parts, part, v)
	}
	return parts
}
