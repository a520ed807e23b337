package jsonx

import (
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strings"
	"testing"
)

var mendable = map[string]string{
	` { "b" : 1.50 , "a" : [ 12345678901234567890123, -0, 1E+2 ] } `: `{"b":1.50,"a":[12345678901234567890123,-0,1E+2]}`,

	"```json\r\n{\"a\":\"```\"}\r\n```":      "{\"a\":\"```\"}",
	"```JSON{\"a\":1}":                       `{"a":1}`,
	"```true```":                             `true`,
	"`[1]`":                                  `[1]`,
	"\uFEFF{\"a\":[1,],}":                    `{"a":[1]}`,
	`{'a':'it\'s "so"'}`:                     `{"a":"it's \"so\""}`,
	`[True,False,None,"None"]`:               `[true,false,null,"None"]`,
	"\"a\n\tb\x01\xff\"":                     "\"a\\n\\tb\\u0001\uFFFD\"",
	`{città:1,$top:2,max-age:3}`:             `{"città":1,"$top":2,"max-age":3}`,
	"{// a\n\"u\":/* b */\"//x\" # c\n}// d": `{"u":"//x"}`,
	`{"a":[1],"b":2,a:[ 1 ]}`:                `{"a":[1],"b":2}`,
	`"\ud83d\ude00 \ud83d \u00e9\/"`:         "\"😀 \uFFFD é/\"",
}

func TestMend(t *testing.T) {
	for text, want := range mendable {
		if got, err := Mend(text); err != nil || string(got) != want {
			t.Errorf("Mend(%q) = %s, %v; want %s", text, got, err, want)
		}
	}
}

func manyKeys(n int) string {
	var b strings.Builder
	for i := range n {
		fmt.Fprintf(&b, `"k%d":%d,`, i, i)
	}
	return b.String()
}

func TestMendNeverGuesses(t *testing.T) {
	for text, want := range map[string]string{
		`{"a":1,"\u0061":2}`:            "twice, with different values",
		"{" + manyKeys(40) + `"k30":0}`: "twice, with different values",
		`{"a":1 "b":2}`:                 "expected a comma or } at `\"b\":2}`",
		`{"a":1}{"a":2}`:                "one JSON value",
		`{"a":Paris}`:                   "text goes in double quotes",
		`{"a":007}`:                     "expected a value",
		`{"a":1+2}`:                     "expected a value",
		`{"a":NaN}`:                     "expected a value",
		`[1,,2]`:                        "expected a value",
		"[1, #fff,\n2]":                 "expected a value",
		"`minus 3`":                     "expected a value",
		`{,}`:                           "expected a key",
		`{“a”:1}`:                       "expected a key",
		`{"a"=1}`:                       "expected a colon",
		`[1}`:                           "expected a comma or ]",
		`"C:\dir\new"`:                  "a backslash",
		`Sure`:                          "expected a value",
		strings.Repeat("[", MaxDepth+1): "limit of 100 levels",
		strings.Repeat(" ", MaxSize+1):  "limit of 16 MiB",
	} {
		if got, err := Mend(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("Mend(%.40q) = %s, %v; want an error with %q", text, got, err, want)
		}
	}
	if _, err := Mend(strings.Repeat("[", MaxDepth) + strings.Repeat("]", MaxDepth)); err != nil {
		t.Errorf("at the limit of depth: %v", err)
	}
}

func TestEveryCutIsIncomplete(t *testing.T) {
	const text = "```json\n{\"a\":[-1.5e+3,true,None,{}], /* c */ b:'é\\n\\ud83d\\ude00', # d\n}"
	for i := range len(text) {
		if got, err := Mend(text[:i]); !errors.Is(err, ErrIncomplete) {
			t.Errorf("Mend(%q) = %s, %v", text[:i], got, err)
		}
	}
}

func decode(t *testing.T, data []byte) (v any) {
	t.Helper()
	d := json.NewDecoder(strings.NewReader(string(data)))
	d.UseNumber()
	if err := d.Decode(&v); err != nil || !json.Valid(data) {
		t.Fatalf("%q is not JSON: %v", data, err)
	}
	return v
}

func FuzzMend(f *testing.F) {
	for text, strict := range mendable {
		f.Add(text)
		f.Add(strict)
	}
	f.Fuzz(func(t *testing.T, text string) {
		got, err := Mend(text)
		strict := json.Valid([]byte(text))
		if err != nil {
			if strict && !strings.Contains(err.Error(), "twice") && !strings.Contains(err.Error(), "limit") {
				t.Fatalf("strict JSON refused: %v", err)
			}
			return
		}
		if v := decode(t, got); strict && !reflect.DeepEqual(v, decode(t, []byte(text))) {
			t.Fatalf("meaning changed: %s", got)
		}
		if again, err := Mend(string(got)); err != nil || string(again) != string(got) {
			t.Fatalf("%s mended again: %s, %v", got, again, err)
		}
	})
}

func BenchmarkMend(b *testing.B) {
	for name, text := range map[string]string{
		"call":    `{"city":"Paris","days":3,"units":["c","f"]}`,
		"keys1k":  "{" + manyKeys(1e3) + "}",
		"keys10k": "{" + manyKeys(1e4) + "}",
	} {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(text)))
			for b.Loop() {
				if _, err := Mend(text); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
