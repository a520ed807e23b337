package manual_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/troupe/troupe"

type listed struct {
	ImportPath, Dir string
	Deps, GoFiles   []string
}

// local returns the path inside the module, which is "." for its root.
func local(importPath string) (path string, ours bool) {
	path, ours = strings.CutPrefix(importPath+"/", module+"/")
	return filepath.ToSlash(filepath.Clean(path)), ours
}

// packages lists the module's packages and all that they import.
func packages(t *testing.T) (all []listed) {
	list := exec.CommandContext(t.Context(), "go", "list", "-deps", "-json", module+"/...")
	list.Stderr = os.Stderr
	output, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	for decoder := json.NewDecoder(bytes.NewReader(output)); decoder.More(); {
		var p listed
		if err := decoder.Decode(&p); err != nil {
			t.Fatal(err)
		}
		if _, ours := local(p.ImportPath); ours {
			_, _ = os.ReadDir(p.Dir) // so that a change to any package reruns a cached test
		}
		all = append(all, p)
	}
	return all
}

// layers are those of docs/architecture.md, from the bottom up.
var layers = [][]string{
	{"."}, {"server/catalog", "server/settings"}, {"store"}, {"toolcall"}, {"model"}, {"tool"}, {"middleware", "tracing"}, {"route", "group", "guide"},
	{"workspace", "schemas"}, {"eval"}, {"server"}, {"cmd", "examples", "test"},
}

func layerOf(path string) int {
	top, _, _ := strings.Cut(path, "/")
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, path) || slices.Contains(layer, top) })
}

// What a package reaches through internal/ counts as its own import.
func TestImportsPointDown(t *testing.T) {
	for _, p := range packages(t) {
		from, ours := local(p.ImportPath)
		if !ours || strings.HasPrefix(from, "internal/") || len(p.GoFiles) == 0 {
			continue
		}
		if layerOf(from) < 0 {
			t.Errorf("%s has no place in the layout", from)
		}
		for _, dependency := range p.Deps {
			to, ours := local(dependency)
			if ours && layerOf(to) > layerOf(from) {
				t.Errorf("%s imports %s, which is above it", from, to)
			}
			if first, _, _ := strings.Cut(dependency, "/"); from == "." && !ours && strings.Contains(first, ".") {
				t.Errorf("the root package links %s", dependency)
			}
		}
	}
}
