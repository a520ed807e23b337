package gguf

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
)

const bertArchitecture = "BertModel"

// bertConfig is config.json, with what Sentence Transformers keeps beside it.
type bertConfig struct {
	Activation  string  `json:"hidden_act"`
	Positions   int     `json:"max_position_embeddings"`
	Placing     string  `json:"position_embedding_type"`
	Width       int     `json:"hidden_size"`
	FeedForward int     `json:"intermediate_size"`
	Layers      int     `json:"num_hidden_layers"`
	Heads       int     `json:"num_attention_heads"`
	Vocabulary  int     `json:"vocab_size"`
	TokenTypes  int     `json:"type_vocab_size"`
	Epsilon     float32 `json:"layer_norm_eps"`

	// Context is how many of the positions it was trained to embed.
	Context int  `json:"max_seq_length"`
	Mean    bool `json:"pooling_mode_mean_tokens"`
	First   bool `json:"pooling_mode_cls_token"`
}

// bertFiles together make up a bertConfig.
var bertFiles = []string{"config.json", "sentence_bert_config.json", "1_Pooling/config.json"}

func isBERT(dir string) bool {
	var config struct{ Architectures []string }
	return readJSON(dir, "config.json", &config) == nil && slices.Contains(config.Architectures, bertArchitecture)
}

func readBERTConfig(dir string) (bertConfig, error) {
	var c bertConfig
	var modules []struct{ Type string }
	err := readJSON(dir, "modules.json", &modules)
	for _, name := range bertFiles {
		err = cmp.Or(err, readJSON(dir, name, &c))
	}
	c.Context = min(cmp.Or(c.Context, c.Positions), c.Positions)
	sizes := []int{c.Context, c.Positions, c.Width, c.FeedForward, c.Layers, c.Heads, c.Vocabulary, c.TokenTypes}
	switch {
	case err != nil:
		return c, err
	case slices.ContainsFunc(modules, func(m struct{ Type string }) bool { return strings.HasSuffix(m.Type, ".Dense") }), c.Mean == c.First:
		return c, fmt.Errorf("an embedding that is neither the mean of the tokens nor the first of them %w", ErrUnsupported)
	case c.Activation != "gelu" || cmp.Or(c.Placing, "absolute") != "absolute":
		return c, fmt.Errorf("a BERT with relative positions or an activation other than GELU %w", ErrUnsupported)
	case slices.Min(sizes) < 1 || slices.Max(sizes) > maxDimension || c.Layers > maxLayers:
		return c, errors.New("config.json: a size is missing or out of range")
	}
	return c, nil
}

func (m *metadata) addBERT(c bertConfig, quant Quant) {
	m.addGeneral("bert", quant)
	m.uint("bert.context_length", c.Context)
	m.uint("bert.embedding_length", c.Width)
	m.uint("bert.feed_forward_length", c.FeedForward)
	m.uint("bert.block_count", c.Layers)
	m.uint("bert.attention.head_count", c.Heads)
	m.float("bert.attention.layer_norm_epsilon", cmp.Or(c.Epsilon, 1e-12))
	m.bool("bert.attention.causal", false)
	m.uint("bert.pooling_type", map[bool]int{true: 1, false: 2}[c.Mean])
	m.uint("tokenizer.ggml.token_type_count", c.TokenTypes)
}

// addWordPiece describes BERT's tokenizer. llama.cpp marks the pieces that begin a word,
// where BERT marks those that do not, and it always reads text in lower case.
func (m *metadata) addWordPiece(dir string, size int) error {
	var t struct {
		Normalizer struct{ Lowercase bool }
		Model      struct {
			Type  string
			Vocab map[string]int
		}
	}
	if err := readJSON(dir, "tokenizer.json", &t); t.Model.Type != "WordPiece" || !t.Normalizer.Lowercase {
		return fmt.Errorf("its tokenizer %w (WordPiece in lower case can)", ErrUnsupported)
	} else if err != nil {
		return err
	}
	tokens, kinds := unusedTokens(size)
	for text, id := range t.Model.Vocab {
		if id < 0 || id >= size {
			return fmt.Errorf("tokenizer.json: token %d is outside the vocab_size of %d", id, size)
		}
		if rest, continues := strings.CutPrefix(text, "##"); continues {
			tokens[id], kinds[id] = rest, tokenNormal
		} else {
			tokens[id], kinds[id] = "▁"+text, tokenNormal
		}
	}
	for _, special := range [][2]string{{"bos", "[CLS]"}, {"seperator", "[SEP]"}, {"unknown", "[UNK]"}, {"padding", "[PAD]"}, {"mask", "[MASK]"}} { //nolint:misspell // llama.cpp's key
		id, found := t.Model.Vocab[special[1]]
		if !found {
			return fmt.Errorf("a tokenizer without %s %w", special[1], ErrUnsupported)
		}
		tokens[id], kinds[id] = special[1], tokenControl
		m.uint("tokenizer.ggml."+special[0]+"_token_id", id)
	}
	m.string("tokenizer.ggml.model", "bert")
	m.strings("tokenizer.ggml.tokens", tokens)
	m.ints("tokenizer.ggml.token_type", kinds)
	return nil
}

func (c bertConfig) tensors(weights map[string]weight, quant Quant) ([]tensor, error) {
	width, inner := int64(c.Width), int64(c.FeedForward)
	parts := []part{
		{"embeddings.position_embeddings.weight", "position_embd.weight", []int64{int64(c.Positions), width}, 0},
		{"embeddings.token_type_embeddings.weight", "token_types.weight", []int64{int64(c.TokenTypes), width}, 0},
		{"embeddings.word_embeddings.weight", "token_embd.weight", []int64{int64(c.Vocabulary), width}, 0},
	}
	withBias := func(source, target string, shape ...int64) {
		parts = append(parts, part{source + ".weight", target + ".weight", shape, 0}, part{source + ".bias", target + ".bias", shape[:1], 0})
	}
	withBias("embeddings.LayerNorm", "token_embd_norm", width)
	for layer := range c.Layers {
		source, target := fmt.Sprintf("encoder.layer.%d.", layer), fmt.Sprintf("blk.%d.", layer)
		withBias(source+"attention.self.query", target+"attn_q", width, width)
		withBias(source+"attention.self.key", target+"attn_k", width, width)
		withBias(source+"attention.self.value", target+"attn_v", width, width)
		withBias(source+"attention.output.dense", target+"attn_output", width, width)
		withBias(source+"attention.output.LayerNorm", target+"attn_output_norm", width)
		withBias(source+"intermediate.dense", target+"ffn_up", inner, width)
		withBias(source+"output.dense", target+"ffn_down", width, inner)
		withBias(source+"output.LayerNorm", target+"layer_output_norm", width)
	}
	tensors := make([]tensor, len(parts))
	for i, p := range parts {
		var err error
		if tensors[i], err = p.take(weights, quant); err != nil {
			return nil, err
		}
	}
	// llama.cpp adds the first two as they are, and wants no more positions than it will use.
	tensors[0].encoding, tensors[1].encoding = encodingF32, encodingF32
	tensors[0].Shape = []int64{int64(c.Context), width}
	return tensors, nil
}
