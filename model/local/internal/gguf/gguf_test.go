package gguf

import (
	"bufio"
	"bytes"
	"context"
	"encoding/binary"
	"errors"
	"io"
	"math"
	"math/rand/v2"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/x448/float16"

	"github.com/troupe/troupe/model/local/internal/gguf/gguftest"
)

const blockBytes = 2 + blockValues // of Q8_0

func convert(ctx context.Context, t testing.TB, files map[string]string) ([]byte, error) {
	return convertTo(ctx, t, files, Q8)
}

func convertTo(ctx context.Context, t testing.TB, files map[string]string, quant Quant) ([]byte, error) {
	dir, out := t.TempDir(), t.TempDir()
	for name, content := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(content), 0o644); err != nil {
			t.Fatal(err)
		}
	}
	target := filepath.Join(out, "model.gguf")
	if err := Convert(ctx, dir, target, quant); err != nil {
		if left, _ := os.ReadDir(out); len(left) > 0 {
			t.Errorf("a failed conversion left %v", left)
		}
		return nil, err
	}
	return os.ReadFile(target)
}

func tiny(t testing.TB) []byte {
	data, err := convert(t.Context(), t, gguftest.Llama())
	if err != nil {
		t.Fatal(err)
	}
	return data
}

// tensorData finds each tensor's data as a reader of the format would.
func tensorData(file []byte) map[string][]byte {
	rest := bytes.NewReader(file[8:])
	d := &decoder{r: bufio.NewReader(rest)}
	tensors, pairs := d.uint(8), d.uint(8)
	for range pairs {
		d.string()
		d.skipValue(valueType(d.uint(4)))
	}
	offsets := map[string]uint64{}
	for range tensors {
		name := d.string()
		d.skip(8*d.uint(4) + 4)
		offsets[name] = d.uint(8)
	}
	start := (len(file) - rest.Len() - d.r.Buffered() + 31) / 32 * 32
	data := map[string][]byte{}
	for name, offset := range offsets {
		data[name] = file[start+int(offset):]
	}
	return data
}

func dequantize(block []byte, i int) float64 {
	return float64(float16.Frombits(binary.LittleEndian.Uint16(block)).Float32()) * float64(int8(block[2+i]))
}

func TestConvertedWeights(t *testing.T) {
	data := tensorData(tiny(t))
	for name, want := range map[string][]float64{
		"blk.0.attn_q.weight": {1, 5, 2, 6, 3, 7, 4, 8, 9, 13},
		"blk.0.attn_k.weight": {1, 5, 2, 6, 3, 7, 4, 8, 9, 13},
		"blk.0.attn_v.weight": {1, 2, 3, 4, 5, 6, 7, 8, 9, 10},
	} {
		var got []float64
		for row := range want {
			got = append(got, math.Round(dequantize(data[name][row*blockBytes:], 0)))
		}
		if !slices.Equal(got, want) {
			t.Errorf("the rows of %s are %v, want %v", name, got, want)
		}
	}
	// Rows of 40 do not divide into blocks, and so stay as floats.
	if got := math.Float32frombits(binary.LittleEndian.Uint32(data["blk.0.ffn_down.weight"][2*40*4:])); got != 3 {
		t.Errorf("the third row of ffn_down holds %v, want 3", got)
	}
}

func TestConvertedMetadata(t *testing.T) {
	file := tiny(t)
	if info, err := readInfo(bytes.NewReader(file)); err != nil || !reflect.DeepEqual(info, Info{"llama", "gpt2", 2048, Q8, 0, "<|im_start|>", []string{"<|im_end|>"}}) {
		t.Errorf("readInfo = %+v, %v", info, err)
	}
	var want metadata
	want.string("tokenizer.ggml.pre", "gpt-2")
	want.strings("tokenizer.ggml.tokens", []string{"a", "b", "ab", "abb", "<|im_end|>", "[PAD5]"})
	want.ints("tokenizer.ggml.token_type", []int32{1, 1, 1, 1, 3, 5})
	want.strings("tokenizer.ggml.merges", []string{"a b", "ab b"})
	want.uint("tokenizer.ggml.eos_token_id", 4)
	if !bytes.Contains(file, want.data) {
		t.Errorf("the file lacks the tokenizer %q", want.data)
	}
}

func TestQuantizationIsWithinHalfAStep(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		values, largest := make([]float32, blockValues), 0.0
		for i := range values {
			values[i] = float32(random.NormFloat64())
			largest = max(largest, math.Abs(float64(values[i])))
		}
		block := appendQ8(nil, values)
		for i, v := range values {
			if got := dequantize(block, i); math.Abs(got-float64(v)) > 0.57*largest/127 { // with the scale's own rounding
				t.Fatalf("%v became %v", v, got)
			}
		}
	}
	if block := appendQ8(nil, make([]float32, blockValues)); !bytes.Equal(block, make([]byte, blockBytes)) {
		t.Errorf("zeros became %v", block)
	}
}

func dequantizeQ4(block []byte, i int) float64 {
	step := int(block[2+i%16]>>(i/16*4)&15) - 8
	return float64(float16.Frombits(binary.LittleEndian.Uint16(block)).Float32()) * float64(step)
}

func TestFourBitsAreWithinHalfAStep(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 1000 {
		values := make([]float32, blockValues)
		for i := range values {
			values[i] = random.Float32()*14 - 7
		}
		values[random.IntN(blockValues)] = float32(16*random.IntN(2) - 8) // so a step is 1
		block := appendQ4(nil, values)
		for i, v := range values {
			if got := dequantizeQ4(block, i); math.Abs(got-float64(v)) > 0.501 {
				t.Fatalf("%v became %v", v, got)
			}
		}
	}
}

