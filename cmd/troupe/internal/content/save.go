package content

import (
	"cmp"
	"mime"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/folder"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
)

// Save writes a file into the workspace's private folder, and tells the user where it is.
func Save(c *console.Console, workspace string, part troupe.Part) {
	if part.Data == nil {
		return
	}
	dir := filepath.Join(workspace, folder.Private, "files")
	path := filepath.Join(dir, fileName(part))
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.WriteFile(path, part.Data, 0o600)
	}
	if err != nil {
		c.Note(term.Yellow, "cannot save %s: %v", part.Name, err)
		return
	}
	c.Note(term.Dim, "saved %s", path)
}

// fileName starts with the content's hash, so that a name that a tool chose can
// neither replace another file nor lead out of the folder.
func fileName(part troupe.Part) string {
	name := []rune(strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '.' || r == '-' {
			return r
		}
		return '_'
	}, cmp.Or(part.Name, "file")))
	safe := string(name[max(len(name)-50, 0):])
	if extensions, _ := mime.ExtensionsByType(part.MediaType); filepath.Ext(safe) == "" && len(extensions) > 0 {
		safe += extensions[len(extensions)-1]
	}
	return troupe.BlobHash(part.Data)[:12] + "-" + safe
}
