package textfile

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestRead(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.md")
	if err := os.WriteFile(path, []byte(strings.Repeat("x", 2048)), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := Read(path, 2048); len(text) != 2048 || err != nil {
		t.Errorf("a file at the limit gave %d bytes, %v", len(text), err)
	}
	for path, want := range map[string]string{path: "limit of 1 KiB", dir: "not a regular file", path + "x": "cannot read"} {
		if _, err := Read(path, 2047); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), dir) {
			t.Errorf("Read(%s) = %v, want %q without the path", path, err, want)
		}
	}
}
