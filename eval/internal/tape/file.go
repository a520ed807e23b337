package tape

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/textfile"
)

const (
	format  = 1
	maxFile = 64 << 20
)

type file struct {
	Format   int                    `json:"format"`
	Requests []exchange             `json:"requests"`
	Results  []outcome              `json:"results,omitempty"`
	Values   map[string]jsonx.Value `json:"values,omitempty"`
}

func readFile(path string) (file, error) {
	if _, err := os.Stat(path); err != nil {
		return file{}, err
	}
	text, err := textfile.Read(path, maxFile)
	if err != nil {
		return file{}, err
	}
	return decode(text)
}

func decode(text string) (file, error) {
	var f file
	if err := json.Unmarshal([]byte(text), &f); err != nil {
		return file{}, err
	}
	if f.Format != format {
		return file{}, fmt.Errorf("its format is %d, and this version reads %d", f.Format, format)
	}
	last := map[string]exchange{}
	for i := range f.Requests {
		e := &f.Requests[i]
		before := last[e.Caller]
		if e.Kept < 0 || e.Kept > len(before.Messages) {
			return file{}, fmt.Errorf("request %d keeps messages that were never sent", i+1)
		}
		if e.Instruction == nil {
			e.Instruction = before.Instruction
		}
		if e.Tools == nil {
			e.Tools = before.Tools
		}
		e.Kept, e.Messages = 0, slices.Concat(before.Messages[:e.Kept], e.Messages)
		last[e.Caller] = *e
	}
	return f, nil
}

func encode(whole file) ([]byte, error) {
	f := file{Format: format, Requests: []exchange{}, Results: whole.Results, Values: whole.Values}
	last := map[string]exchange{}
	for _, e := range whole.Requests {
		before := last[e.Caller]
		last[e.Caller] = e
		if slices.Equal(e.Instruction, before.Instruction) {
			e.Instruction = nil
		}
		if slices.Equal(e.Tools, before.Tools) {
			e.Tools = nil
		}
		for e.Kept < min(len(e.Messages), len(before.Messages)) && e.Messages[e.Kept] == before.Messages[e.Kept] {
			e.Kept++
		}
		e.Messages = e.Messages[e.Kept:]
		f.Requests = append(f.Requests, e)
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(f)
	return out.Bytes(), err
}

// writeFile leaves a file alone if only its times would change.
func writeFile(path string, f file) error {
	if old, err := readFile(path); err == nil && slices.EqualFunc(byCaller(old.Requests), byCaller(f.Requests), sameExchange) &&
		slices.EqualFunc(old.Results, f.Results, sameOutcome) && maps.EqualFunc(old.Values, f.Values, jsonx.Equal) {
		return nil
	}
	data, err := encode(f)
	if len(data) > maxFile {
		err = fmt.Errorf("it is over the limit of %d MiB; stub the tools with the largest results", maxFile>>20)
	}
	if err == nil {
		err = replace(path, data)
	}
	if err != nil {
		return fmt.Errorf("cannot write the recording: %w", err)
	}
	return nil
}

func byCaller(exchanges []exchange) []exchange {
	return slices.SortedStableFunc(slices.Values(exchanges), func(a, b exchange) int { return strings.Compare(a.Caller, b.Caller) })
}

func sameExchange(a, b exchange) bool {
	return a.Caller == b.Caller && a.difference(&b) == "" && a.Finish == b.Finish && a.TooLong == b.TooLong && reflect.DeepEqual(a.reply(), b.reply())
}

func replace(path string, data []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o755); err != nil {
		return err
	}
	temporary, err := os.CreateTemp(filepath.Dir(path), ".recording-*")
	if err != nil {
		return err
	}
	defer os.Remove(temporary.Name())
	_, err = temporary.Write(data)
	if err = errors.Join(err, temporary.Chmod(0o644), temporary.Close()); err != nil {
		return err
	}
	return os.Rename(temporary.Name(), path)
}
