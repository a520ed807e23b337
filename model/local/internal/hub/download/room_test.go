package download

import (
	"fmt"
	"io"
	"path/filepath"
	"strings"
	"testing"
)

func TestAFileThatCannotFitIsNotAskedFor(t *testing.T) {
	dir := t.TempDir()
	if _, known := freeSpace(dir); !known {
		t.Skip("this system does not tell")
	}
	err := File{Name: "huge", Path: filepath.Join(dir, "huge"), Size: 1e18}.Fetch(t.Context(), io.Discard)
	if !strings.Contains(fmt.Sprint(err), "needs 1.0 EB in "+dir) {
		t.Errorf("got %v", err)
	}
}
