package conf

import (
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/troupe/troupe/internal/suggest"
)

var (
	restrictingKeys = strings.Fields(`approval bind sandbox disabled access when include exclude includeTools excludeTools
		disabledTools enabledTools allowedTools disallowedTools blockedTools allowHosts userState visibilityExpression`)
	restrictingWords = regexp.MustCompile(`approv|confirm|sandbox|^bind|^disable|^access(level|control)`)
	// othersKeys belong to other programs, and only happen to look like troupe's.
	othersKeys = strings.Fields("kind maxturns topk instructions roles agent disablemodelinvocation autoapprove success then models modes tags")
)

// Restricts reports whether a key looks meant to restrict something, in whichever file.
func Restricts(key string) bool {
	key = foldKey(key)
	return !slices.Contains(othersKeys, key) && (restrictingWords.MatchString(key) || suggest.Mistypes(key, restrictingKeys...))
}

// UnknownInShared is [Section.Unknown] for a file that other programs read too. Their
// keys are warnings. A near miss of a known key is an error, and so is a restriction,
// since nothing would enforce it.
func (s *Section) UnknownInShared() {
	s.Unknown(func(v *Value, format string, args ...any) {
		if !v.RefuseUnknown(s.known, format, args...) {
			v.Warnf(format, args...)
		}
	})
}

// RefuseUnknown reports an unknown key as an error if it seems to be a restriction or a
// near miss of a known key, and says whether it did.
func (v *Value) RefuseUnknown(known []string, format string, args ...any) bool {
	switch key := foldKey(v.key); {
	case v.HoldsControl(), Restricts(key) && (strings.Contains(key, "approv") || strings.Contains(key, "confirm")):
		v.Errorf("unknown key %.60q; approval and bind go under the utility's name in troupe.yaml", v.key)
	case Restricts(key), !slices.Contains(othersKeys, key) && suggest.Mistypes(key, known...):
		v.Errorf(format, args...)
	default:
		return false
	}
	return true
}

// HoldsControl reports whether the value or a part of it has the key bind, or one like approval.
func (v *Value) HoldsControl() bool {
	for part := range v.All() {
		if SameKey(part.key, "bind") || suggest.Mistypes(part.key, "approval") {
			return true
		}
	}
	return false
}

// A Restriction is a key that [Restricts], as far as a text that may not parse shows it.
type Restriction struct {
	Key            string
	Line, LastLine int
	// gist is the key, the words of its value, and the names that came last before it.
	gist string
}

const (
	maxRestrictions = 2000
	maxValueBytes   = 16 << 10
)

// word matches what may be the key of a pair in YAML or JSON, and its colon.
var word = regexp.MustCompile(`([\pL_][\pL\d_-]*)["'”]?[ \t]*(:?)[ \t]*`)

// Restrictions scans YAML or JSON, and needs neither to be valid. The keys of more count too.
func Restrictions(text string, more ...string) []Restriction {
	var found []Restriction
	var context [2]string
	text = withoutComments(text)
	line, counted := 1, 0
	for _, match := range word.FindAllStringSubmatchIndex(text, -1) {
		start, key, rest, hasColon := match[0], text[match[2]:match[3]], text[match[1]:], match[5] > match[4]
		switch {
		case len(found) == maxRestrictions:
			return found
		case !hasColon && !lostItsColon(text[:start], key):
		case Restricts(key), hasKey(more, key):
			value := valueAt(text, start, match[1])
			line, counted = line+strings.Count(text[counted:start], "\n"), start
			found = append(found, Restriction{key, line, line + strings.Count(value, "\n"), gistOf(context[0], context[1], key, value)})
		case !hasColon:
		case strings.EqualFold(key, "name"):
			context = [2]string{context[1], scalarAt(rest)}
		case rest == "" || strings.ContainsAny(rest[:1], "{#\n"):
			context = [2]string{context[1], key}
		}
	}
	return found
}

// lostItsColon reports whether a word stands where a key would, and is no start of a sentence.
func lostItsColon(before, word string) bool {
	trimmed := strings.TrimRight(before, " \t\"")
	last := trimmed[max(len(trimmed)-1, 0):]
	return word[0] >= 'a' && (last == "" || last == "\n" || last == "{" || last == "," && strings.HasSuffix(before, `"`))
}

func withoutComments(text string) string {
	lines := strings.Split(text, "\n")
	for i, line := range lines {
		if line = strings.TrimSpace(line); strings.HasPrefix(line, "#") || strings.HasPrefix(line, "//") {
			lines[i] = ""
		}
	}
	return strings.Join(lines, "\n")
}

func scalarAt(text string) string {
	text = text[:min(len(text), maxValueBytes)]
	if end := strings.IndexAny(text, ",}\n"); end >= 0 {
		return text[:end]
	}
	return text
}

// valueAt returns the value that starts at from, of the key that starts at key.
func valueAt(text string, key, from int) string {
	rest := text[from:min(from+maxValueBytes, len(text))]
	lineStart := strings.LastIndexByte(text[:key], '\n') + 1
	if rest != "" && (rest[0] == '[' || rest[0] == '{') {
		open := 0
		for i := range len(rest) {
			if open += strings.Count("[{", rest[i:i+1]) - strings.Count("]}", rest[i:i+1]); open == 0 {
				return rest[:i]
			}
		}
	} else if strings.ContainsAny(text[max(lineStart, key-maxDepth):key], `{,"'`) {
		return scalarAt(rest)
	}
	end := 0
	for line := range strings.Lines(rest) {
		inner := strings.TrimLeft(line, " \t")
		indent := len(line) - len(inner)
		if end > 0 && strings.TrimSpace(line) != "" && indent <= key-lineStart && !strings.HasPrefix(inner, "- ") {
			break
		}
		end += len(line)
	}
	return strings.TrimSpace(rest[:end])
}

func gistOf(texts ...string) string {
	return strings.Join(strings.FieldsFunc(strings.ToLower(strings.Join(texts, " ")), func(r rune) bool {
		return unicode.IsSpace(r) || strings.ContainsRune(`{}[],:"'-`, r)
	}), " ")
}

// Added returns the restrictions of now that before lacks, or has with another value.
func Added(before, now []Restriction) []Restriction {
	counts := map[string]int{}
	for _, r := range before {
		counts[r.gist]++
	}
	return slices.DeleteFunc(slices.Clone(now), func(r Restriction) bool {
		counts[r.gist]--
		return counts[r.gist] >= 0
	})
}
