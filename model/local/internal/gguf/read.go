// Package gguf reads the metadata of llama.cpp's model files, and makes such a
// file from a Llama or BERT model's safetensors.
//
//	info, err := gguf.ReadInfo("model.gguf", gguf.Q8)
//	err = gguf.Convert(ctx, "folder/with/safetensors", "model.gguf")
package gguf

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"strings"
)

const (
	magic     = "GGUF"
	maxString = 16 << 20
)

// valueType is the tag before each metadata value.
type valueType uint32

const (
	typeUint8 valueType = iota
	typeInt8
	typeUint16
	typeInt16
	typeUint32
	typeInt32
	typeFloat32
	typeBool
	typeString
	typeArray
	typeUint64
	typeInt64
	typeFloat64
)

// size is the width of a scalar, and 0 for anything else.
func (t valueType) size() int {
	switch t {
	case typeUint8, typeInt8, typeBool:
		return 1
	case typeUint16, typeInt16:
		return 2
	case typeUint32, typeInt32, typeFloat32:
		return 4
	case typeUint64, typeInt64, typeFloat64:
		return 8
	default:
		return 0
	}
}

// Info is what troupe needs to know about a model before running it.
type Info struct {
	Architecture  string
	Tokenizer     string // its kind, such as "gpt2" or "bert"
	ContextLength int    // tokens that it was trained for; 0 if not stated
	Quant         Quant  // "" unless it is one that Convert writes
	Size          int64  // of the file, in bytes
	ChatTemplate  string // Jinja; the tool-use variant if the model has one
	// ControlTokens mark the structure of a prompt, as <|im_start|> does.
	ControlTokens []string
}

// ReadInfo reads the metadata at the head of a GGUF file.
func ReadInfo(path string) (Info, error) {
	file, err := os.Open(path)
	if err != nil {
		return Info{}, err
	}
	defer func() { _ = file.Close() }()
	info, err := readInfo(file)
	if err != nil {
		return Info{}, fmt.Errorf("%s: %w", path, err)
	}
	info.Size, err = file.Seek(0, io.SeekEnd)
	return info, err
}

func readInfo(r io.Reader) (Info, error) {
	d := &decoder{r: bufio.NewReaderSize(r, 64<<10)}
	switch head, _ := d.r.Peek(24); {
	case strings.HasPrefix(string(head), "version https://git-lfs"):
		return Info{}, errors.New(`this is a Git LFS pointer, not the model; run "git lfs pull"`)
	case !strings.HasPrefix(string(head), magic):
		return Info{}, errors.New("not a GGUF file")
	}
	d.skip(uint64(len(magic)))
	if version := d.uint(4); d.err == nil && version != 2 && version != 3 {
		return Info{}, fmt.Errorf("GGUF version %d is not supported (2 and 3 are)", version)
	}
	d.skip(8) // the number of tensors

	var info Info
	var tokens []string
	var control []int
	for n := d.uint(8); n > 0 && d.err == nil; n-- {
		key, kind := d.string(), valueType(d.uint(4))
		switch {
		case kind == typeString && key == "general.architecture":
			info.Architecture = d.string()
		case kind == typeString && key == "tokenizer.ggml.model":
			info.Tokenizer = d.string()
		case kind == typeString && key == "tokenizer.chat_template.tool_use",
			kind == typeString && key == "tokenizer.chat_template" && info.ChatTemplate == "":
			info.ChatTemplate = d.string()
		case kind.size() > 0 && strings.HasSuffix(key, ".context_length") && strings.Count(key, ".") == 1:
			info.ContextLength = int(min(d.uint(kind.size()), math.MaxInt32))
		case kind == typeUint32 && key == "general.file_type":
			info.Quant = map[uint64]Quant{2: Q4, 7: Q8}[d.uint(4)]
		case kind == typeArray && key == "tokenizer.ggml.tokens":
			d.each(typeString, func(int) { tokens = append(tokens, d.string()) })
		case kind == typeArray && key == "tokenizer.ggml.token_type":
			d.each(typeInt32, func(id int) {
				if d.uint(4) == tokenControl {
					control = append(control, id)
				}
			})
		default:
			d.skipValue(kind)
		}
	}
	for _, id := range control {
		if id < len(tokens) {
			info.ControlTokens = append(info.ControlTokens, tokens[id])
		}
	}
	if errors.Is(d.err, io.EOF) || errors.Is(d.err, io.ErrUnexpectedEOF) {
		return Info{}, errors.New("the GGUF file is cut short; download it again")
	}
	return info, d.err
}

// A decoder keeps its first error, after which it reads nothing.
type decoder struct {
	r   *bufio.Reader
	err error
}

func (d *decoder) damaged(format string, value uint64) {
	if d.err == nil {
		d.err = fmt.Errorf("the GGUF file is damaged: "+format, value)
	}
}

func (d *decoder) uint(size int) uint64 {
	if d.err != nil {
		return 0
	}
	var word [8]byte
	var head []byte
	head, d.err = d.r.Peek(size)
	copy(word[:], head)
	d.skip(uint64(size))
	return binary.LittleEndian.Uint64(word[:])
}

func (d *decoder) skip(n uint64) {
	if n > math.MaxInt32 {
		d.damaged("a value of %d bytes", n)
	}
	if d.err == nil {
		_, d.err = d.r.Discard(int(n))
	}
}

func (d *decoder) string() string {
	n := d.uint(8)
	if n > maxString {
		d.damaged("a string of %d bytes", n)
	}
	if d.err != nil {
		return ""
	}
	text := make([]byte, n)
	_, d.err = io.ReadFull(d.r, text)
	return string(text)
}

// each calls read for every element of an array, or skips an array of another kind.
func (d *decoder) each(want valueType, read func(index int)) {
	kind, count := valueType(d.uint(4)), d.uint(8)
	if kind != want || count > maxDimension {
		d.skipValues(kind, count)
		return
	}
	for i := 0; i < int(count) && d.err == nil; i++ {
		read(i)
	}
}

func (d *decoder) skipValue(kind valueType) {
	count := uint64(1)
	if kind == typeArray {
		kind, count = valueType(d.uint(4)), d.uint(8)
	}
	d.skipValues(kind, count)
}

func (d *decoder) skipValues(kind valueType, count uint64) {
	switch {
	case count > math.MaxInt32:
		d.damaged("an array of %d values", count)
	case kind == typeString:
		for ; count > 0 && d.err == nil; count-- {
			d.skip(d.uint(8))
		}
	case kind.size() > 0:
		d.skip(count * uint64(kind.size()))
	default:
		d.damaged("a value of type %d", uint64(kind))
	}
}
