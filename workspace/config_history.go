package workspace

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// A fileText is what one folder's file, such as its troupe.yaml, said.
type fileText struct {
	entry     *overlay.Entry
	dir, text string
	// problems are those of reading it.
	problems []Problem
}

// A configHistory is what a workspace remembers of troupe.yaml, so that the stricter
// of old and new holds while a file is empty, missing or broken.
type configHistory struct {
	// seen is what the files last said.
	seen []fileText
	// base is the last version with no error or, if there was none, the first.
	base []fileText
	good bool
	// latest is the last version since then that could be parsed, and refusals are
	// those that its restrictions led to, by utility.
	latest   []fileText
	refusals map[string]error
}

// A heldConfig is what a load uses in place of the files. Its zero value is no such thing.
type heldConfig struct {
	texts, rival []fileText
	refusals     map[string]error
	// doubtful is set if the files seem to have a new restriction, and cannot be parsed.
	doubtful bool
}

// readConfigTexts returns each folder's file. One that was emptied or removed keeps its text.
func (l *loader) readConfigTexts() (texts []fileText) {
	for layer, dir := range l.workspace.dirs {
		now := fileText{entry: l.findConfig(layer), dir: dir}
		if now.entry != nil {
			f := l.open(now.entry)
			now.text = f.read()
			now.problems, f.problems, f.wasRead = f.problems, nil, false
		}
		seen := l.previous.history.seen
		if i := slices.IndexFunc(seen, func(t fileText) bool { return t.entry.Layer == layer }); i >= 0 && isBlank(now.text) && now.problems == nil && !isBlank(seen[i].text) {
			now = seen[i]
			l.open(now.entry).report(SeverityWarning, 1, "the file is empty or gone, so its last settings stay in use; to clear them, write {} in it or restart")
		}
		if now.entry == nil {
			now = l.misnamedConfig(layer, dir)
		}
		if now.entry != nil {
			texts = append(texts, now)
		}
	}
	return texts
}

// findConfig takes troupe.yml for another spelling of troupe.yaml.
func (l *loader) findConfig(layer int) *overlay.Entry {
	inLayer := func(entry *overlay.Entry) *overlay.Entry {
		for entry != nil && entry.Layer != layer {
			entry = entry.Earlier
		}
		return entry
	}
	yaml, yml := inLayer(l.root.Child("troupe.yaml")), inLayer(l.root.Child("troupe.yml"))
	if yaml != nil && yml != nil {
		l.open(yml).report(SeverityWarning, 1, "the file is ignored because %s is beside it; keep one of them", yaml.Name)
	}
	return cmp.Or(yaml, yml)
}

// misnamedConfig returns, as unreadable, a file that was probably meant to be troupe.yaml.
func (l *loader) misnamedConfig(layer int, dir string) fileText {
	for _, entry := range l.root.Entries() {
		stem, extension, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(entry.Name), ".txt"), ".")
		if entry.Layer == layer && !entry.IsFolder() && strings.HasPrefix(stem, "tr") && suggest.Mistypes(stem, "troupe") &&
			slices.Contains([]string{"yaml", "yml", "yaml.yaml", "yalm", "ymal", "yam"}, extension) {
			message := "troupe does not read this file, whose settings may restrict tools; rename it to troupe.yaml, or add a troupe.yaml beside it"
			return fileText{entry: entry, dir: dir, problems: []Problem{{Severity: SeverityError, File: entry.Path, Line: 1, Message: message}}}
		}
	}
	return fileText{}
}

// isBlank reports whether a text has nothing but comments and fences.
func isBlank(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.Trim(line, "- \t\r\n\x00"); line != "" && line[0] != '#' {
			return false
		}
	}
	return true
}

// after returns the history once l has read the files, and what to load in their place.
func (h configHistory) after(l *loader) (configHistory, heldConfig) {
	c := &l.config
	h.seen = c.texts
	good := c.file == nil || !c.file.broken()
	if good || h.base == nil {
		return configHistory{seen: c.texts, base: c.texts, good: good}, heldConfig{}
	}
	if slices.EqualFunc(h.base, c.texts, func(a, b fileText) bool { return a.text == b.text && a.entry.Path == b.entry.Path }) {
		h.latest, h.refusals = nil, nil
		return h, heldConfig{} // the error comes from another file's change
	}
	if c.unreadable == nil {
		h.latest, h.refusals = c.texts, maps.Clone(l.doubts)
	}
	held := heldConfig{texts: h.base, rival: h.latest, refusals: h.refusals}
	if !h.good && h.latest != nil {
		held.texts, held.rival = h.latest, h.base
	}
	if c.unreadable != nil {
		var known, now []conf.Restriction
		for _, t := range slices.Concat(h.base, h.latest) {
			known = append(known, conf.Restrictions(t.text)...)
		}
		for _, t := range c.texts {
			now = append(now, restrictionsIn(t.entry.Path)...)
		}
		held.doubtful = len(conf.Added(known, now)) > 0
	}
	return h, held
}
