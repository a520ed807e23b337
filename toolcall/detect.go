package toolcall

import (
	"regexp"
	"strings"

	"github.com/troupe/troupe/internal/callsyntax"
)

// Detect returns the format that a model's chat template writes, and whether it
// found one. If not, the format is hermes, which most models can be taught.
// Either way [Format.OpenReasoning] says whether the template opens <think> itself
// while reasoning is on.
func Detect(chatTemplate string) (format Format, found bool) {
	syntax, found := callsyntax.Detect(chatTemplate)
	format = builtin(syntax.ID, syntax.Variant)
	format.OpenReasoning, format.switchable = opensReasoning(chatTemplate), strings.Contains(chatTemplate, "enable_thinking")
	return format, found
}

// opensReasoning looks for a <think> in the prompt's ending that is not closed on the spot.
func opensReasoning(template string) bool {
	i := strings.LastIndex(template, "add_generation_prompt")
	if i < 0 {
		return false
	}
	ending := strings.NewReplacer("thinking_start_token", "<think>", "thinking_end_token", "</think>").Replace(template[i:])
	closed := regexp.MustCompile(`<think>(\\n|[\s'"+~])*</think>`)
	return strings.Contains(closed.ReplaceAllString(ending, ""), "<think>")
}

// Guess returns the format that a model of this name was trained to write, and
// whether the name is known. If not, the format is hermes.
func Guess(name string) (format Format, known bool) {
	// Tuned models come before those that they were made from.
	clues := []struct{ id, variant, pattern string }{
		{"harmony", "", `gpt-?oss`},
		{"dsml", "v4.1", `deepseek-?v4\.[1-9]`},
		{"dsml", "v4", `deepseek-?v4`},
		{"dsml", "", `deepseek-?(v3[.p][2-9]|chat$|reasoner)`},
		{"deepseek", "", `deepseek-?(chat-)?v3[.p]1`},
		{"deepseek", "v3", `deepseek-?(chat-)?(v3|r1)`},
		{"hermes", "list", `smollm-?2`},
		{"hermes", "", `hermes|smollm|granite-?4`},
		{"granite", "", `granite-?3`},
		{"qwen3-coder", "", `qwen-?3-?coder|qwen-?3[.p][5-9]|nemotron-3-(nano|super)`},
		{"hermes", "", `qwen|qwq`},
		{"glm", "", `glm-?4[.p][56]`},
		{"glm", "4.7", `glm-?(4[.p][7-9]|5)`},
		{"kimi", "", `kimi-?k2`},
		{"minimax", "", `minimax-?m2`},
		{"gemma", "", `function-?gemma`},
		{"gemma4", "", `gemma-?4($|[^b\d])`},
		{"lfm2", "", `lfm-?2`},
		{"mistral", "args", `devstral|magistral|ministral-3($|[^b])|mistral-small-?3\.[2-9]`},
		{"mistral", "", `mistral|mixtral|ministral|codestral|pixtral`},
		{"pythonic", "", `llama-?4($|[^b\d])`},
		{"llama3", "", `llama-?v?3($|[^b\d])`},
	}
	name = strings.NewReplacer("_", "-", " ", "-").Replace(strings.ToLower(name))
	for _, c := range clues {
		if regexp.MustCompile(c.pattern).MatchString(name) {
			return builtin(c.id, c.variant), true
		}
	}
	return builtin("hermes", ""), false
}
