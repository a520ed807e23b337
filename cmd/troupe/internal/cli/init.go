package cli

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"
)

//go:embed starter
var starter embed.FS

func (a *app) initCommand() *cobra.Command {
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
			return a.writeStarter(append(args, a.folders()...)[0])
		},
	}
}

func (a *app) writeStarter(dir string) error {
	files, _ := fs.Sub(starter, "starter")
	keptAgents := false
	err := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		content, err := fs.ReadFile(files, name)
		if err != nil {
			return err
		}
		path := spelledAsOnDisk(dir, name)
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
		} else if err := createFile(path, content); errors.Is(err, fs.ErrExist) {
			action = "kept"
		} else if err != nil {
			return err
		}
		a.tellOfFile(action, path)
		return nil
	})
	if err == nil {
		err = a.writeSchemas(dir)
	}
	if err != nil {
		return fmt.Errorf("cannot write the workspace: %w", err)
	}
	a.hint("next", (&flags{workspaces: []string{filepath.Clean(dir)}, model: a.model}).commandLine("chat", ""))
	return nil
}

func (a *app) tellOfFile(action, path string) {
	if a.json {
		a.stdout.json(map[string]string{"file": path, "action": action})
	} else {
		a.stdout.text(action + " " + path)
	}
}

// spelledAsOnDisk joins dir and name in the letter case of what exists. A workspace
// ignores case, so a second spelling would hide the user's file.
func spelledAsOnDisk(dir, name string) string {
	for segment := range strings.SplitSeq(name, "/") {
		entries, _ := os.ReadDir(filepath.Clean(dir))
		for _, entry := range entries {
			if strings.EqualFold(entry.Name(), segment) {
				segment = entry.Name()
			}
		}
		dir = filepath.Join(dir, segment)
	}
	return dir
}

// createFile writes a file that must not exist yet.
func createFile(path string, content []byte) error {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if err != nil {
		return err
	}
	_, err = file.Write(content)
	if err = errors.Join(err, file.Close()); err != nil {
		os.Remove(path)
	}
	return err
}
