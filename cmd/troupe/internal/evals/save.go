package evals

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/folder"
	"github.com/troupe/troupe/cmd/troupe/internal/term"
	"github.com/troupe/troupe/eval"
)

func (e *evaluation) saveCase(ctx context.Context, args []string) error {
	name := strings.TrimSpace(e.save)
	switch {
	case name == "" || e.conversation == "" || len(args) > 0:
		return console.Usagef("to save a conversation as a case: %s", console.CommandLine("eval", "--save", "NAME", "-c", "ID"))
	case strings.ContainsAny(name, `/\`) || !filepath.IsLocal(name) || strings.ContainsAny(name[:1], ".#~"):
		return console.Usagef("--save takes a name such as lost-order, not %q; the file goes into %s", name, folder.Evals)
	}
	if err := e.app.CheckFolders(); err != nil {
		return err
	}
	if extension := filepath.Ext(name); strings.EqualFold(extension, ".yaml") || strings.EqualFold(extension, ".yml") {
		name = strings.TrimSuffix(name, extension)
	}
	// A file of that name in any workspace would hide the new one, or be hidden by it.
	for _, dir := range e.app.Folders() {
		for _, extension := range []string{".yaml", ".yml"} {
			path := folder.Join(dir, folder.Evals+"/"+name+extension)
			if _, err := os.Lstat(path); !errors.Is(err, fs.ErrNotExist) {
				return fmt.Errorf("%s exists; choose another name", path)
			}
		}
	}
	store, err := e.app.Database().OpenExisting(ctx)
	if err != nil {
		return err
	}
	defer store.Close()
	if _, err := store.Get(ctx, e.conversation); errors.Is(err, troupe.ErrNotFound) {
		return e.app.Database().NoConversation(e.conversation)
	}
	path := folder.Join(e.app.Folders()[0], folder.Evals+"/"+name+".yaml")
	if err := eval.Save(ctx, store, e.conversation, path); err != nil {
		return err
	}
	e.ReportFile("created", path)
	e.Note(term.Dim, "it expects the same replies and calls; loosen what may vary, and remove what is private")
	return nil
}
