package textfile

import (
	"errors"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"
)

func encode(t testing.TB, name, text string) []byte {
	t.Helper()
	encoding, _ := htmlindex.Get(name)
	data, err := encoding.NewEncoder().Bytes([]byte(text))
	if err != nil {
		t.Fatal(err)
	}
	return data
}

func TestEveryWayOfSavingUnicodeReadsTheSame(t *testing.T) {
	const want = "name: Zoë\ndescription: Answers questions about orders and refunds.\n客服\n"
	for _, lineEnd := range []string{"\n", "\r\n", "\r", "\r\r\n"} {
		for _, mark := range []string{"", "\ufeff", "\ufeff\ufeff"} {
			for _, name := range []string{"UTF-8", "UTF-16LE", "UTF-16BE"} {
				if mark == "" && name != "UTF-8" {
					continue
				}
				got := Decode(encode(t, name, mark+strings.ReplaceAll(want, "\n", lineEnd)), "")
				if got.String() != want || got.Err() != nil || got.Binary() {
					t.Errorf("%s with %q and %q reads %q, %v", name, mark, lineEnd, got, got.Err())
				}
			}
		}
	}
}

func TestValidUTF8IsNeverMisread(t *testing.T) {
	for _, text := range []string{
		"", "é", "It’s", "🍕", "a ~{ab~} b", "\x1b[31mred\x1b(B é", "its own \ufffd",
		strings.Repeat("plain words\n", 9000) + "é", `<meta charset="koi8-r"> é`,
	} {
		for _, contentType := range []string{"", "text/plain", "text/html"} {
			if got := Decode([]byte(text), contentType); got.String() != text || got.Err() != nil {
				t.Errorf("%.30q as %q reads %.30q, %v", text, contentType, got, got.Err())
			}
		}
	}
}

func TestOlderEncodingsAreReadOrReported(t *testing.T) {
	for name, texts := range map[string][]string{
		"windows-1252": {
			"Käse;12,50 €", "café", "It’s a “test” – ok", "item,price\ntea,£3\n", "Nombre,Ciudad\nJosé Muñoz,Málaga\n",
			"Größe;Maß\nÄpfel;20 °C\n", "São Paulo;ação\n", "Répondez en français, s'il vous plaît.", "Søren;Århus\n",
			strings.Repeat("Brot;3,00\n", 9000) + "Käse;12,50 €\n", strings.Repeat("Käse;12,50 €\n", 9000),
		},
		"windows-1251": {"Товар;Цена\nСыр;12,50\nХлеб;3\n", "Привет, как дела? Это проверка кодировки текста."},
		"shift_jis":    {"商品,価格\nチーズ,1250円\n", "これは日本語のテキストです。よろしくお願いします。"},
		"gbk":          {"商品,价格\n奶酪,12元\n", "这是一个中文文本，用于测试编码的识别。"},
		"big5":         {"這是一個中文文本，用於測試編碼的識別。"},
		"euc-kr":       {"안녕하세요. 이것은 한국어 문장입니다."},
	} {
		for _, want := range texts {
			data := encode(t, name, want)
			got := Decode(data, "text/csv")
			if note := got.Note("a.csv"); got.String() != want && name == "windows-1252" || got.Binary() || !strings.HasPrefix(note, "a.csv is not UTF-8") || !strings.Contains(note, "save it as UTF-8") {
				t.Errorf("%.30q in %s reads %.30q, with the note %q", want, name, got, note)
			}
			if got := Decode(data, "text/csv; charset="+name); got.String() != want || got.Err() != nil {
				t.Errorf("%.30q, declared as %s, reads %.30q, %v", want, name, got, got.Err())
			}
		}
	}
}

func TestWhatDeclaresAnEncoding(t *testing.T) {
	const page = `<meta charset="windows-1250">Zażółć`
	if got := Decode(encode(t, "windows-1250", page), "text/html"); got.String() != page {
		t.Errorf("a page reads %q, %v", got, got.Err())
	}
	if got := Decode(encode(t, "UTF-16LE", "\ufeffé"), "text/plain; charset=latin1"); got.String() != "é" {
		t.Errorf("a marked text reads %q", got)
	}
}

func TestWhatCannotBeReadIsReportedAtItsLine(t *testing.T) {
	for _, c := range []struct {
		data, contentType, want, cause string
		line                           int
		binary                         bool
	}{
		{"a,b\n1,\x00é\n", "", "a,b\n1,é\n", "NUL bytes", 2, false},
		{"c\x00a\x00f\x00\xe9\x00", "", "café", "UTF-16 without", 1, false},
		{"a,b\r\n1,2\r\n" + strings.Repeat("\x00", 500), "", "a,b\n1,2\n", "NUL bytes", 3, false},
		{"one\r\ncaf\xe9", "text/plain; charset=utf-8", "one\ncaf\ufffd", "cannot be read as utf-8", 2, false},
		{"\xff\xfea\x00b", "", "a\ufffd", "cannot be read as utf-16le", 1, false},
		{"\x1f\x04 \x00@\x048\x04", "", "\x1f\x04 @\x048\x04", "is not text, or is UTF-16 without", 1, true},
		{"PK\x03\x04\x14\x00\x06\x00", "", "PK\x03\x04\x14\x06", "is not text", 1, true},
	} {
		got := Decode([]byte(c.data), c.contentType)
		doubt, ok := errors.AsType[*EncodingError](got.Err())
		if !ok || got.String() != c.want || doubt.Line != c.line || doubt.Guessed != (c.want == "café") || !strings.Contains(doubt.Cause, c.cause) || got.Binary() != c.binary {
			t.Errorf("%.30q reads %q, %+v, binary %v", c.data, got, doubt, got.Binary())
		}
	}
}

func TestACutCharacterDoesNotChangeTheEncoding(t *testing.T) {
	for _, name := range []string{"UTF-8", "UTF-16LE"} {
		data := encode(t, name, "\ufeffThe price of the cheese from the Café is 12 €")
		if got := DecodeStart(data[:len(data)-1], ""); !strings.HasSuffix(got.Raw, "Café is 12 ") || got.Err() != nil {
			t.Errorf("%s reads %q, %v", name, got, got.Err())
		}
	}
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte("a\r\nb\xe4"), "text/html")
	f.Add(encode(f, "UTF-16BE", "\ufeffa\r🍕"), "text/plain; charset=gbk")
	f.Fuzz(func(t *testing.T, data []byte, contentType string) {
		got := Decode(data, contentType)
		if text := got.String(); !utf8.ValidString(text) || strings.ContainsAny(text, "\r\x00") || strings.HasPrefix(text, "\ufeff") {
			t.Errorf("Decode(%q) = %q", data, text)
		}
		if got.Err() == nil && contentType == "" {
			if again, _ := got.Encoding.NewEncoder().String(got.Raw); again != string(data) {
				t.Errorf("Decode(%q) lost bytes in silence: %q", data, got.Raw)
			}
		}
	})
}
