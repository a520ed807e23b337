package schemas_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"maps"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe/workspace"
)

const (
	agentsDir    = "workspace/internal/agents"
	configDir    = "workspace/internal/config"
	controlDir   = "workspace/internal/control"
	utilitiesDir = "workspace/internal/utilities"
)

// readers pairs the definitions of a schema (root is the schema itself) with the
// functions that read their keys, and the folders that hold those.
var readers = []struct{ schema, definitions, dirs, functions string }{
	{"troupe", "root", configDir, "readKeys ReadSettings"},
	{"troupe", "provider localProvider", configDir, "readProvider"},
	{"troupe", "server", configDir, "readServer"},
	{"troupe", "oidc", configDir, "readOIDC"},
	{"troupe", "calculator", controlDir + " " + utilitiesDir, "AllowKeys"},
	{"troupe", "http", controlDir + " " + utilitiesDir, "AllowKeys configureHTTP"},
	{"troupe", "web", controlDir + " " + utilitiesDir, "AllowKeys configureWeb"},
	{"troupe", "image-generator", controlDir + " " + utilitiesDir, "AllowKeys configureImageGenerator"},
	{"troupe", "image-reader pdf-reader", controlDir + " " + utilitiesDir, "AllowKeys builtInUtilities"},
	{"troupe", "fileUtility", controlDir + " " + utilitiesDir, "AllowKeys api commands configureMCP"},
	{"agent", "root transition", agentsDir + " " + configDir, "readFrontMatter compile readModel ReadSettings readType readRouter readGroup readGuide"},
	{"agent", "utility", utilitiesDir, "ReadList"},
	{"agent", "requirement", agentsDir, "readRequirements"},
	{"agent", "budget", agentsDir, "readBudget"},
	{"manifest", "root", "tool/command", "read"},
	{"manifest", "function", "tool/command", "function"},
	{"manifest", "parameter", "tool/command", "readParameter"},
	{"mcp", "root input", "tool/mcp", "entries"},
	{"mcp", "server", "tool/mcp", "server readCommand"},
	{"eval", "case denial", "eval", "read step patterns"},
	{"eval", "turn denial", "eval", "turn step patterns"},
	{"eval", "call", "eval", "patterns"},
	{"eval", "expect expectedCall", "eval", "checks patterns"},
	{"eval", "simulation", "eval", "readSimulation"},
	{"eval", "result", "eval", "readResult"},
	{"eval", "textTest", "eval", "readTextTests"},
}

// keysRead returns, by function, the literal keys that a package asks of a conf.Section.
func keysRead(t *testing.T, dir string) map[string][]string {
	paths, _ := filepath.Glob(filepath.Join("..", dir, "*.go"))
	// restriction.go reads a file that has been read before.
	others := regexp.MustCompile(`_test\.go$|^restriction\.go$`)
	keys := map[string][]string{}
	for _, path := range paths {
		if others.MatchString(filepath.Base(path)) {
			continue
		}
		file, err := parser.ParseFile(token.NewFileSet(), path, nil, 0)
		if err != nil {
			t.Fatal(err)
		}
		for _, declaration := range file.Decls {
			if function, ok := declaration.(*ast.FuncDecl); ok {
				for node := range ast.Preorder(function) {
					keys[function.Name.Name] = append(keys[function.Name.Name], keysAsked(node)...)
				}
			}
		}
	}
	return keys
}

// keysAsked knows keys.Get("KEY"), the helpers required, either and all, and a loop of
// Get over a literal list.
func keysAsked(node ast.Node) (keys []string) {
	var holders []ast.Expr
	switch node := node.(type) {
	case *ast.CallExpr:
		if name := types.ExprString(node.Fun); isGet(node) || slices.Contains([]string{"source.Required", "required", "either", "all"}, name) {
			holders = node.Args
		}
	case *ast.RangeStmt:
		if list, ok := node.X.(*ast.CompositeLit); ok && slices.ContainsFunc(slices.Collect(ast.Preorder(node.Body)), isGet) {
			holders = list.Elts
		}
	}
	for _, holder := range holders {
		if row, ok := holder.(*ast.CompositeLit); ok {
			holder = row.Elts[0]
		}
		if literal, ok := holder.(*ast.BasicLit); ok {
			keys = append(keys, strings.Trim(literal.Value, `"`))
		}
	}
	return keys
}

func isGet(node ast.Node) bool {
	if call, ok := node.(*ast.CallExpr); ok {
		if method, ok := call.Fun.(*ast.SelectorExpr); ok && method.Sel.Name == "Get" {
			section, _ := method.X.(*ast.Ident)
			return section != nil && (section.Name == "keys" || section.Name == "top")
		}
	}
	return false
}

func TestKeysAreThoseThatTheLoaderReads(t *testing.T) {
	packages, listed := map[string]map[string][]string{}, map[string]bool{}
	for _, r := range readers {
		root := read(t, r.schema)
		root.Definitions["root"] = root
		inSchema, inCode := map[string]bool{}, map[string]bool{}
		for name := range strings.FieldsSeq(r.definitions) {
			for key := range keysOf(root.Definitions[name]) {
				inSchema[key] = true
			}
		}
		for dir := range strings.FieldsSeq(r.dirs) {
			if packages[dir] == nil {
				packages[dir] = keysRead(t, dir)
			}
			for function := range strings.FieldsSeq(r.functions) {
				listed[dir+"."+function] = true
				for _, key := range packages[dir][function] {
					inCode[key] = true
				}
			}
		}
		if r.schema == "agent" {
			delete(inSchema, "tools") // It is read in a loop over other runtimes' keys.
		}
		if diff := cmp.Diff(inCode, inSchema); diff != "" {
			t.Errorf("%v (-code +schema):\n%s", r, diff)
		}
	}
	for dir, functions := range packages {
		for function, keys := range functions {
			if len(keys) > 0 && !listed[dir+"."+function] {
				t.Errorf("%s.%s reads %q; add them to a schema, and it to readers", dir, function, keys)
			}
		}
	}
}

func TestToolFormatsAreTheKnownOnes(t *testing.T) {
	for _, name := range []string{"troupe", "agent"} {
		schema, listed := read(t, name).Definitions["toolFormat"], map[string]bool{}
		for _, format := range append(schema.AnyOf, schema)[0].Enum {
			listed[format.(string)] = true
		}
		if diff := cmp.Diff(slices.Sorted(slices.Values(workspace.ToolFormats())), slices.Sorted(maps.Keys(listed))); diff != "" {
			t.Errorf("%s (-code +schema):\n%s", name, diff)
		}
	}
}
