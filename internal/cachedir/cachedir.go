// Package cachedir finds the folder for what troupe can make or download again.
package cachedir

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/troupe/troupe/internal/hub"
)

// Path returns $TROUPE_CACHE, or else troupe in the user's cache folder.
func Path() (string, error) {
	if dir := os.Getenv("TROUPE_CACHE"); dir != "" {
		return filepath.Abs(hub.ExpandHome(dir))
	}
	dir, err := os.UserCacheDir()
	if err != nil {
		return "", fmt.Errorf("no cache folder (%w); set TROUPE_CACHE", err)
	}
	return filepath.Join(dir, "troupe"), nil
}
