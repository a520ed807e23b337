package skill

import (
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
	var front strings.Builder
	for i := start + 1; ; i++ {
		if i == len(lines) {
			return fault.At(path, start+1, `the front matter is not closed; add a line of "---" before the instructions`)
		}
		line := strings.TrimPrefix(lines[i], indent)
		if isFence(line) || strings.TrimRight(line, " \t\n") == "..." {
			s.body = strings.TrimRight(strings.TrimLeft(strings.Join(lines[i+1:], ""), "\n"), " \t\n")
			break
		}
		front.WriteString(line)
	}
	var err error
	keys := conf.ParseLoose(front.String(), conf.Source{FirstLine: start + 2, Report: func(found conf.Fault) {
		if !found.Warning && err == nil {
			err = fault.At(path, found.Line, "%s", found.Message)
		}
	}}, nil, nil).Section()
	description, line := keys.Get("description").Word(), keys.Get("description").Line()
	if s.alias = keys.Get("name").Word(); err != nil {
		return err
	}
	if s.description = strings.Join(strings.Fields(description), " "); s.description == "" {
		return fault.At(path, max(line, start+1), `add "description: ..." to the front matter, saying what the skill does and when to use it`)
	}
	if letters := []rune(s.description); len(letters) > maxDescription {
		s.description = string(letters[:maxDescription])
		warn(fault.At(path, line, "the description is cut at %d characters; move the rest to the instructions", maxDescription))
	}
	if s.alias != "" && !strings.EqualFold(s.alias, s.name) {
		warn(fault.At(path, keys.Get("name").Line(), "a skill has its folder's name, %q; make the two the same", s.name))
	}
	if manual := keys.Get("disable-model-invocation"); manual.IsSet() && !conf.IsFalse(manual) {
		warn(fault.At(path, manual.Line(), "disable-model-invocation is ignored; list the skill under an agent's disabled, and enable it when it is wanted"))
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
