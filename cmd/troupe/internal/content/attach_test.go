package content

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/cmd/troupe/internal/console"
)

func TestTextIsReadHoweverItWasSaved(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":  "é\nb",
		"CRLF":   "é\r\nb",
		"BOM":    "\ufeffé\nb",
		"UTF-16": "\xff\xfe\xe9\x00\r\x00\n\x00b\x00",
	} {
		if got, err := console.New(strings.NewReader(saved), nil, nil).ReadStdin(t.Context()); err != nil || got != "é\nb" {
			t.Errorf("%s on stdin: got %q, %v", name, got, err)
		}
	}
	var stderr strings.Builder
	if got, err := console.New(strings.NewReader("K\xe4se"), nil, &stderr).ReadStdin(t.Context()); err != nil || got != "Käse" || !strings.Contains(stderr.String(), "stdin is not UTF-8") {
		t.Errorf("Windows-1252 on stdin: got %q, %v, and on stderr %q", got, err, &stderr)
	}
	const binary = "\x89PNG\r\n\x1a\n\x00"
	if _, err := console.New(strings.NewReader(binary), nil, nil).ReadStdin(t.Context()); err == nil || !strings.Contains(err.Error(), "--attach") {
		t.Errorf("a picture on stdin: got %v", err)
	}
}

func TestAttachmentLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, troupe.MaxFileSize+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadAttachments([]string{path}); err == nil || !strings.Contains(err.Error(), "32 MiB") {
		t.Errorf("got %v", err)
	}
}
