package agents

import (
	"regexp"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/source"
)

var (
	forbidding = regexp.MustCompile(`(?i)den(y|ied)|disallow|forbid|block|black|banned|exclu|disab|restricted|prohibit|without|^no[_-]?tools`)
	granting   = regexp.MustCompile(`(?i)^(allow|can|may|enable|use)|tools$`)
	readOnly   = regexp.MustCompile(`(?i)read[ _-]?only`)
)

// guessToolRules reads a key that troupe does not know. If its name or its shape suggests a restriction, it
// takes away the tools that it seems to name, or else all of them.
func guessToolRules(value *conf.Value) (rules toolRules) {
	key, word := value.Key(), wordOf(value)
	on, isTruth := value.Truth()
	isOff, denies := isTruth && !on, forbidding.MatchString(key)
	aboutTools := strings.Contains(strings.ToLower(key), "tool") || isOneOf(key, "groups")
	take := func(names ...string) toolRules { return toolRules{{names: names, from: value}} }
	switch {
	case isOneOf(key, "mcpServers", "handoffs", "examples"): // Their keys are about others.
		return nil
	case readOnly.MatchString(key) && !isOff, readOnly.FindString(word) == word && word != "":
		return take(anyChange)
	case builtInKind(foldTool(key)) != "" && (isOff || word == "deny" || word == "ask"):
		return take(foldTool(key))
	case word == "deny", isOff && !denies && granting.MatchString(key):
		return take("*")
	case !source.SuggestsLimit(key):
	case isOff, isTruth && !denies && granting.MatchString(key), word != "" && strings.Trim(word, "0123456789.") == "", word == "auto":
		return nil
	case aboutTools && !isTruth && !value.IsMapping() && denies:
		return take(toolNames(value)...)
	case aboutTools && !isTruth && !value.IsMapping():
		return readAllowed(value)
	default:
		return take("*")
	}
	if value.IsMapping() {
		for _, pair := range value.Pairs() {
			rules = append(rules, guessToolRules(pair)...)
		}
	} else if value.IsList() {
		for _, item := range value.List() {
			if item.IsMapping() {
				rules = append(rules, guessToolRules(item)...)
			}
		}
	}
	return rules
}

// isKnownKey reports whether troupe gives a key of the front matter a meaning of its own.
func isKnownKey(key string) bool {
	return isOneOf(key, slices.Concat(source.AgentKeys, limitKeys, []string{"name", "description"})...)
}
