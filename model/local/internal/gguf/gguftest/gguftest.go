// Package gguftest makes a tiny Transformers model for tests of conversion.
//
//	files := gguftest.Llama()
//	files["config.json"] = ...
package gguftest

import (
	"encoding/binary"
	"fmt"
	"math"
	"strings"
)

// Llama returns the files of a one-layer model, by name. It is 32 wide, with
// four query heads and two key heads. Each weight is its row's number plus one.
func Llama() map[string]string {
	return map[string]string{
		"config.json": `{"architectures": ["LlamaForCausalLM"], "max_position_embeddings": 2048, "hidden_size": 32,
			"intermediate_size": 40, "num_hidden_layers": 1, "num_attention_heads": 4, "num_key_value_heads": 2,
			"vocab_size": 6, "rope_scaling": null}`,
		"tokenizer.json": `{"added_tokens": [{"id": 4, "content": "<|im_end|>", "special": true}],
			"pre_tokenizer": {"type": "ByteLevel"},
			"model": {"type": "BPE", "vocab": {"a": 0, "b": 1, "ab": 2, "abb": 3}, "merges": ["a b", ["ab", "b"]]}}`,
		"tokenizer_config.json": `{"eos_token": {"content": "<|im_end|>"}, "bos_token": null, "chat_template": "<|im_start|>"}`,
		"model.safetensors":     safetensors(),
	}
}

func safetensors() string {
	var entries []string
	var data []byte
	add := func(name string, rows, columns int) {
		start, shape := len(data), fmt.Sprint(rows, ",", columns)
		if rows == 1 {
			shape = fmt.Sprint(columns)
		}
		for i := range rows * columns {
			data = binary.LittleEndian.AppendUint16(data, uint16(math.Float32bits(float32(i/columns+1))>>16))
		}
		entries = append(entries, fmt.Sprintf(`"model.%s.weight":{"dtype":"BF16","shape":[%s],"data_offsets":[%d,%d]}`, name, shape, start, len(data)))
	}
	add("embed_tokens", 6, 32)
	add("norm", 1, 32)
	add("layers.0.input_layernorm", 1, 32)
	add("layers.0.post_attention_layernorm", 1, 32)
	add("layers.0.self_attn.q_proj", 32, 32)
	add("layers.0.self_attn.k_proj", 16, 32)
	add("layers.0.self_attn.v_proj", 16, 32)
	add("layers.0.self_attn.o_proj", 32, 32)
	add("layers.0.mlp.gate_proj", 40, 32)
	add("layers.0.mlp.up_proj", 40, 32)
	add("layers.0.mlp.down_proj", 32, 40)
	header := `{"__metadata__":{"format":"pt"},` + strings.Join(entries, ",") + "}"
	return string(binary.LittleEndian.AppendUint64(nil, uint64(len(header)))) + header + string(data)
}
