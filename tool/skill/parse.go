package skill

import (
	"errors"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/internal/fault"
)

// parse reads the text of a SKILL.md. Keys that it does not know are other clients'.
func (s *skill) parse(path, text string, warn func(error)) error {
	if warn == nil {
		warn = func(error) {}
	}
	lines := strings.SplitAfter(text, "\n")
	start := max(0, slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" }))
	if !isFence(strings.TrimSpace(lines[start])) {
		return fault.At(path, start+1, `start the file with a line of "---", then "name: ..." and "description: ...", then another "---"`)
	}
	indent, _, _ := strings.Cut(lines[start], "-")
	var front frontMatter
	for i := start + 1; ; i++ {
		if i == len(lines) {
			return fault.At(path, start+1, `the front matter is not closed; add a line of "---" before the instructions`)
		}
		line := strings.TrimPrefix(lines[i], indent)
		if isFence(line) || strings.TrimRight(line, " \t\n") == "..." {
			s.body = strings.TrimRight(strings.TrimLeft(strings.Join(lines[i+1:], ""), "\n"), " \t\n")
			break
		}
		front.lines = append(front.lines, line)
	}
	front.path, front.firstLine = path, start+2

	description, line, err := front.get("description")
	if err != nil {
		return err
	}
	if s.description = strings.Join(strings.Fields(description), " "); s.description == "" {
		return fault.At(path, max(line, start+1), `add "description: ..." to the front matter, saying what the skill does and when to use it`)
	}
	if letters := []rune(s.description); len(letters) > maxDescription {
		s.description = string(letters[:maxDescription])
		warn(fault.At(path, line, "the description is cut at %d characters; move the rest to the instructions", maxDescription))
	}
	if s.alias, line, err = front.get("name"); err != nil {
		return err
	}
	if s.alias != "" && !strings.EqualFold(s.alias, s.name) {
		warn(fault.At(path, line, "a skill has its folder's name, %q; make the two the same", s.name))
	}
	if manual, line, _ := front.get("disable-model-invocation"); strings.EqualFold(manual, "true") {
		warn(fault.At(path, line, "disable-model-invocation is ignored; list the skill under an agent's disabled, and enable it when it is wanted"))
	}
	if s.body == "" {
		warn(fault.At(path, len(lines), "the skill has no instructions; write them after the front matter"))
	}
	return nil
}

func isFence(line string) bool {
	line, _, _ = strings.Cut(line, " #")
	return strings.HasPrefix(line, "---") && strings.TrimSpace(strings.TrimLeft(line, "-")) == ""
}

type frontMatter struct {
	path      string
	firstLine int
	lines     []string
}

// get returns the text of a key and its line. Published skills are often not quite
// YAML ("description: Use when: ..."), so if the whole is not, the key is read alone.
func (f *frontMatter) get(key string) (text string, line int, err error) {
	if text, line, err = f.readYAML(f.lines, f.firstLine, key); err == nil {
		return text, line, nil
	}
	start, end, first := f.find(key)
	if start < 0 {
		return "", 0, nil
	}
	line = f.firstLine + start
	if again, _, _ := (&frontMatter{lines: f.lines[end:]}).find(key); again >= 0 {
		return "", 0, fault.At(f.path, f.firstLine+end+again, "%s is already set on line %d; remove one of them", key, line)
	}
	entry := append([]string{key + ": " + first + "\n"}, f.lines[start+1:end]...)
	if text, _, err = f.readYAML(entry, line, key); err == nil {
		return text, line, nil
	}
	text = strings.TrimSpace(strings.TrimLeft(first, "|>") + " " + strings.Join(entry[1:], ""))
	for _, quote := range []string{`"`, "'"} {
		if len(text) > 1 && strings.HasPrefix(text, quote) && strings.HasSuffix(text, quote) {
			return text[1 : len(text)-1], line, nil
		}
	}
	return text, line, nil
}

func (f *frontMatter) readYAML(lines []string, firstLine int, key string) (text string, line int, err error) {
	root := conf.Parse(strings.Join(lines, ""), conf.Source{FirstLine: firstLine, Report: func(found conf.Fault) {
		if !found.Warning {
			err = fault.At(f.path, found.Line, "%s", found.Message)
		}
	}})
	// What looks like a key of several words is a text that an editor wrapped.
	if slices.ContainsFunc(root.Pairs(), func(v *conf.Value) bool { return strings.Contains(v.Key(), " ") }) {
		return "", 0, errors.New("a text goes on without an indent")
	}
	value := root.Section().Get(key)
	text = value.Word()
	return text, value.Line(), err
}

// find returns the lines of a key's entry, and what follows the colon on the first.
// The entry runs to the next key, so a text that an editor wrapped stays whole.
func (f *frontMatter) find(key string) (start, end int, first string) {
	start = -1
	for i, line := range f.lines {
		name, rest, isPair := strings.Cut(line, ":")
		name = strings.TrimRight(name, " ")
		isKey := isPair && name != "" && !strings.ContainsAny(name, " \t") && !strings.HasPrefix(rest, "//")
		switch {
		case start >= 0 && (isKey || strings.HasPrefix(line, "#")):
			return start, i, first
		case isKey && strings.EqualFold(strings.Trim(name, `"'`), key):
			start, first = i, strings.TrimSpace(rest)
		}
	}
	return start, len(f.lines), first
}