func TestOnlyTheLayersGetFourBits(t *testing.T) {
	file, err := convertTo(t.Context(), t, gguftest.Llama(), Q4)
	if err != nil {
		t.Fatal(err)
	}
	data := tensorData(file)
	got := []float64{dequantizeQ4(data["blk.0.attn_q.weight"][18:], 31), math.Round(dequantize(data["token_embd.weight"][2*blockBytes:], 0))}
	if !slices.Equal(got, []float64{5, 3}) {
		t.Errorf("got %v", got)
	}
}

func TestSmolLM3(t *testing.T) {
	smol := func(layers, wholeWords string) map[string]string {
		files := gguftest.Llama()
		files["config.json"] = strings.Replace(files["config.json"], `"LlamaForCausalLM"]`, `"SmolLM3ForCausalLM"], "no_rope_layers": `+layers, 1)
		splitter := `{"pretokenizers": [{"pattern": {"Regex": ` + strconv.Quote(llama3Words) + `}, "behavior": "Isolated"}, {"type": "ByteLevel", "use_regex": false}]}`
		files["tokenizer.json"] = strings.NewReplacer(`{"type": "ByteLevel"}`, splitter, `"BPE"`, `"BPE", "ignore_merges": `+wholeWords).Replace(files["tokenizer.json"])
		return files
	}
	file, err := convert(t.Context(), t, smol("[1]", "true"))
	if err != nil {
		t.Fatal(err)
	}
	if info, _ := readInfo(bytes.NewReader(file)); info.Architecture != "smollm3" || !bytes.Contains(file, []byte("smollm3.block_count")) || !bytes.Contains(file, []byte("llama-bpe")) {
		t.Errorf("got %+v", info)
	}
	for _, files := range []map[string]string{smol("[0]", "true"), smol("[1]", "false")} {
		if _, err := convert(t.Context(), t, files); !errors.Is(err, ErrUnsupported) {
			t.Errorf("got %v", err)
		}
	}
}

func TestConvertRefuses(t *testing.T) {
	for _, c := range []struct{ file, old, new, want string }{
		{"config.json", "LlamaForCausalLM", "GPT2LMHeadModel", "architecture GPT2LMHeadModel cannot"},
		{"config.json", "null", `{"factor": 8}`, "RoPE scaling"},
		{"config.json", `"num_attention_heads": 4`, `"num_attention_heads": 0`, "out of range"},
		{"config.json", `"num_hidden_layers": 1`, `"num_hidden_layers": 2`, "model.layers.1.input_layernorm.weight is missing"},
		{"config.json", `"vocab_size": 6`, `"vocab_size": 7`, "has shape [6 32]"},
		{"config.json", `"vocab_size": 6`, `"vocab_size": 4`, "token 4 is outside"},
		{"tokenizer.json", "ByteLevel", "Metaspace", "its tokenizer cannot"},
		{"tokenizer_config.json", "{", "", "tokenizer_config.json: "},
		{"model.safetensors", "BF16", "F8_0", `type "F8_0"`},
		{"model.safetensors", "[6,32]", "[9,32]", "cut short"},
	} {
		files := gguftest.Llama()
		files[c.file] = strings.Replace(files[c.file], c.old, c.new, 1)
		if _, err := convert(t.Context(), t, files); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s in %s: got %v, want %q", c.new, c.file, err, c.want)
		}
	}
}

func TestCancelledConversionLeavesNothing(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if _, err := convert(ctx, t, gguftest.Llama()); !errors.Is(err, context.Canceled) {
		t.Errorf("got %v", err)
	}
}

func TestReadInfoPrefersTheToolTemplate(t *testing.T) {
	for _, keys := range [][]string{{"", ".tool_use"}, {".tool_use", ""}} {
		var m metadata
		for _, key := range keys {
			m.string("tokenizer.chat_template"+key, "template"+key)
		}
		if info, err := readInfo(bytes.NewReader(m.header(nil))); err != nil || info.ChatTemplate != "template.tool_use" {
			t.Errorf("readInfo = %+v, %v", info, err)
		}
	}
}

func TestReadInfoRefuses(t *testing.T) {
	file := string(tiny(t))
	for want, content := range map[string]string{
		"not a GGUF file": "<!doctype html>",
		"Git LFS pointer": "version https://git-lfs.github.com/spec/v1\n",
		"version 1":       "GGUF\x01\x00\x00\x00",
		"cut short":       file[:200],
		"damaged":         file[:24] + strings.Repeat("\xff", 8),
	} {
		if _, err := readInfo(strings.NewReader(content)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
}

func FuzzReadInfo(f *testing.F) {
	f.Add(tiny(f)[:1500])
	f.Fuzz(func(t *testing.T, data []byte) {
		if info, err := readInfo(bytes.NewReader(data)); err == nil && (info.ContextLength < 0 || len(info.ChatTemplate) > len(data)) {
			t.Errorf("readInfo = %+v", info)
		}
	})
}

func FuzzReadWeights(f *testing.F) {
	header := `{"w":{"dtype":"F16","shape":[1,2],"data_offsets":[0,4]}}`
	f.Add(append(appendString(nil, header), 1, 2, 3, 4))
	f.Fuzz(func(t *testing.T, data []byte) {
		weights, _ := readWeights(bytes.NewReader(data), int64(len(data)))
		for name, w := range weights {
			if err := (tensor{weight: w}).write(t.Context(), io.Discard); err != nil {
				t.Errorf("%s was accepted, but: %v", name, err)
			}
		}
	})
}
