package callsyntax

import (
	"slices"
	"strings"
)

// A clue is text that shows a format's variant, or with no id a format that is not known.
type clue struct {
	id, variant string
	signs       []string
}

// Detect returns the syntax that a chat template writes, or else hermes and false.
func Detect(chatTemplate string) (syntax *Syntax, found bool) {
	// The first that fits wins.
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
		{"", "", []string{"<tool_calls>["}}, // Apriel
		{"hermes", "list", []string{"<tool_call>["}},
		{"hermes", "", []string{"<tool_call>"}},
		{"granite", "", []string{"<|tool_call|>"}},
		{"mistral", "args", []string{"[TOOL_CALLS]", "[ARGS]"}},
		{"mistral", "", []string{"[TOOL_CALLS]"}},
		{"lfm2", "", []string{"<|tool_call_start|>"}},
		{"lfm2", "", []string{"<|tool_list_start|>"}},
		{"lfm2", "", []string{"<|im_start|>", "List of tools: ["}},
		{"pythonic", "", []string{"<|python_start|>"}},
		{"pythonic", "", []string{"<|header_start|>"}},
		{"", "", []string{"<|start_header_id|>", "<function="}}, // Functionary
		{"llama3", "", []string{"<|start_header_id|>", "ipython"}},
		{"hermes", "", []string{"named SmolLM", "<think>"}},
		{"hermes", "list", []string{"named SmolLM"}},
	}
	i := slices.IndexFunc(clues, func(c clue) bool {
		return !slices.ContainsFunc(c.signs, func(sign string) bool { return !strings.Contains(chatTemplate, sign) })
	})
	if i < 0 || clues[i].id == "" {
		return hermes(), false
	}
	return Find(clues[i].id, clues[i].variant), true
}
