package storetest

import (
	"bytes"
	"math/rand/v2"
	"strings"

	"github.com/troupe/troupe"
)

func blobTests() []test {
	return []test{
		{"any bytes come back under their hash", testBlobContent},
		{"the caller may reuse its buffer", testBlobCopied},
		{"a blob belongs to its conversation", testBlobPrivate},
	}
}

func (f *fixture) hasBlob(id string, want []byte) {
	f.Helper()
	got, err := f.store.Blob(f.ctx, id, troupe.BlobHash(want))
	f.ok("Blob", err)
	if !bytes.Equal(got, want) {
		f.Errorf("Blob: got %d bytes, %.40q; want %d, %.40q", len(got), got, len(want), want)
	}
}

func testBlobContent(f *fixture) {
	f.create("c")
	large := make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large) // never fails
	files := [][]byte{nil, {}, {0}, []byte("a\x00b\xff\r\n"), []byte(`\x41`), []byte("123"), large}
	for range 2 {
		for _, data := range files {
			equal(f, "PutBlob's hash", f.putBlob("c", data), troupe.BlobHash(data))
		}
	}
	for _, data := range files {
		f.hasBlob("c", data)
	}
}

func testBlobCopied(f *fixture) {
	f.create("c")
	buffer := []byte("a file")
	f.putBlob("c", buffer)
	clear(buffer)
	f.hasBlob("c", []byte("a file"))
}

func testBlobPrivate(f *fixture) {
	f.create("c")
	f.create("other")
	hash := f.putBlob("c", []byte("a file"))
	f.fails("Blob of another conversation", errOf(f.store.Blob(f.ctx, "other", hash)), troupe.ErrNotFound)
	for _, wrong := range []string{troupe.BlobHash(nil), "", "%", "\x00", "../c", hash[:32], strings.ToUpper(hash)} {
		f.fails("Blob named "+wrong, errOf(f.store.Blob(f.ctx, "c", wrong)), troupe.ErrNotFound)
	}
}
