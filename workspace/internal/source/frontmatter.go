package source

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
)

// A Passage is a part of a file, with the line that it starts on.
type Passage struct {
	Text string
	Line int
}

// SplitFrontMatter cuts a Markdown file into its YAML, if it has any, and its body.
func SplitFrontMatter(f *File, text string) (front, body Passage) {
	lines := strings.SplitAfter(text, "\n")
	start := slices.IndexFunc(lines, func(line string) bool { return strings.TrimSpace(line) != "" })
	if start < 0 {
		return Passage{}, Passage{text, 1}
	}
	if !isFence(strings.TrimSpace(lines[start])) {
		if looksLikeFrontMatter(lines[start]) {
			f.Errorf(start+1, `front matter is YAML between two lines of "---"; start the file with one`)
		} else {
			reportMisplaced(f, lines)
		}
		return Passage{}, Passage{text, 1}
	}
	// An indented "---" may be a line of a text in the YAML.
	indent, _, _ := strings.Cut(lines[start], "-")
	rest := lines[start+1:]
	end := slices.IndexFunc(rest, func(line string) bool {
		line = strings.TrimPrefix(line, indent)
		return isFence(line) || strings.TrimSpace(line) == "..." && line[0] == '.'
	})
	if end < 0 {
		f.Errorf(start+1, `the front matter is not closed; add a line of "---" before the instruction`)
		return Passage{}, Passage{}
	}
	if end > 0 {
		reportSecond(f, lines, start+end+2)
	}
	return Passage{strings.Join(rest[:end], ""), start + 2}, Passage{strings.Join(rest[end+1:], ""), start + end + 3}
}

func isFence(line string) bool {
	line, _, _ = strings.Cut(line, " #")
	return strings.HasPrefix(line, "---") && strings.TrimSpace(strings.TrimLeft(line, "-")) == ""
}

// looksLikeFrontMatter spots settings that would otherwise go to the model as
// its instruction: TOML's fence, a fence that an editor made a dash of, or none.
func looksLikeFrontMatter(firstLine string) bool {
	firstLine = strings.TrimSpace(firstLine)
	key, _, isPair := strings.Cut(strings.TrimLeft(firstLine, "- "), ": ")
	isSetting := isPair && !strings.HasPrefix(firstLine, "- ") && slices.Contains([]string{"description", "model", "utilities", "type", "access", "disabled", "approval", "bind", "tools"}, key)
	return isSetting || firstLine == "+++" || strings.Trim(firstLine, "-–—") == ""
}

// AgentKeys are troupe's keys of an agent whose values are never free text.
var AgentKeys = strings.Fields(`access model toolFormat utilities disabled mergeUtility inherit channels requires consults type
	maxSteps temperature topP maxTokens stop reasoning contextWindow extra liquid
	agents mode alwaysRoute members order maxRounds until transitions introductions artifact rules budget steps`)

// OthersLimits are the keys with which other runtimes restrict an agent.
var OthersLimits = strings.Fields(`tools allowedTools includeTools enabledTools disallowedTools excludeTools excludedTools disabledTools blockedTools deniedTools
	permission permissions permissionMode readonly hooks disable enabled hidden userInvocable userInvokable disableModelInvocation infer
	maxTurns steps maxIterations`)

var limitWords = regexp.MustCompile(`(?i)tool|permi[st]|allow|den(y|ied)|forbid|block(ed|list)|(black|white)list|banned|restrict|exclu|prohibit|` +
	`read[ _-]?only|polic(y|ies)|guardrail|constraint|limitation|privilege|^groups$`)

// SuggestsLimit reports whether the name of a key that troupe does not know suggests a restriction.
func SuggestsLimit(key string) bool {
	return limitWords.MatchString(key) && !conf.SameKey(key, "toolFormat")
}

// ParseFrontMatter reads an agent's settings. Texts in them need not be valid YAML.
func ParseFrontMatter(text string, source conf.Source) *conf.Value {
	return conf.ParseLoose(text, source, AgentKeys, OthersLimits)
}

// RestrictionsOf scans the settings of a file's text, which may be broken.
func RestrictionsOf(path, text string) []conf.Restriction {
	if !isMarkdown(path) {
		return conf.Restrictions(text)
	}
	const mostKeys = 200
	settings, keys := SettingsIn(path, text), append([]string{"mode"}, OthersLimits...)
	for line := range strings.Lines(settings) {
		if match := setting.FindStringSubmatch(line); match != nil && SuggestsLimit(match[1]) && len(keys) < mostKeys {
			keys = append(keys, match[1])
		}
	}
	return conf.Restrictions(settings, keys...)
}

func isMarkdown(path string) bool { return strings.EqualFold(filepath.Ext(path), ".md") }
