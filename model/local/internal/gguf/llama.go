package gguf

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const maxLayers = 1024

// architectures has llama.cpp's names for those that have Llama's tensors.
var architectures = map[string]string{"LlamaForCausalLM": "llama", "SmolLM3ForCausalLM": "smollm3"}

// llamaConfig is config.json.
type llamaConfig struct {
	Architectures []string
	Activation    string    `json:"hidden_act"`
	Context       int       `json:"max_position_embeddings"`
	Width         int       `json:"hidden_size"`
	FeedForward   int       `json:"intermediate_size"`
	Layers        int       `json:"num_hidden_layers"`
	Heads         int       `json:"num_attention_heads"`
	KeyHeads      int       `json:"num_key_value_heads"`
	HeadWidth     int       `json:"head_dim"`
	Vocabulary    int       `json:"vocab_size"`
	Epsilon       float32   `json:"rms_norm_eps"`
	Theta         float32   `json:"rope_theta"`
	RopeScaling   *struct{} `json:"rope_scaling"`
	Quantization  *struct{} `json:"quantization_config"`
	AttentionBias bool      `json:"attention_bias"`
	MLPBias       bool      `json:"mlp_bias"`
	SlidingWindow bool      `json:"use_sliding_window"`
	// RopeLayers has a 0 for each layer without RoPE.
	RopeLayers []int `json:"no_rope_layers"`
	RopeGap    int   `json:"no_rope_layer_interval"`
	Rope       struct {
		Type  string  `json:"rope_type"`
		Theta float32 `json:"rope_theta"`
	} `json:"rope_parameters"`
}

func readLlamaConfig(dir string) (llamaConfig, error) {
	var c llamaConfig
	err := readJSON(dir, "config.json", &c)
	switch {
	case len(c.Architectures) > 0 && architectures[c.Architectures[0]] == "":
		return c, fmt.Errorf("the architecture %s %w (LlamaForCausalLM, SmolLM3ForCausalLM and BertModel can)", c.Architectures[0], ErrUnsupported)
	case err != nil:
		return c, err
	case len(c.Architectures) == 0:
		return c, fmt.Errorf("a model whose config.json names no architecture %w", ErrUnsupported)
	case c.RopeScaling != nil || cmp.Or(c.Rope.Type, "default") != "default":
		return c, fmt.Errorf("a model with RoPE scaling %w", ErrUnsupported)
	case c.SlidingWindow:
		return c, fmt.Errorf("a model with a sliding window %w", ErrUnsupported)
	case architectures[c.Architectures[0]] == "smollm3" && !c.skipsRopeInEveryFourthLayer():
		return c, fmt.Errorf("a SmolLM3 that does not skip RoPE in every fourth layer %w", ErrUnsupported)
	case c.Quantization != nil:
		return c, fmt.Errorf("a model that is already quantized %w", ErrUnsupported)
	case c.AttentionBias || c.MLPBias || cmp.Or(c.Activation, "silu") != "silu":
		return c, fmt.Errorf("a model with biases or an activation other than SiLU %w", ErrUnsupported)
	}
	c.KeyHeads = cmp.Or(c.KeyHeads, c.Heads)
	c.HeadWidth = cmp.Or(c.HeadWidth, c.Width/max(c.Heads, 1))
	sizes := []int{c.Context, c.Width, c.FeedForward, c.Layers, c.Heads, c.KeyHeads, c.HeadWidth, c.Vocabulary}
	if slices.Min(sizes) < 1 || slices.Max(sizes) > maxDimension || c.Layers > maxLayers || c.HeadWidth%2 != 0 {
		return c, errors.New("config.json: a size is missing or out of range")
	}
	return c, nil
}

// skipsRopeInEveryFourthLayer checks what llama.cpp assumes, since the file cannot say it.
func (c llamaConfig) skipsRopeInEveryFourthLayer() bool {
	for layer, hasRope := range c.RopeLayers {
		if (hasRope == 0) != (layer%4 == 3) {
			return false
		}
	}
	return c.RopeLayers != nil || cmp.Or(c.RopeGap, 4) == 4
}

func (m *metadata) addLlama(c llamaConfig, quant Quant) {
	name := architectures[c.Architectures[0]]
	m.addGeneral(name, quant)
	m.uint(name+".context_length", c.Context)
	m.uint(name+".embedding_length", c.Width)
	m.uint(name+".feed_forward_length", c.FeedForward)
	m.uint(name+".block_count", c.Layers)
	m.uint(name+".vocab_size", c.Vocabulary)
	m.uint(name+".attention.head_count", c.Heads)
	m.uint(name+".attention.head_count_kv", c.KeyHeads)
	m.uint(name+".attention.key_length", c.HeadWidth)
	m.uint(name+".attention.value_length", c.HeadWidth)
	m.float(name+".attention.layer_norm_rms_epsilon", cmp.Or(c.Epsilon, 1e-6))
	m.uint(name+".rope.dimension_count", c.HeadWidth)
	m.float(name+".rope.freq_base", cmp.Or(c.Theta, c.Rope.Theta, 10000))
}

func (c llamaConfig) parts() []part {
	width, inner, vocabulary := int64(c.Width), int64(c.FeedForward), int64(c.Vocabulary)
	queries, keys := int64(c.Heads)*int64(c.HeadWidth), int64(c.KeyHeads)*int64(c.HeadWidth)
	parts := []part{
		{"model.embed_tokens", "token_embd", []int64{vocabulary, width}, 0},
		{"model.norm", "output_norm", []int64{width}, 0},
		{"lm_head", "output", []int64{vocabulary, width}, 0},
	}
	for layer := range c.Layers {
		for _, p := range []part{
			{"input_layernorm", "attn_norm", []int64{width}, 0},
			{"self_attn.q_proj", "attn_q", []int64{queries, width}, c.Heads},
			{"self_attn.k_proj", "attn_k", []int64{keys, width}, c.KeyHeads},
			{"self_attn.v_proj", "attn_v", []int64{keys, width}, 0},
			{"self_attn.o_proj", "attn_output", []int64{width, queries}, 0},
			{"post_attention_layernorm", "ffn_norm", []int64{width}, 0},
			{"mlp.gate_proj", "ffn_gate", []int64{inner, width}, 0},
			{"mlp.up_proj", "ffn_up", []int64{inner, width}, 0},
			{"mlp.down_proj", "ffn_down", []int64{width, inner}, 0},
		} {
			p.source = fmt.Sprintf("model.layers.%d.%s", layer, p.source)
			p.target = fmt.Sprintf("blk.%d.%s", layer, p.target)
			parts = append(parts, p)
		}
	}
	return parts
}

func (c llamaConfig) tensors(weights map[string]weight, quant Quant) ([]tensor, error) {
	var tensors []tensor
	for _, p := range c.parts() {
		p.source, p.target = p.source+".weight", p.target+".weight"
		if _, found := weights[p.source]; !found && p.target == "output.weight" { // tied to the embedding
			continue
		}
		t, err := p.take(weights, quant)
		if err != nil {
			return nil, err
		}
		tensors = append(tensors, t)
	}
	for _, name := range slices.Sorted(maps.Keys(weights)) {
		if !strings.HasSuffix(name, ".inv_freq") { // llama.cpp computes these
			return nil, fmt.Errorf("a model with the tensor %s %w", name, ErrUnsupported)
		}
	}
	return tensors, nil
}
