// Package folder finds and creates the files that commands keep in a workspace's folder.
package folder

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

const (
	// Private holds troupe's own files, such as the default database. It is in the first workspace.
	Private = ".troupe"
	// Evals holds the cases of "troupe eval".
	Evals = "evals"
)

// Join joins dir and name, and keeps the letter case of the parts that exist. A workspace
// ignores case, so a second spelling would hide the user's file.
func Join(dir, name string) string {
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

// CreateFile writes a file that must not exist yet.
func CreateFile(path string, content []byte) error {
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

// HideFromGit gives dir a .gitignore that covers everything, unless it has one.
func HideFromGit(dir string) error {
	if err := CreateFile(filepath.Join(dir, ".gitignore"), []byte("*\n")); !errors.Is(err, fs.ErrExist) {
		return err
	}
	return nil
}
