// Package scaffold is "troupe init" and "troupe schema", which write the files that a new workspace needs.
package scaffold

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe/cmd/troupe/internal/app"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/cmd/troupe/internal/folder"
)

//go:embed starter
var starter embed.FS

// InitCommand returns "troupe init".
func InitCommand(a *app.App) *cobra.Command {
	return &cobra.Command{
		Use:     "init [DIR]",
		Short:   "Write a small working workspace",
		Long:    "Write a small working workspace into DIR, or the current folder. Files and agents that exist are kept as they are.\nThe JSON Schemas that editors read go into .troupe/schemas, and are renewed each time.",
		Example: "  troupe init demo && troupe chat -w demo",
		Args:    cobra.MaximumNArgs(1),
		ValidArgsFunction: func(*cobra.Command, []string, string) ([]string, cobra.ShellCompDirective) {
			return nil, cobra.ShellCompDirectiveFilterDirs
		},
		RunE: func(_ *cobra.Command, args []string) error {
			return writeStarter(a, append(args, a.Folders()...)[0])
		},
	}
}

func writeStarter(a *app.App, dir string) error {
	files, _ := fs.Sub(starter, "starter")
	keptAgents := false
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		text, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		path := folder.Join(dir, name)
		if keptAgents && strings.HasPrefix(name, "evals/") { // they are the starter's agent's
			return nil
		}
		if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
			return err
		}
		action := "created"
		if others, _ := os.ReadDir(filepath.Dir(path)); len(others) > 0 && strings.HasPrefix(name, "agents/") {
			// The starter's agent would take the place of the default one.
			action, path, keptAgents = "kept", filepath.Dir(path), true
		} else if err := folder.CreateFile(path, text); errors.Is(err, fs.ErrExist) {
			action = "kept"
		} else if err != nil {
			return err
		}
		a.ReportFile(action, path)
		return nil
	})
	if err == nil {
		err = writeSchemas(a.Console, dir)
	}
	if err != nil {
		return fmt.Errorf("cannot write the workspace: %w", err)
	}
	next := app.App{Console: &console.Console{}, Workspaces: []string{filepath.Clean(dir)}, Model: a.Model}
	a.Hint("next", next.CommandFor("chat", ""))
	return nil
}
