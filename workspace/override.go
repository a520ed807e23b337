package workspace

import (
	"path/filepath"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// otherVersions returns the settings that other folders have for a file's path, the latest
// first. Among them is a later folder's file that is gone, as it may be during a save.
func (l *loader) otherVersions(entry *overlay.Entry) (versions []*conf.Value) {
	path, _ := filepath.Rel(l.workspace.dirs[entry.Layer], entry.Path) // it was joined from them
	key := strings.ToLower(path)
	if gone, ok := l.previous.overrides[key]; ok && gone.entry.Layer > entry.Layer && len(conf.Restrictions(settingsIn(path, gone.text))) > 0 {
		l.open(gone.entry).report(SeverityWarning, 1, "the file is gone, and its restrictions hold until troupe restarts")
		l.overrides[key], versions = gone, append(versions, parseQuietly(gone.entry.Path, gone.text))
	} else if entry.Earlier != nil {
		l.overrides[key] = fileText{entry: entry, text: roughText(entry.Path)}
	}
	for earlier := entry.Earlier; earlier != nil; earlier = earlier.Earlier {
		l.open(earlier)
		versions = append(versions, parseQuietly(earlier.Path, roughText(earlier.Path)))
	}
	return versions
}

// parseQuietly is for a file whose faults no longer matter.
func parseQuietly(path, text string) *conf.Value {
	source := conf.Source{File: path, FirstLine: 1, Report: func(conf.Fault) {}}
	if isManifest(path) {
		return conf.ParseJSON(text, source)
	}
	return conf.Parse(settingsIn(path, text), source)
}
