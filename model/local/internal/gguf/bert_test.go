package gguf

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestABERTThatWouldEmbedWronglyIsRefused(t *testing.T) {
	files := map[string]string{
		"config.json": `{"architectures": ["BertModel"], "hidden_act": "gelu", "max_position_embeddings": 8, "hidden_size": 32,
			"intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2, "vocab_size": 6, "type_vocab_size": 2}`,
		"sentence_bert_config.json": `{"max_seq_length": 4}`,
		"modules.json":              `[{"type": "models.Pooling"}]`,
		"1_Pooling/config.json":     `{"pooling_mode_mean_tokens": true}`,
		"tokenizer.json": `{"normalizer": {"lowercase": true}, "model": {"type": "WordPiece",
			"vocab": {"[PAD]": 0, "[UNK]": 1, "[CLS]": 2, "[SEP]": 3, "[MASK]": 4, "##s": 5}}}`,
	}
	for old, changed := range map[string]string{
		"": "", "gelu": "relu", "models.Pooling": "models.Dense", "mean_tokens": "max_tokens",
		`"lowercase": true`: `"lowercase": false`, "WordPiece": "Unigram", "[CLS]": "<s>",
	} {
		dir := t.TempDir()
		for name, text := range files {
			path := filepath.Join(dir, name)
			if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o755), os.WriteFile(path, []byte(strings.Replace(text, old, changed, 1)), 0o644)); err != nil {
				t.Fatal(err)
			}
		}
		if err := Check(dir); old == "" && err != nil || old != "" && !errors.Is(err, ErrUnsupported) {
			t.Errorf("with %q: %v", changed, err)
		}
	}
}
