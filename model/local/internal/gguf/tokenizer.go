package gguf

import (
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// llama.cpp's kinds of token.
const (
	tokenNormal      = 1
	tokenControl     = 3
	tokenUserDefined = 4
	tokenUnused      = 5
)

// tokenizer is tokenizer.json.
type tokenizer struct {
	Added []struct {
		ID      int
		Content string
		Special bool
	} `json:"added_tokens"`
	Normalizer *struct{}
	Splitter   splitter `json:"pre_tokenizer"`
	Model      struct {
		Type   string
		Vocab  json.RawMessage
		Merges []merge
		// WholeWords says that a word in the vocabulary is one token, whatever the merges give.
		WholeWords bool `json:"ignore_merges"`
	}
}

// tokenizerConfig is tokenizer_config.json.
type tokenizerConfig struct {
	Template string    `json:"chat_template"`
	AddBOS   bool      `json:"add_bos_token"`
	BOS      tokenName `json:"bos_token"`
	EOS      tokenName `json:"eos_token"`
	Unknown  tokenName `json:"unk_token"`
	Padding  tokenName `json:"pad_token"`
}

// A merge is written as "a b" or as ["a", "b"].
type merge string

func (m *merge) UnmarshalJSON(data []byte) error {
	if data[0] == '"' {
		return json.Unmarshal(data, (*string)(m))
	}
	var pair []string
	err := json.Unmarshal(data, &pair)
	*m = merge(strings.Join(pair, " "))
	return err
}

// A tokenName is written as "text" or as {"content": "text"}.
type tokenName struct{ Content string }

func (t *tokenName) UnmarshalJSON(data []byte) error {
	if data[0] == '{' {
		return json.Unmarshal(data, (*struct{ Content string })(t))
	}
	return json.Unmarshal(data, &t.Content)
}

type splitter struct {
	Type        string
	Steps       []splitter `json:"pretokenizers"`
	EachDigit   bool       `json:"individual_digits"`
	Regex       *bool      `json:"use_regex"`
	PrefixSpace bool       `json:"add_prefix_space"`
	Pattern     struct{ Regex string }
	Behavior    string
	Invert      bool
}

const llama3Words = `(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+`

func (s splitter) onlyEncodesBytes() bool {
	return s.Type == "ByteLevel" && !s.PrefixSpace && s.Regex != nil && !*s.Regex
}

// name is llama.cpp's name for this way of splitting text, or "". A near match
// will not do: the model would run, and quietly answer worse.
func (s splitter) name() string {
	switch {
	case s.Type == "ByteLevel" && !s.PrefixSpace && (s.Regex == nil || *s.Regex):
		return "gpt-2"
	case len(s.Steps) == 2 && s.Steps[0].EachDigit && s.Steps[1].name() == "gpt-2":
		return "smollm"
	case len(s.Steps) == 2 && s.Steps[0].Pattern.Regex == llama3Words && s.Steps[0].Behavior == "Isolated" && !s.Steps[0].Invert && s.Steps[1].onlyEncodesBytes():
		return "llama-bpe"
	}
	return ""
}

// addTokenizer describes the tokenizer in dir, of a model with size tokens.
func (m *metadata) addTokenizer(dir string, size int) error {
	var t tokenizer
	if err := readJSON(dir, "tokenizer.json", &t); err != nil {
		return err
	}
	var vocabulary map[string]int
	// llama.cpp takes it from the splitter's name whether to look for whole words.
	known := t.Splitter.name() != "" && t.Model.WholeWords == (t.Splitter.name() == "llama-bpe")
	if t.Model.Type != "BPE" || t.Normalizer != nil || !known || json.Unmarshal(t.Model.Vocab, &vocabulary) != nil || vocabulary == nil {
		return fmt.Errorf("its tokenizer %w (byte-level BPE in the style of GPT-2, SmolLM or Llama 3 can)", ErrUnsupported)
	}
	special := map[string]int32{}
	for _, added := range t.Added {
		vocabulary[added.Content], special[added.Content] = added.ID, tokenUserDefined
		if added.Special {
			special[added.Content] = tokenControl
		}
	}
	tokens, kinds := unusedTokens(size)
	for text, id := range vocabulary {
		if id < 0 || id >= size {
			return fmt.Errorf("tokenizer.json: token %d is outside the vocab_size of %d", id, size)
		}
		tokens[id], kinds[id] = text, max(special[text], tokenNormal)
	}
	merges := make([]string, len(t.Model.Merges))
	for i, pair := range t.Model.Merges {
		merges[i] = string(pair)
	}
	m.string("tokenizer.ggml.model", "gpt2")
	m.string("tokenizer.ggml.pre", t.Splitter.name())
	m.strings("tokenizer.ggml.tokens", tokens)
	m.ints("tokenizer.ggml.token_type", kinds)
	m.strings("tokenizer.ggml.merges", merges)
	return m.addChat(dir, tokens)
}

func unusedTokens(size int) (tokens []string, kinds []int32) {
	tokens, kinds = make([]string, size), make([]int32, size)
	for id := range tokens {
		tokens[id], kinds[id] = fmt.Sprintf("[PAD%d]", id), tokenUnused
	}
	return tokens, kinds
}

// addChat names the special tokens and the chat template.
func (m *metadata) addChat(dir string, tokens []string) error {
	var config tokenizerConfig
	if err := readJSON(dir, "tokenizer_config.json", &config); err != nil {
		return err
	}
	for _, token := range [][2]string{
		{"bos", config.BOS.Content}, {"eos", config.EOS.Content},
		{"unknown", config.Unknown.Content}, {"padding", config.Padding.Content},
	} {
		if id := slices.Index(tokens, token[1]); id >= 0 {
			m.uint("tokenizer.ggml."+token[0]+"_token_id", id)
		}
	}
	m.bool("tokenizer.ggml.add_bos_token", config.AddBOS)

	if template, err := os.ReadFile(filepath.Join(dir, "chat_template.jinja")); err == nil {
		config.Template = string(template)
	} else if !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	if config.Template != "" {
		m.string("tokenizer.chat_template", config.Template)
	}
	return nil
}
