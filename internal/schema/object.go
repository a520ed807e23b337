package schema

import (
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/suggest"
)

func (c *checker) checkObject(n *node, v jsonx.Value) jsonx.Value {
	if c.mend && len(n.names) > 0 {
		v = c.dropBlanks(n, c.mendNames(n, v))
	}
	for _, name := range n.required {
		if !v.Has(name) && !c.excuse(c.enclosing.hasDefault(name)) {
			c.fail(func() string { return c.path.member(name) + " is required" + n.misspelling(name, v) })
		}
	}
	shared := true
	for i := 0; i < len(v.Members) && !c.done(); i++ {
		before := c.changes
		if value := c.checkMember(n, v.Members[i]); c.changes > before {
			if shared {
				v.Members, shared = slices.Clone(v.Members), false
			}
			v.Members[i].Value = value
		}
	}
	return v
}

func (c *checker) checkMember(n *node, m jsonx.Member) jsonx.Value {
	at := step{m.Name, -1}
	if n.propertyNames != nil {
		found := c.aside(false, c.quiet, func() { c.checkAt(at, n.propertyNames, jsonx.NewString(m.Name)) })
		// The keys of a record may be described as the numbers that they spell.
		if key := respell(jsonx.NewString(m.Name)); found.failures > 0 && !c.excuse(key.Kind == jsonx.Number && c.fitsAt(at, n.propertyNames, key)) {
			c.fail(func() string { return "the name " + found.problems[0] })
		}
	}
	if declared := n.properties[m.Name]; declared != nil {
		m.Value = c.checkAt(at, declared, m.Value)
	}
	for _, p := range n.patternProperties {
		if matches, sure := c.match(p.pattern, m.Name); matches && sure {
			m.Value = c.checkAt(at, p.schema, m.Value)
		}
	}
	// A name that is required but not declared could otherwise never be given.
	if extra := n.additionalProperties; extra != nil && !c.declares(n, m.Name) && (!extra.never || !slices.Contains(n.required, m.Name)) &&
		!c.excuse(c.foreign && c.declaredNearby(n, c.enclosing, m.Name)) {
		return c.checkExtra(extra, m)
	}
	return m.Value
}

// checkExtra checks a member that the schema does not declare.
func (c *checker) checkExtra(n *node, m jsonx.Member) jsonx.Value {
	if !n.never {
		return c.checkAt(step{m.Name, -1}, n, m.Value)
	}
	c.fail(func() string {
		var known []string
		c.owner.anyPart(true, func(part *node) bool {
			known = append(known, part.names...)
			return false
		})
		hint := suggest.Hint(m.Name, known)
		if hint == "" && len(known) > 0 && !slices.Contains(known, m.Name) {
			hint = " (the properties are " + shorten(strings.Join(known, ", "), 200) + ")"
		}
		return "unknown property " + c.path.member(m.Name) + hint
	})
	return m.Value
}

// declares reports whether n has a schema for the name. A pattern that has no
// sure meaning gets the benefit of the doubt.
func (l *leniency) declares(n *node, name string) bool {
	return n.properties[name] != nil || slices.ContainsFunc(n.patternProperties, func(p patternProperty) bool {
		matches, sure := l.match(p.pattern, name)
		return matches || !sure
	})
}

// misspelling points at a member that was probably meant as the missing name,
// where it is not reported as unknown anyway.
func (n *node) misspelling(missing string, v jsonx.Value) string {
	if n.additionalProperties != nil || n.properties == nil {
		return ""
	}
	var extra []string
	for _, m := range v.Members[:min(len(v.Members), 100)] {
		if !slices.Contains(n.names, m.Name) {
			extra = append(extra, m.Name)
		}
	}
	if near := suggest.Closest(missing, extra); near != "" {
		return " (you wrote " + show(jsonx.NewString(near)) + ")"
	}
	return ""
}

// mendNames respells names that differ from a declared one only in letter case and separators,
// and refuses a declared name that is given twice. encoding/json would read either
// into a field, unchecked.
func (c *checker) mendNames(n *node, v jsonx.Value) jsonx.Value {
	members, shared := v.Members, true
	seen := make([]int, 0, 16) // positions in members of the declared names
	for i := 0; i < len(members) && !c.done(); i++ {
		name, declared := c.declaredName(n, members[i].Name)
		if !declared {
			name, declared = n.nameButForSeparators(c.owner, v, members[i].Name)
		}
		if !declared || name != members[i].Name && c.keepsNames(n, len(c.path) > 0) && (v.Has(name) || !slices.Contains(n.required, name)) {
			continue
		}
		if slices.ContainsFunc(seen, func(j int) bool { return members[j].Name == name }) {
			c.fail(func() string { return c.path.member(name) + " is given twice; give it once, spelled like this" })
			continue
		}
		seen = append(seen, i)
		if name != members[i].Name {
			if shared {
				members, shared = slices.Clone(members), false
			}
			members[i].Name = name
			c.changes++
		}
	}
	return jsonx.NewObject(members...)
}

func (c *checker) declaredName(n *node, given string) (name string, declared bool) {
	if n.properties[given] != nil || slices.Contains(n.required, given) {
		return given, true
	}
	var spellings []string
	for _, name := range n.names {
		if strings.EqualFold(name, given) {
			spellings = append(spellings, name)
		}
	}
	if spellings == nil || c.owner.anyPart(true, func(part *node) bool { return slices.Contains(part.names, given) }) {
		return "", false
	}
	if len(spellings) > 1 {
		c.fail(func() string {
			return c.path.member(given) + ` must be spelled "` + strings.Join(spellings, `" or "`) + `"`
		})
		return "", false
	}
	return spellings[0], true
}

// nameButForSeparators finds userId for user_id, if that is the only meaning and the object lacks it.
func (n *node) nameButForSeparators(owner *node, v jsonx.Value, given string) (name string, found bool) {
	folded := withoutSeparators(given)
	for _, declared := range n.names {
		if strings.EqualFold(withoutSeparators(declared), folded) {
			if found {
				return "", false
			}
			name, found = declared, true
		}
	}
	invitesOthers := n.patternProperties != nil || n.additionalProperties != nil && !n.additionalProperties.never
	return name, found && !v.Has(name) && (!invitesOthers || slices.Contains(n.required, name)) &&
		!owner.anyPart(true, func(part *node) bool { return slices.Contains(part.names, given) })
}

var separators = strings.NewReplacer("_", "", "-", "", " ", "")

// withoutSeparators keeps one at the start, where it has a meaning, as in _id.
func withoutSeparators(name string) string {
	first := min(len(name), 1)
	if !strings.ContainsAny(name[first:], "_- ") {
		return name
	}
	return name[:first] + separators.Replace(name[first:])
}

// dropBlanks removes optional properties that are null or "", but may not be.
func (c *checker) dropBlanks(n *node, v jsonx.Value) jsonx.Value {
	unwanted := func(m jsonx.Member) bool {
		blank := m.Value.Kind == jsonx.String && m.Value.Text == ""
		if !blank && m.Value.Kind != jsonx.Null {
			return false
		}
		declared := n.properties[m.Name]
		if declared == nil || slices.Contains(n.required, m.Name) && !c.enclosing.hasDefault(m.Name) {
			return false
		}
		c.blank = blank
		defer func() { c.blank = false }()
		return !c.fitsAt(step{m.Name, -1}, declared, m.Value)
	}
	if slices.ContainsFunc(v.Members, unwanted) {
		v.Members = slices.DeleteFunc(slices.Clone(v.Members), unwanted)
		c.changes++
	}
	return v
}
