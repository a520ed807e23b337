// Package textfile reads text however an editor or a server encoded it.
//
//	text, err := textfile.Read("agents/support.md", 1<<20)
//
// The text is UTF-8 with "\n" line ends and no byte order mark.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
)

// Read returns the text of a regular file of at most limit bytes. Its errors do
// not repeat the path. With an [EncodingError] it also returns its best reading.
func Read(path string, limit int64) (string, error) {
	data, err := readBytes(path, limit)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read the file: %w", pathErr.Err)
	}
	if err != nil {
		return "", err
	}
	text := Decode(data, "")
	return text.String(), text.Err()
}

func readBytes(path string, limit int64) ([]byte, error) {
	// Opening a named pipe would block, so look first.
	info, err := os.Stat(path)
	if err != nil {
		return nil, err
	}
	if !info.Mode().IsRegular() {
		return nil, errors.New("not a regular file; replace it with a text file")
	}
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit+1))
	if int64(len(data)) > limit {
		return nil, fmt.Errorf("the file is larger than the limit of %d KiB; shorten it", limit>>10)
	}
	return data, err
}
