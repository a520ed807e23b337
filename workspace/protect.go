package workspace

import (
	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/internal/secret"
)

// protect keeps tools from the workspace's files, and from the keys in the environment.
func (l *loader) protect() {
	secret.Environment()
	// A file that was loaded may lie outside the folders, behind a link or a reference.
	var loaded []string
	for _, f := range l.files {
		if f.wasRead {
			loaded = append(loaded, f.entry.Path)
		}
	}
	for _, t := range l.config.texts {
		loaded = append(loaded, t.entry.Path)
	}
	for _, b := range l.builds {
		loaded = append(loaded, b.paths...)
	}
	for _, dir := range l.workspace.dirs {
		protect.Workspace(dir, loaded...)
		loaded = nil
	}
}
