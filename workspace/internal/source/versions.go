package source

import (
	"path/filepath"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// OtherVersions returns the settings that other folders have for a file's path, the latest
// first. Among them is a later folder's file that is gone, as it may be during a save.
func (t *Tree) OtherVersions(entry *overlay.Entry) (versions []*conf.Value) {
	path, _ := filepath.Rel(t.Dirs[entry.Layer], entry.Path) // The path was joined from that folder.
	key := strings.ToLower(path)
	if gone, ok := t.before.overrides[key]; ok && gone.Entry.Layer > entry.Layer && len(RestrictionsOf(path, gone.Text)) > 0 {
		t.Open(gone.Entry).Warnf(1, "the file is gone, and its restrictions hold until troupe restarts")
		t.now.overrides[key], versions = gone, append(versions, parseQuietly(gone.Entry.Path, gone.Text))
	} else if entry.Earlier != nil {
		t.now.overrides[key] = Version{Entry: entry, Text: RoughText(entry.Path)}
	}
	for earlier := entry.Earlier; earlier != nil; earlier = earlier.Earlier {
		t.Open(earlier)
		versions = append(versions, parseQuietly(earlier.Path, RoughText(earlier.Path)))
	}
	return versions
}

// parseQuietly is for a file whose faults no longer matter.
func parseQuietly(path, text string) *conf.Value {
	source := conf.Source{File: path, FirstLine: 1, Report: func(conf.Fault) {}}
	if IsJSON(path) {
		return conf.ParseJSON(text, source)
	}
	if isMarkdown(path) {
		return ParseFrontMatter(SettingsIn(path, text), source)
	}
	return conf.Parse(text, source)
}

// ReadAgent reads a Markdown agent. If it had restrictions and is now empty, it keeps its text.
func (t *Tree) ReadAgent(f *File) string {
	text, path := f.Read(), f.Entry.Path
	if last := t.before.lastTexts[path]; strings.Trim(text, "- \t\r\n") == "" && !f.IsDraft && !f.Broken() && len(RestrictionsOf(path, last)) > 0 {
		f.Warnf(1, "the file is empty, so its last text stays in use")
		f.Text = last
	}
	t.now.lastTexts[path] = f.Text
	return f.Text
}

// SettingsIn returns the part of a file that holds settings, at its own lines.
func SettingsIn(path, text string) string {
	if !isMarkdown(path) {
		return text
	}
	f := &File{Entry: &overlay.Entry{}}
	front, _ := SplitFrontMatter(f, text)
	if f.Broken() { // The settings may be anywhere in it.
		return text
	}
	return strings.Repeat("\n", max(front.Line-1, 0)) + front.Text
}

// RestrictionsIn scans a file that may be broken in any way, even in its encoding.
func RestrictionsIn(path string) []conf.Restriction { return conf.Restrictions(RoughText(path)) }

// RoughText returns what can be made out of a file, even if its encoding is broken.
func RoughText(path string) string {
	text, _ := textfile.Read(path, MaxFileSize)
	return text
}

// IsJSON reports whether a path names a JSON file.
func IsJSON(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }
