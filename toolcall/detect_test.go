package toolcall

import (
	"strings"
	"testing"

	"github.com/troupe/troupe"
)

func variantOf(format Format, found bool) string {
	if !found {
		return "unknown, so " + format.ID
	}
	return strings.TrimSuffix(format.ID+"-"+format.builtin.Variant, "-")
}

func TestDetectKnowsWhatEachFormatWrites(t *testing.T) {
	for name, format := range everyFormat() {
		if name == "tag" || name == "xml" { // no model's template has them
			continue
		}
		template := format.builtin.Write([]troupe.Call{{Name: "f", Arguments: []byte(`{"a":1}`)}}, nil, 0) +
			map[string]string{"llama3": "<|start_header_id|>ipython", "pythonic": "<|python_start|>"}[name]
		if got := variantOf(Detect(template)); got != name {
			t.Errorf("%s was taken for %s", name, got)
		}
	}
	if got := variantOf(Detect("<|im_start|>{{ message.content }}")); got != "unknown, so hermes" {
		t.Error(got)
	}
}

func TestDetectSeesWhetherTheTemplateOpensReasoning(t *testing.T) {
	for ending, want := range map[string]bool{
		`{{ 'ai\n<think>\n' }}`: true,
		`{% if off %}{{ '<think>\n\n</think>' }}{% else %}{{ '<think>' }}{% endif %}`: true,
		`{{ thinking_start_token }}`:                         true,
		`{% if off %}{{ '<think>\n\n</think>' }}{% endif %}`: false,
		`{{ thinking_start_token + thinking_end_token }}`:    false,
		`{{ 'ai\n' }}`: false,
	} {
		if format, _ := Detect(`{{ '<think>' + earlier }}{% if add_generation_prompt %}` + ending); format.OpenReasoning != want {
			t.Errorf("%s: got %t", ending, !want)
		}
	}
}

func TestGuess(t *testing.T) {
	for want, names := range map[string]string{
		"hermes":             "Qwen/Qwen2.5-Coder-7B qwen3:8b qwen3-4b QwQ-32B Hermes-3-Llama-3.1-8B SmolLM3-3B",
		"hermes-list":        "HuggingFaceTB/SmolLM2-1.7B-Instruct",
		"qwen3-coder":        "qwen3-coder:30b Qwen3.5-4B",
		"llama3":             "llama3.2 meta-llama/Llama-3.3-70B-Instruct llama-v3p1-8b",
		"pythonic":           "llama4:scout Llama-4-Maverick",
		"mistral":            "mistral-nemo ministral-3b-2410",
		"mistral-args":       "devstral Ministral-3-14B mistral-small3.2",
		"deepseek":           "DeepSeek-V3.1",
		"deepseek-v3":        "DeepSeek-R1-Distill-Qwen-7B deepseek-v3",
		"dsml":               "deepseek-v3.2 deepseek/deepseek-chat",
		"dsml-v4":            "DeepSeek-V4-Flash",
		"harmony":            "openai/gpt-oss-20b",
		"glm":                "GLM-4.5-Air",
		"glm-4.7":            "glm-4.7-flash glm-5",
		"kimi":               "Kimi-K2-Instruct",
		"gemma":              "functiongemma-270m-it",
		"gemma4":             "gemma4:e4b gemma-4-31B-it",
		"minimax":            "MiniMax-M2.1",
		"lfm2":               "LFM2.5-1.2B",
		"unknown, so hermes": "gpt-5-mini claude-sonnet-4 gemma3:4b gemma-4b codellama-34b llama2 glm-4-9b",
	} {
		for name := range strings.FieldsSeq(names) {
			if got := variantOf(Guess(name)); got != want {
				t.Errorf("%s: got %s, want %s", name, got, want)
			}
		}
	}
}
