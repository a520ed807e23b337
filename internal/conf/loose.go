package conf

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// ParseLoose is [Parse] for front matter, which people write as if it were prose, as in
// "description: Use when: ...". Where the whole is no YAML, each entry that is none is
// read as a text. That never happens to a strict key. No such text takes in a line that
// seems meant as a strict key, a guarded one or, if there are such keys, a restriction.
func ParseLoose(text string, source Source, strict, guarded []string) *Value {
	text, guarded = gluedText.ReplaceAllString(plainSpaces(text), "$1: $2"), slices.Concat(strict, guarded)
	if strings.Count(text, "\n") > maxLooseLines || isTidy(text) {
		return Parse(text, source)
	}
	var mended strings.Builder
	for _, e := range entriesOf(text, guarded) {
		whole := strings.Join(e.lines, "")
		if e.key == "" || hasKey(strict, e.key) || strings.ContainsAny(e.key, " <") || isTidy(whole) || e.hidesSetting(guarded) {
			mended.WriteString(whole)
			continue
		}
		mended.WriteString(e.key + ": " + strconv.Quote(e.text()) + strings.Repeat("\n", len(e.lines)))
	}
	return Parse(mended.String(), source)
}

const maxLooseLines = 2000

func hasKey(keys []string, key string) bool {
	return slices.ContainsFunc(keys, func(other string) bool { return SameKey(other, key) })
}

// isTidy reports whether a text is YAML, and none of its keys or its description is prose
// that only happens to be.
func isTidy(text string) bool {
	tidy := true
	root := Parse(text, Source{Report: func(Fault) { tidy = false }})
	if description := root.Find("description"); description.IsList() || description.IsMapping() {
		return false
	}
	return tidy && (!root.IsMapping() || !slices.ContainsFunc(root.items, func(v *Value) bool {
		return strings.ContainsAny(v.key, " <") || hasKey(dialogueWords, v.key)
	}))
}

// dialogueWords start the lines of the examples in a description.
var dialogueWords = strings.Fields("context user assistant example commentary note")

// An entry is a key at the margin with the lines of its value.
type entry struct {
	key, first string
	lines      []string
}

var (
	gluedText   = regexp.MustCompile(`(?mi)^(name|description):(\S)`)
	keyAtMargin = regexp.MustCompile(`^("(?:[^"\\]|\\.)*"|'[^']*'|[\pL_$][\pL\d_.-]*(?: [\pL\d]+){0,2})[ \t]*:(?:\s+|$)`)
	// settingLike also matches a key that has lost its colon, or the space after it.
	settingLike = regexp.MustCompile(`^\s*["']?([\pL_][\pL\d_-]*)["']?(?:\s*[:=：]|\s+[\[{]|\s+\S+\s*$|\s*$)`)
)

func entriesOf(text string, guarded []string) []*entry {
	last, inExample, toLastClose := &entry{}, false, strings.LastIndex(text, "</example>")
	entries := []*entry{last}
	for line := range strings.Lines(text) {
		match := keyAtMargin.FindStringSubmatch(line)
		if match != nil && !last.goesOnWith(match[1], inExample, guarded) {
			last, inExample = &entry{key: strings.Trim(match[1], `"'`), first: line[len(match[0]):]}, false
			entries = append(entries, last)
		}
		last.lines = append(last.lines, line)
		toLastClose -= len(line)
		if opens, closes := strings.LastIndex(line, "<example>"), strings.LastIndex(line, "</example>"); opens != closes {
			inExample = opens > closes && toLastClose >= 0
		}
	}
	return entries
}

// goesOnWith reports whether a line that starts like a key is more of the entry's prose.
func (e *entry) goesOnWith(written string, inExample bool, guarded []string) bool {
	key := strings.Trim(written, `"'`)
	switch {
	case hasKey(guarded, key), len(guarded) > 0 && Restricts(key) && !inExample:
		return false
	case key == written && strings.Contains(key, " "):
		return true
	}
	return SameKey(e.key, "description") && (inExample || hasKey(dialogueWords, key) || key == "Examples")
}

func (e *entry) hidesSetting(guarded []string) bool {
	// Under a key with no text of its own, indented lines are that key's parts.
	hasParts := strings.TrimSpace(e.first) == "" && !SameKey(e.key, "description")
	return len(guarded) > 0 && slices.ContainsFunc(e.lines[1:], func(line string) bool {
		match := settingLike.FindStringSubmatch(line)
		if match != nil && hasParts && line[0] == ' ' {
			return hasKey([]string{"access", "approval", "bind", "disabled"}, match[1])
		}
		return match != nil && (hasKey(guarded, match[1]) || Restricts(match[1]) && match[1] == strings.ToLower(match[1][:1])+match[1][1:])
	})
}

func (e *entry) text() string {
	lines := []string{strings.TrimSpace(e.first)}
	if strings.Trim(lines[0], "|>+-") == "" {
		lines = nil
	}
	for _, line := range e.lines[1:] {
		if !strings.HasPrefix(line, "#") {
			lines = append(lines, strings.TrimSpace(line))
		}
	}
	text := strings.TrimSpace(strings.Join(lines, "\n"))
	if len(text) > 1 && strings.ContainsAny(text[:1], `"'`) && text[len(text)-1] == text[0] {
		return text[1 : len(text)-1]
	}
	return text
}
