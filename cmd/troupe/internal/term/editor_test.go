package term

import (
	"bufio"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

func TestPipedLines(t *testing.T) {
	for name, input := range map[string]string{
		"plain":        "é\nb\n",
		"CRLF":         "é\r\nb",
		"Windows-1252": "\xe9\r\nb",
		"UTF-16BE":     "\xfe\xff\x00\xe9\x00\n\x00b\x00\n",
		"BOM":          "\ufeffé\nb",
		"UTF-16":       "\xff\xfe\xe9\x00\r\x00\n\x00b\x00",
	} {
		editor := NewEditor(iotest.OneByteReader(strings.NewReader(input)), io.Discard)
		warned := false
		editor.Warn = func(string) { warned = true }
		var lines []string
		line, err := editor.ReadLine(t.Context(), "> ")
		for ; err == nil; line, err = editor.ReadLine(t.Context(), "> ") {
			lines = append(lines, line)
		}
		if !errors.Is(err, io.EOF) || !slices.Equal(lines, []string{"é", "b"}) || warned != (name == "Windows-1252") {
			t.Errorf("%s: got %q, %v", name, lines, err)
		}
	}
}

func TestPasteSurvivesTheEditor(t *testing.T) {
	for pasted, want := range map[string]string{
		"short":                   "short",
		"one\r\n\ttwo\rthree\x03": "one\n\ttwo\nthree\x03",
		strings.Repeat("é", 5000): strings.Repeat("é", 5000),
	} {
		k := &keys{in: bufio.NewReader(iotest.OneByteReader(strings.NewReader("a " + pasteStart + pasted + pasteEnd + " b")))}
		typed, err := io.ReadAll(k)
		if err != nil || len(typed) > 100 || strings.ContainsAny(string(typed), "\r\n\x1b") || k.interrupted {
			t.Errorf("the editor got %q, %v", typed, err)
		}
		if got := k.expand(string(typed)); got != "a "+want+" b" {
			t.Errorf("got %q, want %q between a and b", got, want)
		}
	}
}

func TestTabCompletesWhatIsCertain(t *testing.T) {
	editor := &Editor{Complete: func() []string { return []string{"/enable calculator", "/enable calendar", "/help"} }}
	for typed, want := range map[string]string{"/e": "/enable cal", "/h": "/help", "x": ""} {
		if got, _, ok := editor.complete(typed, len(typed), '\t'); got != want || ok != (want != "") {
			t.Errorf("%q became %q, want %q", typed, got, want)
		}
	}
}
