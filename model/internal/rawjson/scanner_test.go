package rawjson

import (
	"bytes"
	"encoding/json"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"
)

// valueOf reads what encoding/json would, with UseNumber.
func valueOf(s *Scanner) any {
	switch s.Peek() {
	case '{':
		object := map[string]any{}
		for members := s.Object(); s.Next(&members); {
			object[string(members.Key)] = valueOf(s)
		}
		return object
	case '[':
		array := []any{}
		for list := s.Array(); s.Next(&list); {
			array = append(array, valueOf(s))
		}
		return array
	case '"':
		return string(s.Text())
	}
	switch raw := string(s.Raw()); raw {
	case "":
		return nil
	case "true", "false":
		return raw == "true"
	default:
		return json.Number(raw)
	}
}

func FuzzScannerAgreesWithEncodingJSON(f *testing.F) {
	for _, seed := range []string{
		` {"a\n" : [1, -0.5e+3, true, false, null, {}], "b":"\u00e9\ud83d\ude00\ud83d\/\\"} `, `"a string of more than eight bytes, é and \" too"`,
		`{"a":1,}`, `[,1]`, `[1 2]`, `{"a" 1}`, `{1:2}`, `01`, `1.`, `-`, `"\x"`, `"\u12"`, "\"\n\"", `"\`, `nul`, `{}x`, "\x00", ``, `[}`,
	} {
		f.Add([]byte(seed))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		if bytes.Count(data, []byte("["))+bytes.Count(data, []byte("{")) > maxDepth {
			t.Skip()
		}
		var s Scanner
		s.Reset(data)
		s.Skip()
		skipped := !s.Failed() && len(s.Rest()) == 0
		s.Reset(data)
		got := valueOf(&s)
		valid := json.Valid(data)
		if read := !s.Failed() && len(s.Rest()) == 0; read != valid || skipped != valid {
			t.Fatalf("valid %v, but read %v and skipped %v", valid, read, skipped)
		}
		if !valid || !utf8.Valid(data) {
			return
		}
		var want any
		decoder := json.NewDecoder(bytes.NewReader(data))
		decoder.UseNumber()
		if err := decoder.Decode(&want); err != nil || !reflect.DeepEqual(got, want) {
			t.Errorf("got %#v, want %#v, %v", got, want, err)
		}
	})
}

func TestIntTakesOnlyCounts(t *testing.T) {
	for text, want := range map[string]int{"0": 0, "7": 7, "120": 120, "3.0": 3, "1e3": 1000, "-1": -1, "1e30": -1, `"7"`: -1, "null": -1, "[1]": -1} {
		var s Scanner
		s.Reset([]byte(text))
		if got, ok := s.Int(); ok != (want >= 0) || got != max(want, 0) || s.Failed() || len(s.Rest()) > 0 {
			t.Errorf("%s gave %d, %v", text, got, ok)
		}
	}
}

func TestDepthLimit(t *testing.T) {
	for depth, want := range map[int]bool{maxDepth: true, maxDepth + 1: false, 1 << 20: false} {
		var s Scanner
		if got := s.IsObject([]byte(strings.Repeat(`{"a":`, depth) + "1" + strings.Repeat("}", depth))); got != want {
			t.Errorf("depth %d: %v", depth, got)
		}
	}
}
