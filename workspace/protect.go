package workspace

import (
	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/internal/secret"
	"github.com/troupe/troupe/workspace/internal/agents"
)

// protectFiles keeps tools from the workspace's files, and from the keys in the environment.
func protectFiles(l *agents.Loader) {
	secret.Environment()
	// A file that was loaded may lie outside the folders, behind a link or a reference.
	var loaded []string
	for _, f := range l.Tree.Files {
		if f.WasRead {
			loaded = append(loaded, f.Entry.Path)
		}
	}
	for _, t := range l.Config.Texts {
		loaded = append(loaded, t.Entry.Path)
	}
	for _, b := range l.Utilities.Builds {
		loaded = append(loaded, b.Paths...)
	}
	for _, dir := range l.Tree.Dirs {
		protect.Workspace(dir, loaded...)
		loaded = nil
	}
}
