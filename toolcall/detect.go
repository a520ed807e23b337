package toolcall

import (
	"regexp"
	"slices"
	"strings"
)

// A clue is text that shows a format's variant. In a table of them the first that fits wins.
type clue struct {
	id, variant string
	signs       []string
}

// Detect returns the format that a model's chat template writes, and whether it
// found one. If not, the format is hermes, which most models can be taught.
// Either way [Format.OpenReasoning] says whether the template opens <think> itself
// while reasoning is on.
func Detect(chatTemplate string) (format Format, found bool) {
	clues := []clue{
		{"harmony", "", []string{"<|channel|>", "<|message|>"}},
		{"dsml", "v4.1", []string{"｜DSML｜", " calls>"}},
		{"dsml", "", []string{"｜DSML｜", "function_calls>"}},
		{"dsml", "v4", []string{"｜DSML｜"}},
		{"deepseek", "v3", []string{"<｜tool▁sep｜>", "```json"}},
		{"deepseek", "", []string{"<｜tool▁sep｜>"}},
		{"kimi", "", []string{"<|tool_calls_section_begin|>"}},
		{"minimax", "", []string{"<minimax:tool_call>"}},
		{"gemma4", "", []string{"<|tool_call>"}},
		{"gemma", "", []string{"<start_function_call>"}},
		{"glm", "4.7", []string{"</arg_key><arg_value>"}},
		{"glm", "", []string{"<arg_key>"}},
		{"qwen3-coder", "", []string{"<tool_call>", "<function="}},
		{"hermes", "list", []string{"<tool_call>["}},
		{"hermes", "", []string{"<tool_call>"}},
		{"mistral", "args", []string{"[TOOL_CALLS]", "[ARGS]"}},
		{"mistral", "", []string{"[TOOL_CALLS]"}},
		{"lfm2", "", []string{"<|tool_call_start|>"}},
		{"lfm2", "", []string{"<|tool_list_start|>"}},
		{"lfm2", "", []string{"<|im_start|>", "List of tools: ["}},
		{"pythonic", "", []string{"<|python_start|>"}},
		{"pythonic", "", []string{"<|header_start|>"}},
		{"llama3", "", []string{"<|start_header_id|>", "ipython"}},
		{"hermes", "", []string{"named SmolLM", "<think>"}},
		{"hermes", "list", []string{"named SmolLM"}},
	}
	format = builtin("hermes", "")
	for _, c := range clues {
		if found = !slices.ContainsFunc(c.signs, func(sign string) bool { return !strings.Contains(chatTemplate, sign) }); found {
			format = builtin(c.id, c.variant)
			break
		}
	}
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
