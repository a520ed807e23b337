package save_test

import (
	"bytes"
	"errors"
	"os"
	"path/filepath"
	"testing"

	"github.com/troupe/troupe/internal/textfile"
	"github.com/troupe/troupe/workspace/internal/save"
)

func TestWriteSavesNothingIfAFileHasChangedSinceItWasRead(t *testing.T) {
	for name, meanwhile := range map[string]func(old, absent string) error{
		"edited":  func(old, _ string) error { return os.WriteFile(old, []byte("new"), 0o600) },
		"removed": func(old, _ string) error { return os.Remove(old) },
		"made":    func(_, absent string) error { return os.WriteFile(absent, nil, 0o600) },
	} {
		t.Run(name, func(t *testing.T) {
			t.Chdir(t.TempDir())
			if err := os.WriteFile("old", []byte("old"), 0o600); err != nil {
				t.Fatal(err)
			}
			files := []save.File{save.Read("absent", 99).With("mine"), save.Read("old", 99).With("mine")}
			if err := meanwhile("old", "absent"); err != nil {
				t.Fatal(err)
			}
			if err := save.Write(files...); !errors.Is(err, save.ErrChanged) {
				t.Errorf("got %v", err)
			}
			paths, _ := filepath.Glob("*")
			for _, path := range paths {
				if save.Read(path, 99).Text == "mine" {
					t.Errorf("%s was written", path)
				}
			}
		})
	}
}

func TestWriteRespectsAReadOnlyFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "a")
	if err := os.WriteFile(path, []byte("old"), 0o400); err != nil {
		t.Fatal(err)
	}
	if err := save.Write(save.Read(path, 99).With("new")); !errors.Is(err, os.ErrPermission) || save.Read(path, 99).Text != "old" {
		t.Errorf("got %v", err)
	}
}

func FuzzEncode(f *testing.F) {
	for _, old := range []string{"", "a\r\nb\n\r\nc", "\ufeffa\r\r\n", "a\rb\n\n", "\xfe\xff\x00a\x00\n", "\x00\xff", "a\x00\r\x00\n\x00"} {
		f.Add([]byte(old), "a\n\né\n")
	}
	f.Fuzz(func(t *testing.T, old []byte, text string) {
		oldText := textfile.Decode(old, "")
		if oldText.Err() != nil || textfile.Decode([]byte(text), "").String() != text {
			t.Skip()
		}
		if same := save.Encode(oldText.String(), old); !bytes.Equal(same, old) {
			t.Errorf("%q became %q", old, same)
		}
		if got := textfile.Decode(save.Encode(text, old), ""); got.String() != text || got.Err() != nil {
			t.Errorf("%q reads as %q, %v", text, got, got.Err())
		}
	})
}
