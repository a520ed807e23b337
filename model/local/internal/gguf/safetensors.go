package gguf

import (
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math"

	"github.com/x448/float16"
)

const (
	maxSafetensorsHeader = 100 << 20 // the format's own limit
	maxDimension         = 1 << 24
)

// A weight is a tensor inside a safetensors file.
type weight struct {
	Type    string   `json:"dtype"`
	Shape   []int64  `json:"shape"`
	Offsets [2]int64 `json:"data_offsets"`
	data    io.ReaderAt
}

func (w weight) columns() int64 { return w.Shape[len(w.Shape)-1] }

func (w weight) rows() int64 {
	if len(w.Shape) == 1 {
		return 1
	}
	return w.Shape[0]
}

// rowSize is in bytes, and 0 for a type that cannot be read.
func (w weight) rowSize() int64 {
	switch w.Type {
	case "BF16", "F16":
		return 2 * w.columns()
	case "F32":
		return 4 * w.columns()
	}
	return 0
}

func (w weight) check(dataSize int64) error {
	if len(w.Shape) < 1 || len(w.Shape) > 2 || min(w.rows(), w.columns()) < 1 || max(w.rows(), w.columns()) > maxDimension {
		return fmt.Errorf("shape %v is not supported", w.Shape)
	}
	if w.rowSize() == 0 {
		return fmt.Errorf("type %q is not supported (BF16, F16 and F32 are)", w.Type)
	}
	if start, end := w.Offsets[0], w.Offsets[1]; start < 0 || end < start || end > dataSize || end-start != w.rows()*w.rowSize() {
		return errors.New("its data is cut short or misplaced")
	}
	return nil
}

// decodeRow turns one stored row into numbers.
func (w weight) decodeRow(values []float32, raw []byte) {
	le := binary.LittleEndian
	switch w.Type {
	case "BF16":
		for i := range values {
			values[i] = math.Float32frombits(uint32(le.Uint16(raw[2*i:])) << 16)
		}
	case "F16":
		for i := range values {
			values[i] = float16.Frombits(le.Uint16(raw[2*i:])).Float32()
		}
	default:
		for i := range values {
			values[i] = math.Float32frombits(le.Uint32(raw[4*i:]))
		}
	}
}

// readWeights lists the tensors of a safetensors file by name.
func readWeights(file io.ReaderAt, size int64) (map[string]weight, error) {
	var prefix [8]byte
	_, err := file.ReadAt(prefix[:], 0)
	length := int64(binary.LittleEndian.Uint64(prefix[:]))
	if err != nil || length < 0 || length > min(size-8, maxSafetensorsHeader) {
		return nil, errors.New("not a safetensors file")
	}
	var entries map[string]json.RawMessage
	if err := json.NewDecoder(io.NewSectionReader(file, 8, length)).Decode(&entries); err != nil {
		return nil, fmt.Errorf("not a safetensors file: %w", err)
	}
	delete(entries, "__metadata__")
	delete(entries, "embeddings.position_ids") // BERT stores the integers from 0 up
	start := 8 + length
	weights := make(map[string]weight, len(entries))
	for name, entry := range entries {
		var w weight
		if err = json.Unmarshal(entry, &w); err == nil {
			err = w.check(size - start)
		}
		if err != nil {
			return nil, fmt.Errorf("tensor %s: %w", name, err)
		}
		w.data = io.NewSectionReader(file, start+w.Offsets[0], w.Offsets[1]-w.Offsets[0])
		weights[name] = w
	}
	return weights, nil
}
