package config

import (
	"cmp"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/source"
)

// readTexts returns each folder's file. One that was emptied or removed keeps its text.
func readTexts(t *source.Tree, seen []source.Version) (texts []source.Version) {
	for layer, dir := range t.Dirs {
		now := source.Version{Entry: findFile(t, layer), Dir: dir}
		if now.Entry != nil {
			f := t.Open(now.Entry)
			now.Text = f.Read()
			now.Problems, f.Problems, f.WasRead = f.Problems, nil, false
		}
		switch i := slices.IndexFunc(seen, func(old source.Version) bool { return old.Entry.Layer == layer }); {
		case i < 0 || now.Problems != nil || isBlank(seen[i].Text):
		case isBlank(now.Text):
			now = seen[i]
			t.Open(now.Entry).Warnf(1, "the file is empty or gone, so its last settings stay in use; to clear them, write {} in it or restart")
		case isCutAfterAKey(now.Text, seen[i].Text):
			line := strings.Count(strings.TrimSpace(now.Text), "\n") + 1
			now = seen[i]
			t.Open(now.Entry).Warnf(line, "the file ends in a key with no value, as if it were half saved, so its last settings stay in use; remove that key")
		}
		if now.Entry == nil {
			now = misnamedFile(t, layer, dir)
		}
		if now.Entry != nil {
			texts = append(texts, now)
		}
	}
	return texts
}

// findFile takes troupe.yml for another spelling of troupe.yaml.
func findFile(t *source.Tree, layer int) *overlay.Entry {
	inLayer := func(entry *overlay.Entry) *overlay.Entry {
		for entry != nil && entry.Layer != layer {
			entry = entry.Earlier
		}
		return entry
	}
	yaml, yml := inLayer(t.Root.Child("troupe.yaml")), inLayer(t.Root.Child("troupe.yml"))
	if yaml != nil && yml != nil {
		t.Open(yml).Warnf(1, "the file is ignored because %s is beside it; keep one of them", yaml.Name)
	}
	return cmp.Or(yaml, yml)
}

// misnamedFile returns, as unreadable, a file that was probably meant to be troupe.yaml.
func misnamedFile(t *source.Tree, layer int, dir string) source.Version {
	for _, entry := range t.Root.Entries() {
		stem, extension, _ := strings.Cut(strings.TrimSuffix(strings.ToLower(entry.Name), ".txt"), ".")
		if entry.Layer == layer && !entry.IsFolder() && strings.HasPrefix(stem, "tr") && suggest.Mistypes(stem, "troupe") &&
			slices.Contains([]string{"yaml", "yml", "yaml.yaml", "yalm", "ymal", "yam"}, extension) {
			message := "troupe does not read this file, whose settings may restrict tools; rename it to troupe.yaml, or add a troupe.yaml beside it"
			return source.Version{Entry: entry, Dir: dir, Problems: []catalog.Problem{{Severity: catalog.SeverityError, File: entry.Path, Line: 1, Message: message}}}
		}
	}
	return source.Version{}
}

// isCutAfterAKey reports whether text is the start of an earlier text, up to a key that had a value there.
func isCutAfterAKey(text, earlier string) bool {
	text = strings.TrimRight(text, " \t\r\n")
	rest, isStart := strings.CutPrefix(earlier, text)
	return isStart && strings.HasSuffix(text, ":") && !isBlank(rest)
}

// isBlank reports whether a text has nothing but comments, fences, nulls and a key that was left without its value.
func isBlank(text string) bool {
	for line := range strings.Lines(text) {
		if line = strings.Trim(line, "- \t\r\n\x00"); line != "" && line[0] != '#' && !slices.Contains([]string{"null", "~", "utilities:"}, strings.ToLower(line)) {
			return false
		}
	}
	return true
}
