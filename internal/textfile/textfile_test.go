package textfile

import (
	"encoding/binary"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"
)

func encode(order binary.AppendByteOrder, text string) (data []byte) {
	for _, unit := range utf16.Encode([]rune(text)) {
		data = order.AppendUint16(data, unit)
	}
	return data
}

func TestEveryWayOfSavingReadsTheSame(t *testing.T) {
	const want = "name: Zoë\n客服 🍕\n"
	for _, lineEnd := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
		for _, mark := range []string{"", "\ufeff", "\ufeff\ufeff"} {
			saved := mark + strings.ReplaceAll(want, "\n", lineEnd)
			for _, data := range [][]byte{[]byte(saved), encode(binary.LittleEndian, saved), encode(binary.BigEndian, saved)} {
				if got, err := Decode(data); got != want || err != nil {
					t.Errorf("Decode(%q) = %q, %v", data, got, err)
				}
			}
		}
	}
}

func TestOtherEncodingsAreRefusedAtTheirLine(t *testing.T) {
	for data, line := range map[string]int{
		"one\r\ntwo\r\ncaf\xe9\r\n":     3,
		"\x89PNG\r\n":                   1,
		"one\ntw\x00o":                  2,
		"\xff\xfea\x00b":                0,
		"\xff\xfe\x00\x00a\x00\x00\x00": 1,
	} {
		_, err := Decode([]byte(data))
		if fault, ok := errors.AsType[*EncodingError](err); !ok || fault.Line != line {
			t.Errorf("Decode(%q) = %#v, want an error at line %d", data, err, line)
		}
	}
}

func TestRead(t *testing.T) {
	dir := t.TempDir()
	path := filepath.Join(dir, "a.md")
	if err := os.WriteFile(path, []byte(strings.Repeat("x", 2048)), 0o600); err != nil {
		t.Fatal(err)
	}
	if text, err := Read(path, 2048); len(text) != 2048 || err != nil {
		t.Errorf("a file at the limit gave %d bytes, %v", len(text), err)
	}
	for path, want := range map[string]string{path: "limit of 1 KiB", dir: "not a regular file", path + "x": "cannot read"} {
		if _, err := Read(path, 2047); err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), dir) {
			t.Errorf("Read(%s) = %v, want %q without the path", path, err, want)
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("a\r\nb"))
	f.Add(encode(binary.BigEndian, "\ufeffa\r🍕"))
	f.Fuzz(func(t *testing.T, data []byte) {
		text, err := Decode(data)
		if err == nil && (!utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") || strings.HasPrefix(text, "\ufeff")) {
			t.Errorf("Decode(%q) = %q", data, text)
		}
	})
}
