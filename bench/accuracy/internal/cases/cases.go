// Package cases takes a benchmark through a file of cases, in runs that can resume.
package cases

import (
	"crypto/sha256"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
)

// A Run says which cases of a file to take, and where their replies are kept.
type Run struct {
	Skip, Count int
	Replies     string
}

// Flags returns the run that -skip, -n and -replies describe, once flags are parsed.
func Flags() *Run {
	r := &Run{}
	flag.IntVar(&r.Skip, "skip", 0, "leave out the first so many cases")
	flag.IntVar(&r.Count, "n", 0, "take only so many cases")
	flag.StringVar(&r.Replies, "replies", os.DevNull, "a file that keeps the replies of one model, to resume from")
	return r
}

// A kept reply is found by a hash of its case, so it never answers another.
type kept[R any] struct {
	Case  string
	Reply R
}

// Each calls score for each case of a JSON Lines file, with the reply that an earlier
// run has kept, or else the one that ask returns.
func Each[C, R any](run *Run, file string, ask func(C) (R, error), score func(C, R)) error {
	lines, err := Read[json.RawMessage](file)
	if err != nil {
		return err
	}
	replies, err := os.OpenFile(run.Replies, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer replies.Close()
	earlier, err := Read[kept[R]](run.Replies)
	if err != nil {
		return err
	}
	known := map[string]R{}
	for _, k := range earlier {
		known[k.Case] = k.Reply
	}
	for i, line := range lines {
		if i < run.Skip || run.Count > 0 && i >= run.Skip+run.Count {
			continue
		}
		var c C
		err := json.Unmarshal(line, &c)
		hash := fmt.Sprintf("%.8x", sha256.Sum256(line))
		reply, found := known[hash]
		if err == nil && !found {
			if reply, err = ask(c); err == nil {
				err = json.NewEncoder(replies).Encode(kept[R]{hash, reply})
			}
		}
		if err != nil {
			return fmt.Errorf("%s: case %d: %w", file, i+1, err)
		}
		score(c, reply)
	}
	return nil
}

// Read returns the values of a JSON Lines file.
func Read[T any](name string) (values []T, err error) {
	file, err := os.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	for decoder := json.NewDecoder(file); ; {
		var value T
		if err := decoder.Decode(&value); errors.Is(err, io.EOF) {
			return values, nil
		} else if err != nil {
			return nil, fmt.Errorf("%s: entry %d: %w", name, len(values)+1, err)
		}
		values = append(values, value)
	}
}
