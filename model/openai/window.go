package openai

import (
	"strings"

	"github.com/troupe/troupe/model/internal/wire"
)

// ContextWindow returns how many tokens a well-known model of OpenAI's can read,
// or 0 for any other. From GPT-5 on it is 272,000: some read more, at a higher price.
func (m *Model) ContextWindow() int {
	name := strings.TrimPrefix(strings.TrimPrefix(strings.ToLower(m.name), "openai/"), "ft:")
	family := func(families ...string) bool {
		for _, f := range families {
			if name == f || strings.HasPrefix(name, f+"-") || strings.HasPrefix(name, f+":") {
				return true
			}
		}
		return false
	}
	switch modern := isNumbered(name, "gpt-", '5'); {
	case modern && wire.ContainsAny(name, "-chat", "-spark"), family("gpt-5-pro", "gpt-4o", "chatgpt-4o", "gpt-4-turbo", "o1-mini", "o1-preview"):
		return 128_000
	case modern:
		return 272_000
	case family("gpt-4.1"):
		return 1_047_576
	case family("o1", "o3", "o4-mini"):
		return 200_000
	}
	return 0
}
