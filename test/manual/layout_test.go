package manual_test

import (
	"bytes"
	"encoding/json"
	"go/ast"
	"go/parser"
	"go/token"
	"maps"
	"os"
	"os/exec"
	"path"
	"slices"
	"strings"
	"testing"
)

const module = "github.com/troupe/troupe"

type listed struct {
	ImportPath, Name, Dir     string
	Imports, Deps, GoFiles    []string
	TestImports, XTestImports []string
}

// local returns the path inside the module, which is "." for its root.
func local(importPath string) (inside string, ours bool) {
	inside, ours = strings.CutPrefix(importPath+"/", module+"/")
	return path.Clean(inside), ours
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
	{"."}, {"server/catalog", "server/settings"}, {"store"}, {"toolcall"}, {"model"}, {"document"}, {"tool"}, {"middleware", "tracing"}, {"route", "group", "guide"},
	{"workspace", "schemas"}, {"eval"}, {"server"}, {"cmd", "examples", "test"},
}

func topOf(inside string) string {
	top, _, _ := strings.Cut(inside, "/")
	return top
}

func layerOf(inside string) int {
	top := topOf(inside)
	return slices.IndexFunc(layers, func(layer []string) bool { return slices.Contains(layer, inside) || slices.Contains(layer, top) })
}

// What a package reaches through internal/ counts as its own import.
func TestImportsPointDown(t *testing.T) {
	for _, p := range packages(t) {
		from, ours := local(p.ImportPath)
		if !ours || topOf(from) == "internal" || len(p.GoFiles) == 0 {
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

func TestInternalImportsNothingAboveTheRoot(t *testing.T) {
	for _, p := range packages(t) {
		from, ours := local(p.ImportPath)
		if !ours || topOf(from) != "internal" {
			continue
		}
		for _, imported := range p.Imports {
			if to, ours := local(imported); ours && to != "." && topOf(to) != "internal" {
				t.Errorf("%s imports %s, which is above it", from, to)
			}
		}
	}
}

// Tests count as users only of a package that no other code uses.
func TestInternalHoldsOnlyWhatIsShared(t *testing.T) {
	all := packages(t)
	deps := map[string][]string{}
	for _, p := range all {
		deps[p.ImportPath] = p.Deps
	}
	// usersOf returns the top-level packages that import shared, directly or through internal/.
	usersOf := func(shared string, imports func(listed) []string) []string {
		users := map[string]bool{}
		for _, p := range all {
			from, ours := local(p.ImportPath)
			if !ours || topOf(from) == "internal" {
				continue
			}
			for _, imported := range imports(p) {
				if imported == shared || strings.HasPrefix(imported, module+"/internal/") && slices.Contains(deps[imported], shared) {
					users[topOf(from)] = true
				}
			}
		}
		return slices.Sorted(maps.Keys(users))
	}
	for _, p := range all {
		name, ours := local(p.ImportPath)
		if !ours || topOf(name) != "internal" || p.Name == "main" { // nothing can import a generator
			continue
		}
		users := usersOf(p.ImportPath, func(p listed) []string { return p.Imports })
		if len(users) == 0 {
			users = usersOf(p.ImportPath, func(p listed) []string { return slices.Concat(p.TestImports, p.XTestImports) })
		}
		if len(users) < 2 && !slices.Contains(users, ".") {
			t.Errorf("%s is used only by %v; move it under the package that owns it", name, users)
		}
	}
}

// sourcesOutsideTheRoot returns the files of code with one of the extensions, apart from tests.
func sourcesOutsideTheRoot(t *testing.T, extensions ...string) map[string]string {
	return textsOf(t, func(file string) bool {
		return path.Dir(file) != "." && slices.Contains(extensions, path.Ext(file)) && !strings.HasSuffix(file, "_test.go")
	})
}

func TestNoFolderIsCrowded(t *testing.T) {
	const most = 22
	counts := map[string]int{}
	for file := range sourcesOutsideTheRoot(t, ".go", ".js", ".ts", ".css") {
		counts[path.Dir(file)]++
	}
	for folder, n := range counts {
		if n > most {
			t.Errorf("%s has %d source files, and the limit is %d; split it by job", folder, n, most)
		}
	}
}

func TestNoTypeHasTooManyMethods(t *testing.T) {
	const most = 35
	methods := map[string][]string{}
	for file, text := range sourcesOutsideTheRoot(t, ".go") {
		parsed, err := parser.ParseFile(token.NewFileSet(), file, text, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range parsed.Decls {
			if method, ok := declaration.(*ast.FuncDecl); ok && method.Recv != nil {
				owner := path.Dir(file) + "." + receiverOf(method)
				methods[owner] = append(methods[owner], method.Name.Name)
			}
		}
	}
	for owner, names := range methods {
		slices.Sort(names) // a method may be declared once for each system
		if n := len(slices.Compact(names)); n > most {
			t.Errorf("%s has %d methods, and the limit is %d; split it by job", owner, n, most)
		}
	}
}

// receiverOf returns the name of a method's type, without a star or type parameters.
func receiverOf(method *ast.FuncDecl) string {
	for node := range ast.Preorder(method.Recv.List[0].Type) {
		if name, ok := node.(*ast.Ident); ok {
			return name.Name
		}
	}
	return ""
}
