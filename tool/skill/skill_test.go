package skill

import (
	"encoding/binary"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"go.uber.org/goleak"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/protect"
	"github.com/troupe/troupe/model/modeltest"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

// folder writes pairs of a path and its text.
func folder(t *testing.T, name string, files ...string) string {
	t.Helper()
	dir := filepath.Join(t.TempDir(), name)
	for i := 0; i < len(files); i += 2 {
		path := filepath.Join(dir, files[i])
		_ = os.MkdirAll(filepath.Dir(path), 0o700)
		if err := os.WriteFile(path, []byte(files[i+1]), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return dir
}

func manifest(name string) string {
	return fmt.Sprintf("---\nname: %s\ndescription: About %[1]s.\n---\nSteps of %[1]s.\n", name)
}

func mustLoad(t *testing.T, dir string) *troupe.Utility {
	t.Helper()
	utility, err := Load(dir, Config{Warn: func(err error) { t.Error(err) }})
	if err != nil {
		t.Fatal(err)
	}
	return utility
}

// ask has an agent call the tool, and returns the result and the model's first request.
func ask(t *testing.T, utilities []*troupe.Utility, arguments string, inputs ...troupe.Input) (result troupe.Event, first *troupe.Request) {
	t.Helper()
	model := modeltest.New(modeltest.Call(toolName, arguments), modeltest.Say("Done."))
	for event, err := range troupe.NewRunner(&troupe.Assistant{Model: model, Utilities: utilities}).Send(t.Context(), "c", append(inputs, troupe.User("Go."))...) {
		if err != nil || event.Type == troupe.EventNotice {
			t.Fatal(err, event.Text)
		}
		if event.Type == troupe.EventToolResult {
			result = event
		}
	}
	return result, model.Requests()[0]
}

func TestSkillsShareOneToolAndOnlyThoseThatAreOnLoad(t *testing.T) {
	var skills []*troupe.Utility
	for _, name := range []string{"alpha", "beta", "gamma"} {
		skills = append(skills, mustLoad(t, folder(t, name, "SKILL.md", manifest(name))))
	}
	result, request := ask(t, skills, `{"name":"Gamma"}`, troupe.Disable("beta"))
	if system := request.System(); len(request.Tools) != 1 || !strings.Contains(system, "About alpha.") || strings.Contains(system, "Steps") || strings.Contains(system, "beta") {
		t.Errorf("got %d tools and %q", len(request.Tools), system)
	}
	if result.Text != "Steps of gamma." {
		t.Errorf("got %q", result.Text)
	}
	for _, arguments := range []string{`{"name":"beta"}`, `{"name":"beta","file":"SKILL.md"}`} {
		if result, _ := ask(t, skills, arguments, troupe.Disable("beta")); !result.Error || !strings.HasSuffix(result.Text, "the skills are: alpha, gamma") {
			t.Errorf("got %q", result.Text)
		}
	}
}

func TestFilesInsideAndOutsideTheFolder(t *testing.T) {
	dir := folder(t, "a", "SKILL.md", manifest("a"), "docs/more.md", "\ufeffMore.\r\n", "logo", "\x89PNG\r\n\x1a\n", "data.bin", "\x01\x02\x00\xff",
		".env", "secret", "../secret.txt", "secret", "../b/SKILL.md", "secret")
	for link, target := range map[string]string{"out": "../secret.txt", "up": "..", "absolute": filepath.Join(dir, "../secret.txt"), "in": "docs/more.md"} {
		if err := os.Symlink(target, filepath.Join(dir, link)); err != nil {
			t.Skip(err)
		}
	}
	skills := []*troupe.Utility{mustLoad(t, dir)}
	read := func(file string) troupe.Event {
		result, _ := ask(t, skills, fmt.Sprintf(`{"name":"a","file":%q}`, file))
		return result
	}
	if got, want := read("").Text, "Steps of a.\n\nFiles of this skill, which load_skill can read:\ndata.bin\nin\nlogo\ndocs/more.md"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	for _, file := range []string{"docs/more.md", `.\docs\more.md`, "in", "docs/../docs/more.md"} {
		if got := read(file).Text; got != "More.\n" {
			t.Errorf("%s: got %q", file, got)
		}
	}
	if parts := read("logo").Parts; len(parts) != 1 || parts[0].MediaType != "image/png" || parts[0].Name != "logo" {
		t.Errorf("got %+v", parts)
	}
	for file, want := range map[string]string{
		"../secret.txt": "inside", `..\b\SKILL.md`: "inside", "docs/../../secret.txt": "inside", filepath.Join(dir, "../secret.txt"): "inside",
		"out": "inside", "up/secret.txt": "inside", "up/none": "inside", "absolute": "inside",
		".env": "hidden", "docs": "not a file", "none": "no such file", "data.bin": "is not text",
	} {
		if result := read(file); !result.Error || !strings.Contains(result.Text, want) {
			t.Errorf("%s: got %q, want %s", file, result.Text, want)
		}
	}

	_ = os.Remove(filepath.Join(dir, "SKILL.md"))
	_ = os.Symlink("../b/SKILL.md", filepath.Join(dir, "SKILL.md"))
	if _, err := Load(dir, Config{}); err == nil || !strings.Contains(err.Error(), "inside") {
		t.Errorf("got %v", err)
	}
}

func TestPagesJoinUpToTheText(t *testing.T) {
	notice := regexp.MustCompile(`\n\[\d+ more bytes; call again with offset (\d+)\]$`)
	for _, text := range []string{strings.Repeat("语", pageBytes), strings.Repeat("a line\n", pageBytes/2)} {
		skills := []*troupe.Utility{mustLoad(t, folder(t, "a", "SKILL.md", manifest("a"), "long.txt", text))}
		joined := ""
		for next := []string{"", "0"}; next != nil; {
			result, _ := ask(t, skills, `{"name":"a","file":"long.txt","offset":`+next[1]+`}`)
			if len(result.Text) > pageBytes+100 || !utf8.ValidString(result.Text) {
				t.Fatalf("a page of %d bytes", len(result.Text))
			}
			joined, next = joined+notice.ReplaceAllString(result.Text, ""), notice.FindStringSubmatch(result.Text)
		}
		if result, _ := ask(t, skills, `{"name":"a","offset":-1}`); joined != text || !result.Error {
			t.Errorf("got %d of %d bytes, and %q", len(joined), len(text), result.Text)
		}
	}
}

func TestEveryWayOfSavingTheFile(t *testing.T) {
	const body = "# Steps\n\n---\n{{ not liquid }} é"
	with := func(front string) string { return "---\n" + front + "\n---\n" + body + "\n" }
	clean := with("name: a\ndescription: \"Does it. Use when: asked\"")
	var wide []byte
	for _, unit := range utf16.Encode([]rune("\ufeff" + clean)) {
		wide = binary.LittleEndian.AppendUint16(wide, unit)
	}
	for i, text := range []string{
		clean, "\ufeff" + clean, string(wide), strings.ReplaceAll(clean, "\n", "\r\n"), "\n\n" + clean, strings.Replace(clean, "---\n", "--- \n", 2),
		with("Name: A\nDESCRIPTION: 'Does it. Use when: asked' # note"),
		with("description: Does it. Use when: asked\nname: a"),
		with("description: Does it.\nUse when: asked\nname: a"),
		with("name:a\ndescription:Does it. Use when: asked"),
		with("description: >-\n  Does it.\n  Use when: asked\nmetadata:\n  description: other\nallowed-tools: Bash(git:*) Read"),
		with("argument-hint: [file] [format]\ndescription: |\n  Does it.\n  Use when: asked\n# note\nlicense: MIT"),
		with("description:\n  Does it.\n  Use when: asked"),
		with(`{name: a, description: "Does it. Use when: asked"}`),
	} {
		utility := mustLoad(t, folder(t, "a", []string{"SKILL.md", "skill.md", "Skill.MD", "SKILL.md.txt"}[i%4], text))
		result, _ := ask(t, []*troupe.Utility{utility}, `{"name":"a"}`)
		if utility.Name != "a" || utility.Description != "Does it. Use when: asked" || result.Text != body {
			t.Errorf("%q: got %q and %q", text, utility.Description, result.Text)
		}
	}
}

func TestFaultsNameTheLineAndTheRemedy(t *testing.T) {
	for text, want := range map[string]string{
		"":                                                "SKILL.md:1: start the file",
		"\n# Title":                                       "SKILL.md:2: start the file",
		"---\ndescription: d\nSteps":                      "SKILL.md:1: the front matter is not closed",
		"---\nname: a\n---\nSteps":                        `SKILL.md:1: add "description`,
		"---\nname: a\ndescription:\n---":                 `SKILL.md:3: add "description`,
		"---\ndescription: caf\x00\n---":                  "SKILL.md:2: the file has NUL bytes",
		"---\ndescription: caf\xe9\n---\nSteps":           "SKILL.md:2: the file is not UTF-8",
		strings.Repeat("x", 1<<20+1):                      "limit of 1 MiB",
		"---\ndescription: d\n---\n":                      "no instructions",
		manifest("other"):                                 `SKILL.md:2: a skill has its folder's name, "a"`,
		"---\ndescription: d\ndescription: e\n---\nSteps": "SKILL.md:3: description is already set on line 2",
		"---\ndescription: " + strings.Repeat("é", 3000) + "\n---\nSteps": "SKILL.md:2: the description is cut",
	} {
		var warning error
		_, err := Load(folder(t, "a", "SKILL.md", text), Config{Warn: func(err error) { warning = err }})
		if got := fmt.Sprint(err, warning); !strings.Contains(got, want) {
			t.Errorf("%.50q: got %s, want %s", text, got, want)
		}
	}
	if _, err := Load(folder(t, "a", "README.md", ""), Config{}); err == nil || !strings.Contains(err.Error(), "SKILL.md: the file is missing") {
		t.Errorf("got %v", err)
	}
}

func FuzzParse(f *testing.F) {
	f.Add(manifest("a"))
	f.Add("---\ndescription: a: b\n c\nx: [a] [b]\n...\n")
	f.Fuzz(func(t *testing.T, text string) {
		s := &skill{name: "a"}
		if err := s.parse("SKILL.md", text, nil); err == nil && (s.description == "" || strings.Contains(s.description, "\n")) {
			t.Errorf("the description is %q", s.description)
		}
	})
}

func TestASkillCannotShowTheStore(t *testing.T) {
	dir := folder(t, "notes", "SKILL.md", manifest("notes"), "shop.db-wal", "orders")
	protect.Store(filepath.Join(dir, "shop.db"))
	if got, _ := ask(t, []*troupe.Utility{mustLoad(t, dir)}, `{"name": "notes", "file": "shop.db-wal"}`); !got.Error || !strings.Contains(got.Text, "troupe's store") {
		t.Errorf("got %q", got.Text)
	}
}
