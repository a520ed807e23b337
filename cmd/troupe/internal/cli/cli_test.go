package cli

import (
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/troupe/troupe/internal/filepart"
)

type fullDisk struct{}

func (fullDisk) Write([]byte) (int, error) { return 0, errors.New("no space left") }

func TestLostOutputFailsTheCommand(t *testing.T) {
	var stderr strings.Builder
	code := Main([]string{"init", t.TempDir()}, nil, fullDisk{}, &stderr)
	if code != exitFailed || !strings.HasSuffix(stderr.String(), "troupe: no space left\n") {
		t.Errorf("exit code %d, and on stderr %q", code, &stderr)
	}
}

func TestEveryCommandHasExamplesAndDocs(t *testing.T) {
	manual, err := os.ReadFile("../../../../docs/reference.md")
	if err != nil {
		t.Fatal(err)
	}
	var visit func(*cobra.Command)
	visit = func(cmd *cobra.Command) {
		if cmd.Name() == "help" || cmd.Name() == "completion" {
			return
		}
		if !strings.Contains(cmd.Example, cmd.CommandPath()) || !strings.Contains(string(manual), cmd.CommandPath()) {
			t.Errorf("%q lacks an example, or is not in docs/reference.md", cmd.CommandPath())
		}
		for _, child := range cmd.Commands() {
			visit(child)
		}
	}
	visit((&app{stdout: &output{}}).root())
}

func TestHintsSurviveAShell(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("there is no sh")
	}
	words := []string{"plain", "two words", "it's", "$HOME", "`id`", "a;b", "*", "~", "", "é"}
	got, err := exec.Command("sh", "-c", `printf '%s|' `+shellLine(words...)).Output()
	if want := strings.Join(words, "|") + "|"; err != nil || string(got) != want {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestTextIsReadHoweverItWasSaved(t *testing.T) {
	for name, saved := range map[string]string{
		"plain":  "é\nb",
		"CRLF":   "é\r\nb",
		"BOM":    "\ufeffé\nb",
		"UTF-16": "\xff\xfe\xe9\x00\r\x00\n\x00b\x00",
	} {
		if got, err := (&app{stdin: strings.NewReader(saved)}).readStdin(t.Context()); err != nil || got != "é\nb" {
			t.Errorf("%s on stdin: got %q, %v", name, got, err)
		}
		if got := filepart.New("notes.json", []byte(saved)); string(got.Data) != "é\nb" || got.MediaType != "text/plain" {
			t.Errorf("%s attached: got %q as %s", name, got.Data, got.MediaType)
		}
	}
	const binary = "\x89PNG\r\n\x1a\n\x00"
	if _, err := (&app{stdin: strings.NewReader(binary)}).readStdin(t.Context()); err == nil || !strings.Contains(err.Error(), "--attach") {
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
	if _, err := readAttachments([]string{path}); err == nil || !strings.Contains(err.Error(), "32 MiB") {
		t.Errorf("got %v", err)
	}
}
