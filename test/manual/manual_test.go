// Package manual_test holds the documentation to the code.
package manual_test

import (
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"unicode"
)

const repository = "../.."

// textsOf returns the repository's files that match, by path, leaving out test data.
func textsOf(t *testing.T, matches func(path string) bool) map[string]string {
	texts := map[string]string{}
	err := fs.WalkDir(os.DirFS(repository), ".", func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && (entry.Name() == "testdata" || entry.Name() == ".git") {
			return fs.SkipDir
		}
		if err == nil && matches(path) {
			var text []byte
			text, err = os.ReadFile(filepath.Join(repository, path))
			texts[path] = strings.ReplaceAll(string(text), "\r\n", "\n")
		}
		return err
	})
	if err != nil || len(texts) == 0 {
		t.Fatalf("found %d files: %v", len(texts), err)
	}
	return texts
}

func pages(t *testing.T) map[string]string {
	return textsOf(t, func(path string) bool {
		return strings.HasSuffix(path, ".md") && (strings.HasPrefix(path, "docs/") || !strings.Contains(path, "/"))
	})
}

var fenced = regexp.MustCompile("(?ms)^```(\\w*)[^\n]*\n(.*?)^```$")

func squeeze(code string) string { return strings.Join(strings.Fields(code), "") }

// A block of Go is a whole program, or is quoted from code that is compiled, with "..." for gaps.
func TestGoInTheDocsCompiles(t *testing.T) {
	var sources []string
	for _, text := range textsOf(t, func(path string) bool { return strings.HasSuffix(path, ".go") }) {
		sources = append(sources, squeeze(text))
	}
	for page, text := range pages(t) {
		for _, block := range fenced.FindAllStringSubmatch(text, -1) {
			switch code := block[2]; {
			case block[1] != "go":
			case strings.HasPrefix(code, "package main"):
				file := filepath.Join(t.TempDir(), "main.go")
				if err := os.WriteFile(file, []byte(code), 0o600); err != nil {
					t.Fatal(err)
				}
				if output, err := exec.CommandContext(t.Context(), "go", "vet", file).CombinedOutput(); err != nil {
					t.Errorf("%s: %v\n%s", page, err, output)
				}
			case !slices.ContainsFunc(sources, func(source string) bool { return quotes(code, source) }):
				t.Errorf("%s: no Go file has this code:\n%s", page, code)
			}
		}
	}
}

func quotes(code, source string) (found bool) {
	for _, piece := range regexp.MustCompile(`(?m)^\s*\.\.\.\s*$`).Split(code, -1) {
		if _, source, found = strings.Cut(source, squeeze(piece)); !found {
			break
		}
	}
	return found
}

func TestLinksLeadSomewhere(t *testing.T) {
	all := pages(t)
	for page, text := range all {
		prose := regexp.MustCompile("`[^`\n]*`").ReplaceAllString(fenced.ReplaceAllString(text, ""), "")
		for _, link := range regexp.MustCompile(`\]\(([^)#:]*)(?:#([^)]*))?\)`).FindAllStringSubmatch(prose, -1) {
			target := page
			if link[1] != "" {
				target = filepath.ToSlash(filepath.Join(filepath.Dir(page), link[1]))
			}
			if _, err := os.Stat(filepath.Join(repository, target)); err != nil || link[2] != "" && !slices.Contains(anchorsOf(all[target]), link[2]) {
				t.Errorf("%s: the link %s is broken", page, link[0][1:])
			}
		}
	}
}

func anchorsOf(text string) (anchors []string) {
	for _, heading := range regexp.MustCompile(`(?m)^#+ (.*)`).FindAllStringSubmatch(fenced.ReplaceAllString(text, ""), -1) {
		anchors = append(anchors, strings.Map(func(r rune) rune {
			switch {
			case r == ' ':
				return '-'
			case r == '-', r == '_', unicode.IsLetter(r), unicode.IsDigit(r):
				return unicode.ToLower(r)
			}
			return -1
		}, heading[1]))
	}
	return anchors
}
