// Package textfile reads a text file however an editor saved it.
//
//	text, err := textfile.Read("agents/support.md", 1<<20)
//
// The text is UTF-8 with "\n" line ends and no byte order mark.
package textfile

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf16"
	"unicode/utf8"
)

// An EncodingError is a file that is not Unicode text. Other encodings are
// refused because they cannot be told apart without guessing.
type EncodingError struct {
	// Line holds the first bad byte. It is 0 if that is not known.
	Line int
}

func (*EncodingError) Error() string {
	return "the file is not UTF-8 or UTF-16 text; save it as UTF-8"
}

// Read returns the text of a regular file of at most limit bytes. Its errors do
// not repeat the path.
func Read(path string, limit int64) (string, error) {
	data, err := readBytes(path, limit)
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		err = fmt.Errorf("cannot read the file: %w", pathErr.Err)
	}
	if err != nil {
		return "", err
	}
	return Decode(data)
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

var lineEnds = strings.NewReplacer("\r\r\n", "\n", "\r\n", "\n", "\r", "\n")

// Decode turns UTF-8 or UTF-16 of either byte order, with or without a byte
// order mark, into text.
func Decode(data []byte) (string, error) {
	text := string(data)
	if order := utf16Order(data); order != nil {
		if len(data)%2 != 0 {
			return "", &EncodingError{}
		}
		units := make([]uint16, len(data)/2)
		for i := range units {
			units[i] = order.Uint16(data[2*i:])
		}
		text = string(utf16.Decode(units))
	}
	text = lineEnds.Replace(strings.TrimLeft(text, "\ufeff"))
	number := 0
	for line := range strings.Lines(text) {
		number++
		if !utf8.ValidString(line) || strings.Contains(line, "\x00") {
			return "", &EncodingError{Line: number}
		}
	}
	return text, nil
}

// utf16Order returns nil unless data starts with a UTF-16 mark or with an ASCII
// character in UTF-16.
func utf16Order(data []byte) binary.ByteOrder {
	switch {
	case len(data) < 2:
		return nil
	case bytes.HasPrefix(data, []byte{0xff, 0xfe}), data[0] != 0 && data[1] == 0:
		return binary.LittleEndian
	case bytes.HasPrefix(data, []byte{0xfe, 0xff}), data[0] == 0 && data[1] != 0:
		return binary.BigEndian
	}
	return nil
}
