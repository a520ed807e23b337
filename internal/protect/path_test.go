package protect

import (
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
)

// Each byte picks a name, and the path must lead where the system says.
func FuzzResolve(f *testing.F) {
	if runtime.GOOS == "windows" {
		f.Skip("links need a privilege there")
	}
	root, _ := filepath.EvalSymlinks(f.TempDir())
	if err := os.MkdirAll(root+"/a/b", 0o700); err != nil {
		f.Fatal(err)
	}
	for link, target := range map[string]string{"deep": "a/b", "a/up": "..", "a/b/top": root, "loop": "loop"} {
		if err := os.Symlink(target, root+"/"+link); err != nil {
			f.Fatal(err)
		}
	}
	names := []string{"a", "b", "deep", "up", "top", "loop", "..", ".", ""}
	for _, seed := range []string{"\x02\x06", "\x00\x03\x02\x04", "\x05\x00", "\x00\x08\x07\x01\x06\x03"} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, picks []byte) {
		parts := []string{"."}
		for _, pick := range picks {
			parts = append(parts, names[int(pick)%len(names)])
		}
		path := strings.Join(parts, "/")
		got := Caller{Dir: root}.Resolve(path)
		if _, err := os.Stat(root + "/" + path); err != nil {
			return
		}
		if want, _ := filepath.EvalSymlinks(root + "/" + path); got != want {
			t.Errorf("%s: got %s, want %s", path, got, want)
		}
	})
}
