package wire

import (
	"strconv"
	"strings"
)

// Version returns ten times the version that follows family in a model's name,
// such as 45 for "claude-opus-4-5-20251101" and 25 for "gemini-2.5-flash", or 0.
func Version(model, family string) int {
	_, name, _ := strings.Cut(strings.ToLower(model), family)
	words := strings.FieldsFunc(name, func(r rune) bool { return strings.ContainsRune("-.@:[", r) })
	for i, word := range words {
		major, err := strconv.Atoi(word)
		if err != nil || len(word) > 2 || word[0] == '0' {
			continue
		}
		if i+1 < len(words) && len(words[i+1]) == 1 { // a longer number is a date
			minor, _ := strconv.Atoi(words[i+1])
			return major*10 + minor
		}
		return major * 10
	}
	return 0
}
