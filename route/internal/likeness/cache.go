package likeness

import (
	"context"
	"encoding/binary"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/troupe/troupe"
)

// sameProbe is the squared distance that rounding can explain: a cosine of 0.998.
const sameProbe = 0.004

// A cache has a file for each list of texts, with the probe's vector and then theirs. A
// name cannot tell whether the file is still good, since a server may swap its model.
type cache struct {
	dir      string
	embedder troupe.Embedder
	probed   vector
}

func (c cache) of(ctx context.Context, texts []string) ([]vector, error) {
	path := filepath.Join(c.dir, troupe.BlobHash(fmt.Appendf(nil, "%q", texts)))
	if vectors := c.read(path, len(texts)); vectors != nil {
		return vectors, nil
	}
	vectors, err := embed(ctx, c.embedder, texts)
	if err != nil {
		return nil, err
	}
	if len(vectors[0]) != len(c.probed) {
		return nil, errChanged
	}
	if c.dir != "" {
		_ = c.write(path, vectors) // without the file, the next process only takes longer
	}
	return vectors, nil
}

func (c cache) read(path string, count int) []vector {
	if c.dir == "" {
		return nil
	}
	numbers := make(vector, (1+count)*len(c.probed))
	data, _ := os.ReadFile(path)
	if size, err := binary.Decode(data, binary.LittleEndian, []float32(numbers)); err != nil || size != len(data) {
		return nil
	}
	vectors := slices.Collect(slices.Chunk(numbers, len(c.probed)))
	if was, is := vectors[0], c.probed; was.dot(was)+is.dot(is)-2*was.dot(is) < sameProbe {
		return vectors[1:]
	}
	return nil
}

func (c cache) write(path string, vectors []vector) error {
	if err := os.MkdirAll(c.dir, 0o700); err != nil {
		return err
	}
	file, err := os.CreateTemp(c.dir, "incomplete-")
	if err != nil {
		return err
	}
	defer os.Remove(file.Name())
	numbers := slices.Concat(c.probed, slices.Concat(vectors...))
	if err := errors.Join(binary.Write(file, binary.LittleEndian, []float32(numbers)), file.Close()); err != nil {
		return err
	}
	return os.Rename(file.Name(), path)
}
