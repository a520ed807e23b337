package gguf

import (
	"context"
	"encoding/binary"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/x448/float16"
)

// encoding is ggml's number for a tensor's type.
type encoding uint32

const (
	encodingF32 encoding = 0
	encodingQ4  encoding = 2 // Q4_0: blocks of a half-float scale and 32 half bytes
	encodingQ8  encoding = 8 // Q8_0: blocks of a half-float scale and 32 signed bytes

	blockValues = 32
)

// A tensor is a weight as it goes into a GGUF file.
type tensor struct {
	weight
	name        string
	rotaryHeads int64 // for a query or key projection, its number of heads
	encoding    encoding
}

// A part is a tensor that an architecture calls for.
type part struct {
	source, target string
	shape          []int64
	rotaryHeads    int
}

// take removes the part's weight from the map.
func (p part) take(weights map[string]weight, quant Quant) (tensor, error) {
	w, found := weights[p.source]
	switch {
	case !found:
		return tensor{}, fmt.Errorf("tensor %s is missing", p.source)
	case !slices.Equal(w.Shape, p.shape):
		return tensor{}, fmt.Errorf("tensor %s has shape %v, but config.json implies %v", p.source, w.Shape, p.shape)
	}
	delete(weights, p.source)
	t := tensor{w, p.target, int64(p.rotaryHeads), encodingF32}
	switch {
	case len(t.Shape) != 2 || t.columns()%blockValues != 0:
	case quant == Q4 && strings.HasPrefix(p.target, "blk."): // errors in the vocabulary's tensors cost the most
		t.encoding = encodingQ4
	default:
		t.encoding = encodingQ8
	}
	return t, nil
}

func (t tensor) size() int64 {
	blockBytes := map[encoding]int64{encodingF32: 4 * blockValues, encodingQ8: 2 + blockValues, encodingQ4: 2 + blockValues/2}
	return t.rows() * t.columns() * blockBytes[t.encoding] / blockValues
}

// sourceRow says which stored row becomes the given one. Transformers rotates
// the two halves of a head against each other, and llama.cpp adjacent pairs.
func (t tensor) sourceRow(row int64) int64 {
	if t.rotaryHeads == 0 {
		return row
	}
	head := t.rows() / t.rotaryHeads
	within := row % head
	return row - within + within%2*(head/2) + within/2
}

// write encodes the tensor, holding one row in memory at a time.
func (t tensor) write(ctx context.Context, w io.Writer) error {
	raw, values := make([]byte, t.rowSize()), make([]float32, t.columns())
	var encoded []byte
	for row := range t.rows() {
		if err := ctx.Err(); err != nil {
			return err
		}
		if _, err := t.data.ReadAt(raw, t.sourceRow(row)*t.rowSize()); err != nil {
			return fmt.Errorf("read tensor %s: %w", t.name, err)
		}
		t.decodeRow(values, raw)
		switch t.encoding {
		case encodingQ4:
			encoded = appendQ4(encoded[:0], values)
		case encodingQ8:
			encoded = appendQ8(encoded[:0], values)
		default:
			encoded = appendF32(encoded[:0], values)
		}
		if _, err := w.Write(encoded); err != nil {
			return err
		}
	}
	_, err := w.Write(make([]byte, padding(t.size())))
	return err
}

func appendF32(b []byte, values []float32) []byte {
	for _, v := range values {
		b = binary.LittleEndian.AppendUint32(b, math.Float32bits(v))
	}
	return b
}

func appendQ8(b []byte, values []float32) []byte {
	const sign = 1 << 31
	for ; len(values) > 0; values = values[blockValues:] {
		block := values[:blockValues]
		var largest uint32 // without their signs, floats order as their bits do
		for _, v := range block {
			largest = max(largest, math.Float32bits(v)&^sign)
		}
		scale, inverse := math.Float32frombits(largest)/127, float32(0)
		if scale != 0 {
			inverse = 1 / scale
		}
		b = binary.LittleEndian.AppendUint16(b, float16.Fromfloat32(scale).Bits())
		for _, v := range block {
			scaled := float64(v * inverse)
			b = append(b, byte(int32(scaled+math.Copysign(0.5, scaled))))
		}
	}
	return b
}

// appendQ4 gives each block the steps -8 to 7. The value that is farthest from zero takes -8.
func appendQ4(b []byte, values []float32) []byte {
	for ; len(values) > 0; values = values[blockValues:] {
		block := values[:blockValues]
		var farthest float32
		for _, v := range block {
			if v*v > farthest*farthest {
				farthest = v
			}
		}
		scale, inverse := farthest/-8, float32(0)
		if scale != 0 {
			inverse = 1 / scale
		}
		step := func(v float32) byte { return byte(min(int32(v*inverse+8.5), 15)) }
		b = binary.LittleEndian.AppendUint16(b, float16.Fromfloat32(scale).Bits())
		for i := range blockValues / 2 {
			b = append(b, step(block[i])|step(block[i+blockValues/2])<<4)
		}
	}
	return b
}
