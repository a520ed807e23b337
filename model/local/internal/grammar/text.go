package grammar

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const blanks = " \t\r\n"

// without matches any text that holds none of the markers and, blanks aside,
// starts with none of the openings.
func (b *builder) without(markers, openings []string) string {
	key := "without\x00" + strings.Join(markers, "\x00") + "\x01" + strings.Join(openings, "\x00")
	if name, known := b.names[key]; known {
		return name
	}
	a := automaton{builder: b, rules: map[string]string{}, follow: map[string]string{}, barred: map[string]bool{}}
	for _, marker := range markers {
		a.bar(marker)
	}
	start := ""
	for _, opening := range openings {
		start = textStart
		a.bar(textStart + opening)
	}
	name := a.rule(start)
	b.names[key] = name
	return name
}

// textStart stands before the text, so that an opening is a marker like any other.
const textStart = "\x00"

// An automaton has a rule for each state, which is the longest end of the text
// so far that could become a marker.
type automaton struct {
	*builder
	rules  map[string]string // by state
	follow map[string]string // the characters that take each state further
	barred map[string]bool
}

func (a automaton) bar(marker string) {
	a.barred[marker] = true
	for i, r := range marker {
		if r != 0 && !strings.ContainsRune(a.follow[marker[:i]], r) {
			a.follow[marker[:i]] += string(r)
		}
	}
}

func (a automaton) rule(state string) string {
	name, known := a.rules[state]
	if known {
		return name
	}
	name = a.reserve()
	a.rules[state] = name
	var special []rune
	for _, end := range endings(state) {
		special = append(special, []rune(a.follow[end])...)
	}
	alternatives := []string{nothing}
	if state == textStart {
		alternatives = append(alternatives, seq(oneOf(blanks), name))
	}
	slices.Sort(special)
	special = slices.Compact(special)
	for _, r := range special {
		ends := endings(state + string(r))
		if !slices.ContainsFunc(ends, func(end string) bool { return a.barred[end] }) {
			next := slices.IndexFunc(ends, func(end string) bool { return end == "" || a.follow[end] != "" })
			alternatives = append(alternatives, seq(literal(string(r)), a.rule(ends[next])))
		}
	}
	if state == textStart {
		special = append(special, []rune(blanks)...)
	}
	a.define(name, append(alternatives, seq(noneOf("\x00"+string(special)), a.rule("")))...)
	return name
}

// endings returns every end of text, from the whole to the empty one.
func endings(text string) []string {
	ends := []string{text}
	for text != "" {
		_, size := utf8.DecodeRuneInString(text)
		text = text[size:]
		ends = append(ends, text)
	}
	return ends
}

// nameRest holds the characters, in lower case, that every notation can write in a bare name.
const nameRest = "0123456789_abcdefghijklmnopqrstuvwxyz"

// nameExcept matches the rest of a name that begins with prefix and is none of
// taken, which are in lower case. The check would read another case as the same name.
func (b *builder) nameExcept(prefix string, taken []string) string {
	var alternatives []string
	allowed := strings.TrimLeft(nameRest, "0123456789")
	if prefix != "" {
		if allowed = nameRest; !slices.Contains(taken, prefix) {
			alternatives = append(alternatives, nothing)
		}
	}
	var free string
	for letter := range strings.SplitSeq(allowed, "") {
		rest := slices.DeleteFunc(slices.Clone(taken), func(name string) bool { return !strings.HasPrefix(name, prefix+letter) })
		if cases := letter + strings.ToUpper(letter); len(rest) == 0 || len(prefix) == maxName {
			free += cases
		} else {
			alternatives = append(alternatives, seq(oneOf(cases), b.nameExcept(prefix+letter, rest)))
		}
	}
	if free != "" {
		alternatives = append(alternatives, seq(oneOf(free), "[A-Za-z0-9_]*"))
	}
	return b.rule(alternatives...)
}
