package defaults_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	_ "github.com/openai/openai-go/v3/shared" // so that the module is there, and an upgrade reruns these tests

	"github.com/troupe/troupe/internal/defaults"
)

const root = "../.."

// sdkModels maps each model that the SDK in go.mod names to its notice of deprecation, or "".
func sdkModels(t *testing.T) map[string]string {
	dir, err := exec.CommandContext(t.Context(), "go", "list", "-m", "-f", "{{.Dir}}", "github.com/openai/openai-go/v3").Output()
	if err != nil {
		t.Fatal(err)
	}
	models := map[string]string{}
	for _, name := range []string{"shared/shared.go", "image.go"} {
		file, err := parser.ParseFile(token.NewFileSet(), filepath.Join(strings.TrimSpace(string(dir)), name), nil, parser.ParseComments)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 || !strings.Contains(spec.Names[0].Name, "Model") {
				continue
			}
			if literal, ok := spec.Values[0].(*ast.BasicLit); ok {
				model, _ := strconv.Unquote(literal.Value)
				_, notice, _ := strings.Cut(spec.Doc.Text(), "Deprecated:")
				models[model] += strings.Join(strings.Fields(notice), " ")
			}
		}
	}
	if models["gpt-5-mini"] == "" {
		t.Fatal("the SDK does not mark gpt-5-mini, which is shut down; see how it marks such models, and read that here")
	}
	return models
}

func TestOpenAIsSDKCallsNoDefaultDeprecated(t *testing.T) {
	models := sdkModels(t)
	for _, model := range []string{defaults.OpenAI, strings.TrimPrefix(defaults.OpenRouter, "openai/"), defaults.Azure, defaults.Image} {
		if notice, known := models[model]; !known || notice != "" {
			t.Errorf("the default %s is unknown to the SDK, or deprecated; choose another. %s", model, notice)
		}
	}
}

func TestNothingThatUsersCopyNamesADeprecatedModel(t *testing.T) {
	models := sdkModels(t)
	word := regexp.MustCompile(`\b(gpt|chatgpt|o\d)\b([.-]\w+)*`)
	check := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains([]string{".md", ".go", ".yaml", ".json", ".liquid"}, filepath.Ext(path)) ||
			strings.HasSuffix(path, "_test.go") && !strings.HasSuffix(path, "example_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		for _, model := range word.FindAllString(string(text), -1) {
			if notice := models[model]; notice != "" {
				t.Errorf("%s names %s: %s", path, model, notice)
			}
		}
		return err
	}
	for _, pattern := range []string{"README.md", "doc.go", "example_test.go", "*/example_test.go", "model/*/example_test.go", "docs", "examples", "schemas", "cmd"} {
		paths, _ := filepath.Glob(filepath.Join(root, pattern))
		if len(paths) == 0 {
			t.Errorf("nothing is at %s", pattern)
		}
		for _, path := range paths {
			if err := filepath.WalkDir(path, check); err != nil {
				t.Error(err)
			}
		}
	}
}

func TestTheManualAndTheStarterNameTheDefaults(t *testing.T) {
	for path, names := range map[string][]string{
		"docs/models.md":         {defaults.OpenAI, defaults.Anthropic, defaults.Gemini, defaults.OpenRouter, defaults.DeepSeek, defaults.Groq, defaults.Azure},
		"docs/tools/built-in.md": {defaults.Image},
		"cmd/troupe/internal/scaffold/starter/troupe.yaml": {defaults.Example},
	} {
		text, err := os.ReadFile(filepath.Join(root, path))
		for _, name := range names {
			if err != nil || !strings.Contains(string(text), name) {
				t.Errorf("%s does not name %s (%v)", path, name, err)
			}
		}
	}
}
