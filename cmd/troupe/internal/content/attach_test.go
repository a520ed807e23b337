package content

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/troupe/troupe/cmd/troupe/internal/console"
	"github.com/troupe/troupe/internal/filepart"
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
		if got := filepart.New("notes.json", []byte(saved)); string(got.Data) != "é\nb" || got.MediaType != "text/plain" {
			t.Errorf("%s attached: got %q as %s", name, got.Data, got.MediaType)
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
	if got := filepart.New("picture.txt", []byte(binary)); string(got.Data) != binary || got.MediaType != "image/png" {
		t.Errorf("a picture attached: got %q as %s", got.Data, got.MediaType)
	}
}

func TestAttachmentLimit(t *testing.T) {
	path := filepath.Join(t.TempDir(), "large")
	if err := errors.Join(os.WriteFile(path, nil, 0o600), os.Truncate(path, filepart.MaxBytes+1)); err != nil {
		t.Fatal(err)
	}
	if _, err := ReadAttachments([]string{path}); err == nil || !strings.Contains(err.Error(), "32 MiB") {
		t.Errorf("got %v", err)
	}
}
