package download

import (
	"os"
	"path/filepath"
	"time"
)

// postponement is how long a source that failed is left alone, by one who has something else to use.
const postponement = 24 * time.Hour

// Postpone notes, in the file at path, that source has failed.
func Postpone(path, source string) {
	_ = os.MkdirAll(filepath.Dir(path), 0o755)
	_ = os.WriteFile(path, []byte(source), 0o600)
}

// Postponed reports whether the file at path says that source failed within the last day.
func Postponed(path, source string) bool {
	noted, _ := os.ReadFile(path)
	stat, err := os.Stat(path)
	return err == nil && string(noted) == source && time.Since(stat.ModTime()).Abs() < postponement
}
