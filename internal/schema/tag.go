package schema

import (
	"fmt"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/suggest"
)

// A rule is one keyword of a field's tags, with its value as it was written.
type rule struct{ keyword, value string }

var (
	numberBounds = []string{"minimum", "maximum", "exclusiveMinimum", "exclusiveMaximum", "multipleOf"}
	sizeBounds   = []string{"minLength", "maxLength", "minItems", "maxItems", "minProperties", "maxProperties"}
	// limits are the keywords that are unlikely to stand in a sentence.
	limits = slices.Concat(numberBounds, sizeBounds, []string{"enum", "const", "pattern"})
	// flags need no value.
	flags       = []string{"required", "nullable", "uniqueItems", "deprecated", "readOnly", "writeOnly", "generated"}
	tagKeywords = slices.Concat(limits, flags, []string{"description", "title", "format", "type", "default", "example"})
	// foreignKeywords are those of validators, which would be lost as prose.
	foreignKeywords = map[string]string{
		"min": "minimum", "gte": "minimum", "max": "maximum", "lte": "maximum", "gt": "exclusiveMinimum", "lt": "exclusiveMaximum",
		"len": "maxLength", "oneof": "enum", "options": "enum", "choices": "enum", "regex": "pattern", "regexp": "pattern",
	}

	assignment = regexp.MustCompile(`(?s)^\s*([A-Za-z][\w-]*)\s*=(.*)$`)
	// strayLimit finds a limit that lacks its comma, or has a colon for its equals sign.
	strayLimit = regexp.MustCompile(`(?i)\b(` + strings.Join(limits, "|") + `)=|^\s*(` + strings.Join(limits, "|") + `)\s*:\s*[^\s,]+(,|$)`)
)

const proseAdvice = `put a description that looks like keywords in the tag jsonschema_description`

// rulesOf reads a field's jsonschema tag, and the tags that other libraries use for the same.
func rulesOf(tag reflect.StructTag) (rules []rule, err error) {
	for _, name := range slices.Concat([]string{"jsonschema_description", "jsonschema", "jsonschema_extras", "description", "required", "uniqueItems", "enums"}, limits) {
		text, found := tag.Lookup(name)
		switch {
		case !found && isWrittenIn(tag, name):
			return nil, fmt.Errorf(`the tag %s is malformed; write name:"value" with a space between tags, and double each backslash`, name)
		case text == "":
		case name == "jsonschema", name == "jsonschema_extras":
			listed, err := parseTag(text)
			if err != nil {
				return nil, err
			}
			rules = append(rules, listed...)
		case name == "enum", name == "enums":
			for _, value := range splitAtCommas(text) {
				rules = append(rules, rule{"enum", strings.TrimSpace(value)})
			}
		default:
			rules = append(rules, rule{strings.TrimPrefix(name, "jsonschema_"), text})
		}
	}
	return rules, nil
}

// isWrittenIn also finds a tag that package reflect skips as malformed.
func isWrittenIn(tag reflect.StructTag, name string) bool {
	before, after, found := strings.Cut(string(tag), name+":")
	before = strings.TrimRight(before, " \t\n,;")
	return found && strings.HasPrefix(strings.TrimSpace(after), `"`) && (before == "" || strings.HasSuffix(before, `"`))
}

// parseTag reads a description, a list of keywords, or the one and then the other.
func parseTag(text string) (rules []rule, err error) {
	pieces := splitAtCommas(text)
	if !hasKeywords(pieces) {
		rules, pieces = []rule{{"description", text}}, nil
	}
	for i, piece := range pieces {
		word, value, assigns := cutAssignment(piece)
		switch {
		case assigns && slices.Contains(tagKeywords, word):
			rules = append(rules, rule{word, value})
		case slices.Contains(flags, word):
			rules = append(rules, rule{word, "true"})
		case word == "" && i == len(pieces)-1:
		case resemblesKeyword(piece) || assigns && !startsWithSpace(piece):
			return nil, unknownKeyword(word)
		case i == 0:
			rules = append(rules, rule{"description", piece})
		case slices.Contains([]string{"description", "title", "pattern"}, rules[len(rules)-1].keyword):
			rules[len(rules)-1].value += "," + piece
		default:
			return nil, fmt.Errorf("%q in the jsonschema tag is no keyword; give each value its own, as in enum=a,enum=b,description=some text", piece)
		}
	}
	for _, r := range rules {
		if stray := strayLimit.FindString(r.value); stray != "" && r.keyword != "pattern" {
			return nil, fmt.Errorf("%q in the jsonschema tag would not be checked; write keywords as in minimum=1,maximum=5, and %s", stray, proseAdvice)
		}
	}
	return rules, nil
}

// splitAtCommas keeps a comma that follows a backslash.
func splitAtCommas(text string) []string {
	pieces := strings.Split(strings.ReplaceAll(text, `\,`, "\x00"), ",")
	for i, piece := range pieces {
		pieces[i] = strings.ReplaceAll(piece, "\x00", ",")
	}
	return pieces
}

func cutAssignment(piece string) (word, value string, assigns bool) {
	if match := assignment.FindStringSubmatch(piece); match != nil {
		return match[1], strings.TrimSpace(match[2]), true
	}
	return strings.TrimSpace(piece), "", false
}

func startsWithSpace(piece string) bool { return strings.HasPrefix(piece, " ") }

// hasKeywords tells a list from a sentence, whose commas have spaces after them.
func hasKeywords(pieces []string) bool {
	onlySettings := true
	for i, piece := range pieces {
		word, value, assigns := cutAssignment(piece)
		isFlag := !assigns && slices.Contains(flags, word)
		inSentence := startsWithSpace(piece) || i == 0 && len(pieces) > 1 && startsWithSpace(pieces[1])
		if (assigns || !inSentence) && resemblesKeyword(piece) {
			return true
		}
		onlySettings = onlySettings && (isFlag || assigns && !strings.Contains(value, " "))
	}
	return onlySettings
}

func resemblesKeyword(piece string) bool {
	word, _, assigns := cutAssignment(piece)
	if assigns {
		return slices.Contains(tagKeywords, word) || meantKeyword(word) != ""
	}
	// A bare word may well be a description, so it must be all but a flag.
	near := suggest.Closest(word, flags)
	return slices.Contains(flags, word) || near != "" && !strings.Contains(word, " ") && word[0] == near[0] && len(word) >= len(near)-1 && len(word) <= len(near)+1
}

func meantKeyword(word string) string {
	if meant := foreignKeywords[strings.ToLower(word)]; meant != "" {
		return meant
	}
	return suggest.Closest(word, tagKeywords)
}

func unknownKeyword(word string) error {
	if meant := meantKeyword(word); meant != "" {
		return fmt.Errorf("unknown keyword %q in the jsonschema tag (did you mean %q?); %s", word, meant, proseAdvice)
	}
	return fmt.Errorf("unknown keyword %q in the jsonschema tag; choose from %s, or %s", word, strings.Join(tagKeywords, ", "), proseAdvice)
}
