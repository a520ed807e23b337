package manual_test

import (
	"io/fs"
	"os"
	"regexp"
	"strings"
	"testing"
)

// declaredTests returns the repository's test functions, as package.TestName.
func declaredTests(t *testing.T, files fs.FS) map[string]bool {
	clause, function := regexp.MustCompile(`(?m)^package (\w+)`), regexp.MustCompile(`(?m)^func (Test\w+)\(`)
	declared := map[string]bool{}
	err := fs.WalkDir(files, ".", func(path string, _ fs.DirEntry, err error) error {
		if err != nil || !strings.HasSuffix(path, "_test.go") {
			return err
		}
		source, err := fs.ReadFile(files, path)
		if pkg := clause.FindSubmatch(source); pkg != nil {
			for _, test := range function.FindAllSubmatch(source, -1) {
				declared[strings.TrimSuffix(string(pkg[1]), "_test")+"."+string(test[1])] = true
			}
		}
		return err
	})
	if err != nil {
		t.Fatal(err)
	}
	return declared
}

func TestEveryFaultNamesATestThatExists(t *testing.T) {
	files := os.DirFS("../..")
	page, err := fs.ReadFile(files, "docs/faults.md")
	if err != nil {
		t.Fatal(err)
	}
	declared, named := declaredTests(t, files), regexp.MustCompile(`\w+\.Test\w+`)
	rows := 0
	for row := range strings.Lines(string(page)) {
		if !strings.HasPrefix(row, "| ") || strings.HasPrefix(row, "| Fault |") {
			continue
		}
		rows++
		tests := named.FindAllString(row, -1)
		if tests == nil {
			t.Errorf("docs/faults.md: this row names no test: %s", row)
		}
		for _, test := range tests {
			if !declared[test] {
				t.Errorf("docs/faults.md names %s, which does not exist", test)
			}
		}
	}
	if rows == 0 {
		t.Error("docs/faults.md has no table of faults")
	}
}
