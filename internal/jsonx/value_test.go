package jsonx

import (
	"bytes"
	"encoding/json"
	"fmt"
	"math/big"
	"reflect"
	"strings"
	"testing"
)

func ExampleValue() {
	original, _ := Parse([]byte(`{"z":1,"drop":2,"a":{"id":12345678901234567890}}`))
	v := original
	v.Set("z", NewBool(true))
	v.Delete("drop")
	v.Set("new", NewArray(NewInt(1), NewString("<")))
	for name, value := range v.All() {
		fmt.Println(name, value)
	}
	fmt.Println(v.Get("no").Get("such").Kind == Absent, original)
	// Output:
	// z true
	// a {"id":12345678901234567890}
	// new [1,"<"]
	// true {"z":1,"drop":2,"a":{"id":12345678901234567890}}
}

func FuzzParse(f *testing.F) {
	for text, strict := range mendable {
		f.Add([]byte(text))
		f.Add([]byte(strict))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		v, err := Parse(data)
		if (err == nil) != json.Valid(data) {
			t.Fatalf("error %v, but json.Valid disagrees", err)
		}
		if err == nil && !reflect.DeepEqual(decode(t, data), decode(t, v.Append(nil))) {
			t.Fatalf("meaning changed: %s", v)
		}
	})
}

func FuzzNumbers(f *testing.F) {
	for _, pair := range [][2]string{
		{"1", "1.0"}, {"-0", "0e9"}, {"9007199254740993", "9007199254740992"}, {"0.05", "5E-2"},
		{"-2", "-10"}, {"12", "1.21e1"}, {"01", "1"}, {"1.", "1"}, {"1e+", "1"}, {"--1", "1"},
	} {
		f.Add(pair[0], pair[1])
	}
	f.Fuzz(func(t *testing.T, a, b string) {
		if want := json.Valid([]byte(a)) && strings.Trim(a, "0123456789+-.eE") == ""; IsNumber(a) != want {
			t.Fatalf("IsNumber(%q) = %v", a, !want)
		}
		x, okX := new(big.Rat).SetString(a)
		y, okY := new(big.Rat).SetString(b)
		if !okX || !okY || !IsNumber(a) || !IsNumber(b) {
			return
		}
		if got := Compare(Value{Kind: Number, Text: a}, Value{Kind: Number, Text: b}); got != x.Cmp(y) {
			t.Fatalf("Compare(%s, %s) = %d", a, b, got)
		}
	})
}

func FuzzAppendString(f *testing.F) {
	for c := range 256 {
		f.Add("plain text" + string([]byte{byte(c)}) + "and more plain text")
	}
	f.Add("<é>\u2028\u2029\uFFFD😀")
	f.Fuzz(func(t *testing.T, s string) {
		var want bytes.Buffer
		encoder := json.NewEncoder(&want)
		encoder.SetEscapeHTML(false)
		if err := encoder.Encode(s); err != nil {
			t.Fatal(err)
		}
		if got := string(AppendString([]byte("x"), s)); got+"\n" != "x"+want.String() {
			t.Fatalf("got %s, want %s", got, &want)
		}
	})
}

func BenchmarkAppendString(b *testing.B) {
	text := strings.Repeat("The order left the warehouse on Monday and should arrive at the café by \"Friday\".\n", 50)
	b.Run("jsonx", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		var out []byte
		for b.Loop() {
			out = AppendString(out[:0], text)
		}
	})
	b.Run("encoding-json", func(b *testing.B) {
		b.SetBytes(int64(len(text)))
		for b.Loop() {
			if _, err := json.Marshal(text); err != nil {
				b.Fatal(err)
			}
		}
	})
}
