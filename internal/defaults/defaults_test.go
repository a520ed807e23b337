package defaults_test

import (
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/troupe/troupe/internal/defaults"
	"github.com/troupe/troupe/internal/modelfacts"
)

const root = "../.."

func TestNoDefaultHasAShutdownDate(t *testing.T) {
	for _, c := range []struct {
		service modelfacts.Service
		model   string
	}{
		{modelfacts.OpenAI, defaults.OpenAI}, {modelfacts.OpenAI, defaults.Image}, {modelfacts.Anthropic, defaults.Anthropic},
		{modelfacts.Gemini, defaults.Gemini}, {modelfacts.OpenRouter, defaults.OpenRouter}, {modelfacts.DeepSeek, defaults.DeepSeek},
		{modelfacts.Groq, defaults.Groq},
		// Azure gives every model a date from its first day, so only OpenAI's own date says that one is on its way out.
		{modelfacts.OpenAI, defaults.Azure},
	} {
		if facts := modelfacts.Find(c.service, c.model); !facts.Known() || !facts.Info.Shutdown.IsZero() {
			t.Errorf("the default %s is not in the table, or shuts down on %s; choose another", c.model, facts.Info.Shutdown.Format(time.DateOnly))
		}
	}
}

func TestNothingThatUsersCopyNamesADeprecatedModel(t *testing.T) {
	word := regexp.MustCompile(`\b(gpt|chatgpt|claude|gemini|o\d)\b([.-]\w+)*`)
	check := func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || !slices.Contains([]string{".md", ".go", ".yaml", ".json", ".liquid"}, filepath.Ext(path)) ||
			strings.HasSuffix(path, "_test.go") && !strings.HasSuffix(path, "example_test.go") {
			return err
		}
		text, err := os.ReadFile(path)
		for _, model := range word.FindAllString(string(text), -1) {
			if date := modelfacts.Find("", model).Info.Shutdown; !date.IsZero() {
				t.Errorf("%s names %s, which shuts down on %s", path, model, date.Format(time.DateOnly))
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
