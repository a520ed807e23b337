package source

import (
	"bytes"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"errors"
	"hash/crc32"
	"net/url"
	"os"
	"path/filepath"
)

// A cache is the file for the copy of one address, or "" if none is kept.
type cache string

// A savedCopy is stored as a line of JSON and then the body.
type savedCopy struct {
	// Address is where the redirects ended.
	Address string `json:"address"`
	ETag    string `json:"etag,omitempty"`
	// Sum shows a file that a crash cut short, which as YAML might still parse.
	Sum uint32 `json:"sum"`

	body []byte
}

func cacheFor(dir string, address *url.URL) cache {
	if dir == "" {
		return ""
	}
	sum := sha256.Sum256([]byte(address.String()))
	return cache(filepath.Join(dir, "openapi-"+hex.EncodeToString(sum[:16])))
}

func (c cache) exists() bool {
	_, err := os.Stat(string(c))
	return err == nil
}

// read returns nil unless there is a whole copy of at most limit bytes.
func (c cache) read(limit int) *savedCopy {
	if info, err := os.Stat(string(c)); err != nil || !info.Mode().IsRegular() || info.Size() > int64(limit) {
		return nil
	}
	data, _ := os.ReadFile(string(c)) // then it is no whole copy
	head, body, _ := bytes.Cut(data, []byte("\n"))
	kept := &savedCopy{body: body}
	if json.Unmarshal(head, kept) != nil || kept.Sum != crc32.ChecksumIEEE(body) {
		return nil
	}
	return kept
}

func (c cache) write(fresh *savedCopy) error {
	if c == "" {
		return nil
	}
	fresh.Sum = crc32.ChecksumIEEE(fresh.body)
	head, err := json.Marshal(fresh)
	if err != nil {
		return err
	}
	dir := filepath.Dir(string(c))
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(dir, "partial-*")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	_, err = file.Write(append(append(head, '\n'), fresh.body...))
	if err := errors.Join(err, file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), string(c))
}
