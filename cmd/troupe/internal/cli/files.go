package cli

import (
	"cmp"
	"context"
	"mime"
	"os"
	"path/filepath"
	"strings"
	"unicode"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
)

// saveFiles puts a result's attachments where the user can open them.
func (s *session) saveFiles(ctx context.Context, parts []troupe.Part) {
	for _, part := range parts {
		if part.Blob == "" {
			continue
		}
		var err error
		if part.Data, err = s.store.Blob(context.WithoutCancel(ctx), s.id, part.Blob); err != nil {
			s.note(term.Yellow, "cannot read %s: %v", part.Name, err)
		}
		s.saveFile(part)
	}
}

func (a *app) saveFile(part troupe.Part) {
	if part.Data == nil {
		return
	}
	dir := filepath.Join(a.folders()[0], privateFolder, "files")
	path := filepath.Join(dir, fileName(part))
	err := os.MkdirAll(dir, 0o700)
	if err == nil {
		err = os.WriteFile(path, part.Data, 0o600)
	}
	if err != nil {
		a.note(term.Yellow, "cannot save %s: %v", part.Name, err)
		return
	}
	a.note(term.Dim, "saved %s", path)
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
