// Package userdir finds the user's folders: the home folder, and troupe's cache.
package userdir

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
)

// Cache returns the folder for what troupe can make or download again. It is
// $TROUPE_CACHE, or else troupe in the user's cache folder.
func Cache() (string, error) {
	if dir := os.Getenv("TROUPE_CACHE"); dir != "" {
		return filepath.Abs(ExpandHome(dir))
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (%w); set TROUPE_CACHE", err)
	}
	return filepath.Join(dir, "troupe"), nil
}

// ExpandHome replaces a leading "~/" with the user's home folder.
func ExpandHome(path string) string {
	if strings.HasPrefix(filepath.ToSlash(path), "~/") {
		if home, err := os.UserHomeDir(); err == nil {
			return filepath.Join(home, path[2:])
		}
	}
	return path
}
