package schema

import (
	"slices"

	"github.com/troupe/troupe/internal/jsonx"
)

func (c *checker) checkArray(n *node, v jsonx.Value) jsonx.Value {
	shared := true
	for i := 0; i < len(v.Items) && !c.done(); i++ {
		wanted := n.items
		if i < len(n.prefixItems) {
			wanted = n.prefixItems[i]
		}
		before := c.changes
		if item := c.checkAt(step{index: i}, wanted, v.Items[i]); c.changes > before {
			if shared {
				v.Items, shared = slices.Clone(v.Items), false
			}
			v.Items[i] = item
		}
	}
	if n.uniqueItems && !c.excuse(len(v.Items) > 1) { // pydantic's sets take repeats
		c.checkUnique(v.Items)
	}
	if n.contains != nil {
		c.checkContains(n.contains, v.Items)
	}
	return v
}

func (c *checker) checkUnique(items []jsonx.Value) {
	sorted := slices.Clone(items)
	slices.SortFunc(sorted, jsonx.Compare)
	for i := 1; i < len(sorted); i++ {
		if jsonx.Equal(sorted[i-1], sorted[i]) {
			c.fail(func() string { return c.path.subject() + " must not have " + show(sorted[i]) + " more than once" })
			return
		}
	}
}

func (c *checker) checkContains(wanted *contains, items []jsonx.Value) {
	var count int64
	reason := ""
	for i, item := range items {
		found := c.aside(false, c.quiet || reason != "", func() { c.checkAt(step{index: i}, wanted.schema, item) })
		if found.failures == 0 {
			count++
		} else if len(found.problems) > 0 {
			reason = " (to count, " + found.problems[0] + ")"
		}
	}
	const what = ` of the items that "contains" describes`
	if jsonx.Compare(jsonx.NewInt(count), wanted.least) < 0 {
		c.fail(func() string { return c.path.subject() + " must have at least " + wanted.least.Text + what + reason })
	}
	if wanted.most.Kind == jsonx.Number && jsonx.Compare(jsonx.NewInt(count), wanted.most) > 0 {
		c.fail(func() string { return c.path.subject() + " must have at most " + wanted.most.Text + what })
	}
}
