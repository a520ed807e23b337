package config

import (
	"maps"
	"slices"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A History is what a workspace remembers of troupe.yaml, so that the stricter
// of old and new holds while a file is empty, missing or broken.
type History struct {
	// seen is what the files last said.
	seen []source.Version
	// base is the last version with no error or, if there was none, the first.
	base []source.Version
	// Good says that base has no error.
	Good bool
	// latest is the last version since then that could be parsed, and refusals are
	// those that its restrictions led to, by utility.
	latest   []source.Version
	refusals map[string]error
}

// Held is an earlier version of troupe.yaml that a load uses in place of the broken files.
// With its zero value, the load reads the files.
type Held struct {
	Texts, other []source.Version
	Refusals     map[string]error
	// Doubtful is set if the files seem to have a new restriction, and cannot be parsed.
	Doubtful bool
}

// After returns the history once c has been read and has led to these refusals, and the
// version to load in its place.
func (h History) After(c *Config, refusals map[string]error) (History, Held) {
	h.seen = c.Texts
	good := c.File == nil || !c.File.Broken()
	if good || h.base == nil {
		return History{seen: c.Texts, base: c.Texts, Good: good}, Held{}
	}
	if slices.EqualFunc(h.base, c.Texts, func(a, b source.Version) bool { return a.Text == b.Text && a.Entry.Path == b.Entry.Path }) {
		h.latest, h.refusals = nil, nil
		return h, Held{} // the error comes from another file's change
	}
	if c.Unreadable == nil {
		h.latest, h.refusals = c.Texts, maps.Clone(refusals)
	}
	held := Held{Texts: h.base, other: h.latest, Refusals: h.refusals}
	if !h.Good && h.latest != nil {
		held.Texts, held.other = h.latest, h.base
	}
	if c.Unreadable != nil {
		var known, now []conf.Restriction
		for _, t := range slices.Concat(h.base, h.latest) {
			known = append(known, conf.Restrictions(t.Text)...)
		}
		for _, t := range c.Texts {
			now = append(now, source.RestrictionsIn(t.Entry.Path)...)
		}
		held.Doubtful = len(conf.Added(known, now)) > 0
	}
	return h, held
}

// InUse returns the version that a load ended up with, so that it can be read again.
func (c *Config) InUse() Held {
	held := c.Held
	held.Texts = c.Texts
	return held
}
