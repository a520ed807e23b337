// Package download fetches a large file once: it resumes, verifies, shows
// progress, and is safe when several processes want the same file.
//
//	err := download.File{Name: "weights", URL: url, Path: path, Size: size, SHA256: sum}.Fetch(ctx, os.Stderr)
package download

import (
	"cmp"
	"context"
	"crypto/sha1"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
)

const (
	stallTimeout = 2 * time.Minute // without a byte
	maxFruitless = 4               // attempts in a row that get no further
)

// A File says what to fetch, and how to know that it arrived intact.
type File struct {
	Name    string // for people
	URL     string
	Token   string // sent as a bearer token, but not across a redirect to another origin
	Path    string
	Lock    string // the lock file; Path + ".lock" by default
	Size    int64
	SHA256  string // in hex
	GitSHA1 string // the git blob id, used when there is no SHA256

	transport http.RoundTripper // for tests
}

// Exists reports whether there is a regular file at path.
func Exists(path string) bool {
	stat, err := os.Stat(path)
	return err == nil && stat.Mode().IsRegular()
}

// Fetch puts the file at Path, unless it is there. Until it is whole and
// verified it is kept beside Path, where the next Fetch continues it.
func (f File) Fetch(ctx context.Context, progress io.Writer) error {
	err := Once(ctx, f.Path, cmp.Or(f.Lock, f.Path+".lock"), progress, func() error {
		partial := f.Path + ".incomplete"
		resumed := Exists(partial)
		err := f.fill(ctx, partial, progress)
		if errors.Is(err, errCorrupt) {
			_ = os.Remove(partial)
			if resumed { // the fault may lie in the old part
				err = f.fill(ctx, partial, progress)
			}
		}
		if errors.Is(err, errCorrupt) {
			_ = os.Remove(partial)
		}
		if err != nil {
			return err
		}
		return os.Rename(partial, f.Path)
	})
	if err != nil {
		return fmt.Errorf("download %s: %w", f.Name, err)
	}
	return nil
}

var errCorrupt = errors.New("it does not match its published checksum, so it was discarded; try again")

// fill completes the partial file and verifies it.
func (f File) fill(ctx context.Context, partial string, progress io.Writer) (err error) {
	file, err := os.OpenFile(partial, os.O_CREATE|os.O_RDWR, 0o644)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, file.Close()) }()
	t := &transfer{File: f, file: file, hash: f.newHash()}
	if t.have, err = io.Copy(t.hash, file); err != nil {
		return err
	}
	if err := Room(filepath.Dir(partial), f.Size-t.have); err != nil {
		return err
	}
	t.meter = newMeter(progress, f.Name, t.have, f.Size)
	defer t.meter.close()
	if err := t.run(ctx); err != nil {
		return err
	}
	if !strings.EqualFold(hex.EncodeToString(t.hash.Sum(nil)), cmp.Or(f.SHA256, f.GitSHA1)) {
		return errCorrupt
	}
	return file.Sync()
}

func (f File) newHash() hash.Hash {
	if f.SHA256 != "" {
		return sha256.New()
	}
	h := sha1.New()
	_, _ = fmt.Fprintf(h, "blob %d\x00", f.Size)
	return h
}

// A transfer appends to a partial file, over as many requests as it takes.
type transfer struct {
	File
	file  *os.File
	hash  hash.Hash
	have  int64
	meter *meter
}

func (t *transfer) run(ctx context.Context) error {
	for furthest, fruitless := t.have, 0; t.have < t.Size; {
		err := t.request(ctx)
		if t.have > furthest {
			furthest, fruitless = t.have, 0
		} else {
			fruitless++
		}
		_, diskFailed := errors.AsType[*os.PathError](err)
		status, refused := errors.AsType[*StatusError](err)
		switch {
		case t.have == t.Size:
			return nil
		case ctx.Err() != nil:
			return ctx.Err()
		case refused && !status.temporary():
			return err
		case diskFailed || fruitless == maxFruitless:
			return fmt.Errorf("stopped at %s of %s, and will continue from there next time: %w",
				humanize.Bytes(uint64(t.have)), humanize.Bytes(uint64(t.Size)), err)
		}
		select {
		case <-ctx.Done():
		case <-time.After(time.Duration(fruitless) * 2 * time.Second):
		}
	}
	return nil
}

func (t *transfer) request(ctx context.Context) error {
	ctx, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	stall := time.AfterFunc(stallTimeout, func() { cancel(fmt.Errorf("no data for %v", stallTimeout)) })
	defer stall.Stop()

	response, err := get(ctx, t.transport, t.URL, t.Token, t.have)
	if err != nil {
		return err
	}
	defer func() { _ = response.Body.Close() }()
	if t.have > 0 && response.StatusCode != http.StatusPartialContent { // the range was ignored
		if _, err := t.file.Seek(0, io.SeekStart); err != nil {
			return err
		}
		t.have, t.hash = 0, t.newHash()
		if err := t.file.Truncate(0); err != nil {
			return err
		}
	}
	buffer := make([]byte, 256<<10)
	for t.have < t.Size {
		n, readErr := response.Body.Read(buffer[:min(int64(len(buffer)), t.Size-t.have)])
		stall.Reset(stallTimeout)
		n, err := t.file.Write(buffer[:n])
		t.hash.Write(buffer[:n])
		t.have += int64(n)
		t.meter.show(t.have)
		if err := cmp.Or(err, readErr); err != nil {
			return cmp.Or(context.Cause(ctx), err)
		}
	}
	return nil
}
