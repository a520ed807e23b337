package gguf

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"
)

// ErrUnsupported marks a sound model that Convert does not handle.
var ErrUnsupported = errors.New("cannot be converted to GGUF by troupe")

// A Quant is a quantization that Convert writes.
type Quant string

// Q4 makes a file of little over half the size of Q8, which a CPU reads faster.
const (
	Q8 Quant = "Q8_0"
	Q4 Quant = "Q4_0"
)

// IsDescription reports whether Check and Convert read the small file of this name.
func IsDescription(name string) bool {
	return slices.Contains([]string{"config.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja", "modules.json"}, name) ||
		slices.Contains(bertFiles, name)
}

// IsWeights reports whether Convert reads weights from the file of this name.
func IsWeights(name string) bool {
	return name == "model.safetensors" || strings.HasPrefix(name, "model-") && strings.HasSuffix(name, ".safetensors")
}

// Check reports whether the model described in dir can be converted. It needs
// no weights, so it can save downloading them.
func Check(dir string) error {
	_, _, err := describe(dir, Q8)
	return err
}

// An architecture matches a model's weights to llama.cpp's tensors, consuming the map.
type architecture interface {
	tensors(weights map[string]weight, quant Quant) ([]tensor, error)
}

func describe(dir string, quant Quant) (architecture, *metadata, error) {
	meta := &metadata{}
	if isBERT(dir) {
		config, err := readBERTConfig(dir)
		if err != nil {
			return nil, nil, err
		}
		meta.addBERT(config, quant)
		return config, meta, meta.addWordPiece(dir, config.Vocabulary)
	}
	config, err := readLlamaConfig(dir)
	if err != nil {
		return config, nil, err
	}
	meta.addLlama(config, quant)
	return config, meta, meta.addTokenizer(dir, config.Vocabulary)
}

// Convert writes the Transformers model in dir to target.
// The target appears whole or not at all; one writer at a time may make it.
func Convert(ctx context.Context, dir, target string, quant Quant) error {
	config, meta, err := describe(dir, quant)
	if err != nil {
		return err
	}
	entries, err := os.ReadDir(dir)
	if err != nil {
		return err
	}
	weights := map[string]weight{}
	for _, entry := range entries {
		if !IsWeights(entry.Name()) {
			continue
		}
		file, err := os.Open(filepath.Join(dir, entry.Name()))
		if err != nil {
			return err
		}
		defer func() { _ = file.Close() }()
		stat, err := file.Stat()
		if err != nil {
			return err
		}
		shard, err := readWeights(file, stat.Size())
		if err != nil {
			return fmt.Errorf("%s: %w", file.Name(), err)
		}
		maps.Copy(weights, shard)
	}
	tensors, err := config.tensors(weights, quant)
	if err != nil {
		return err
	}
	partial := target + ".incomplete"
	if err := writeFile(ctx, partial, meta.header(tensors), tensors); err != nil {
		_ = os.Remove(partial)
		return err
	}
	return os.Rename(partial, target)
}

func writeFile(ctx context.Context, path string, header []byte, tensors []tensor) (err error) {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	if _, err := file.Write(header); err != nil {
		return err
	}
	workers, ctx := errgroup.WithContext(ctx)
	workers.SetLimit(runtime.GOMAXPROCS(0))
	offset := int64(len(header))
	for _, t := range tensors {
		place := io.NewOffsetWriter(file, offset)
		workers.Go(func() error {
			w := bufio.NewWriterSize(place, 256<<10)
			return cmp.Or(t.write(ctx, w), w.Flush())
		})
		offset += t.size() + padding(t.size())
	}
	if err := workers.Wait(); err != nil {
		return err
	}
	return file.Sync()
}

func readJSON[T any](dir, name string, into *T) error {
	data, err := os.ReadFile(filepath.Join(dir, name))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("a model without %s %w", name, ErrUnsupported)
	}
	if err != nil {
		return err
	}
	if err := json.Unmarshal(data, into); err != nil {
		return fmt.Errorf("%s: %w", name, err)
	}
	return nil
}
