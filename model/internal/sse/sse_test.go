package sse

import (
	"errors"
	"io"
	"slices"
	"strings"
	"testing"
	"testing/iotest"
)

// readAll returns each event as NAME|DATA.
func readAll(source io.Reader) (events []string, err error) {
	for r := NewReader(source); ; {
		event, err := r.Next()
		if err != nil {
			return events, err
		}
		events = append(events, string(event.Name)+"|"+string(event.Data))
	}
}

var streams = map[string][]string{
	"data: a\n\ndata:b\n\n":                     {"|a", "|b"},
	"data: a\r\ndata:  b\r\n\r\ndata: c\r\r":    {"|a\n b", "|c"},
	"\xef\xbb\xbfdata: a\n\n":                   {"|a"},
	": note\nid: 1\nretry: 5\n\ndata: a: b\n\n": {"|a: b"},
	"event: x\ndata: a\n\nevent: y\n\ndata\n\n": {"x|a", "|"},
	"data: a":                    {"|a"},
	"error: {}\n\n":              {"error|{}"},
	"data: a\n\n{\"error\":1}\n": {"|a", `|{"error":1}`},
	"data: " + strings.Repeat("x", 70000) + "\n": {"|" + strings.Repeat("x", 70000)},
	"   data: a\n \n\tdata: b\n":                 {"|a", "|b"},
	"data: data: {}\n\n":                         {"|{}"},
	"data: {}\n{\"error\":1}\n":                  {"|{}\n{\"error\":1}"},
	": hi\nQuota: used up\nSorry.":               {"error|Quota: used up"},
	"noise\ndata: a\n\nnoise":                    {"|a"},
	"":                                           nil,
}

func TestEvents(t *testing.T) {
	for stream, want := range streams {
		for _, pace := range []func(io.Reader) io.Reader{iotest.DataErrReader, iotest.OneByteReader, iotest.HalfReader} {
			if got, err := readAll(pace(strings.NewReader(stream))); !slices.Equal(got, want) || !errors.Is(err, io.EOF) {
				t.Errorf("%.50q gave %.50q, %v", stream, got, err)
			}
		}
	}
}

func TestReadErrorDropsTheUnfinishedEvent(t *testing.T) {
	got, err := readAll(io.MultiReader(strings.NewReader("data: a\n\ndata: b\n"), iotest.ErrReader(io.ErrUnexpectedEOF)))
	if !slices.Equal(got, []string{"|a"}) || !errors.Is(err, io.ErrUnexpectedEOF) {
		t.Errorf("got %q, %v", got, err)
	}
}

func TestSizeLimit(t *testing.T) {
	line := "data: " + strings.Repeat("x", 1<<20)
	for _, stream := range []string{strings.Repeat(line, 33), strings.Repeat(line+"\n", 33)} {
		if _, err := readAll(strings.NewReader(stream)); !errors.Is(err, ErrTooLarge) {
			t.Errorf("got %v", err)
		}
	}
}

func TestDocument(t *testing.T) {
	for input, want := range map[string]string{"\xef\xbb\xbf\n {\n\n}": "{\n\n}", "<html>": "<html>", "\n\ndata: a\n\n": ""} {
		r := NewReader(iotest.OneByteReader(strings.NewReader(input)))
		if got, err := r.Document(); string(got) != want || err != nil {
			t.Errorf("%q gave %q, %v", input, got, err)
		}
		if event, _ := r.Next(); want == "" && string(event.Data) != "a" {
			t.Errorf("the event after Document is %q", event.Data)
		}
	}
}

func TestPacedStreamKeepsASmallBuffer(t *testing.T) {
	var events []io.Reader
	for range 1000 {
		events = append(events, strings.NewReader("data: "+strings.Repeat("x", 300)+"\n\n"))
	}
	r := NewReader(io.MultiReader(events...))
	for range events {
		if _, err := r.Next(); err != nil {
			t.Fatal(err)
		}
	}
	if cap(r.buffer) > startSize {
		t.Errorf("the buffer grew to %d bytes", cap(r.buffer))
	}
}

func FuzzPaceAndLineEndsChangeNothing(f *testing.F) {
	for stream := range streams {
		f.Add(stream[:min(len(stream), 1500)])
	}
	f.Fuzz(func(t *testing.T, stream string) {
		unix := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(stream)
		want, _ := readAll(strings.NewReader(unix))
		for _, source := range []io.Reader{strings.NewReader(stream), iotest.OneByteReader(strings.NewReader(stream))} {
			if got, _ := readAll(source); !slices.Equal(got, want) {
				t.Errorf("got %q, want %q", got, want)
			}
		}
	})
}
