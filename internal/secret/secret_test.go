package secret

import (
	"encoding/base64"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"html"
	"io"
	"net/url"
	"strings"
	"testing"
)

func TestEncodingsAreMasked(t *testing.T) {
	const value = `Zq8/k+4 "é😀<v>&\77?~~Wm20`
	quote := func(text string) string {
		quoted, _ := json.Marshal(text)
		return string(quoted[1 : len(quoted)-1])
	}
	basic := func(user string) string { return base64.StdEncoding.EncodeToString([]byte(user + ":" + value)) }
	for name, spelling := range map[string]string{
		"plain": value, "query": url.QueryEscape(value), "path": url.PathEscape(value), "query twice": url.QueryEscape(url.QueryEscape(value)),
		"JSON": quote(value), "JSON twice": quote(quote(value)), "HTML": html.EscapeString(value), "hex": hex.EncodeToString([]byte(value)),
		"ASCII JSON": strings.NewReplacer("é", `\u00e9`, "😀", `\ud83d\ude00`, "/", `\/`).Replace(quote(value)),
		"Basic 0":    basic("me"), "Basic 1": basic("you"), "Basic 2": basic("them"), "wrapped": basic("me")[:20] + "\n" + basic("me")[20:],
		"base64 for URLs": base64.RawURLEncoding.EncodeToString([]byte(value)),
	} {
		got := Mask("before "+spelling+" after", value)
		if !strings.HasPrefix(got, "before ") || !strings.HasSuffix(got, " after") || !strings.Contains(got, Mark) || len(got) > len("before  after"+Mark)+11 {
			t.Errorf("%s: %q became %q", name, spelling, got)
		}
	}
}

func TestWhatCountsAsASecret(t *testing.T) {
	for _, c := range []struct {
		note              func(name, value string)
		name, value, want string
	}{
		{Setting, "PGPASSWORD", "hunter2", Mark},
		{Setting, "apiKey", "plainwords", Mark},
		{Setting, "Authorization", "Bearer abc123def", "Bearer " + Mark},
		{Setting, "Cookie", "theme=dark; sid=0a1b2c3d4e5f6a", Mark},
		{Setting, "DB", "postgres://shop:pa%24s-w0rd@db/shop", "postgres://shop:" + Mark + "@db/shop"},
		{Setting, "DSN", "host=db password=op3n-sesame", "host=db password=" + Mark},
		{Setting, "BASE_URL", "https://shop.test/v1?key=k9k9k9k9&format=verbose", "https://shop.test/v1?key=" + Mark + "&format=verbose"},
		{Setting, "HOOK", "https://chat.test/services/aB3dE6gH9jK2mN5pQ8sT1", "https://chat.test/services/" + Mark},
		{Variable, "SHOP", "correct-horse-battery", Mark},
		{Variable, "SHOP", "a1b2c3d4", Mark},
		{Setting, "GREETING", "good-morning-everyone", ""},
		{Setting, "API_KEY", "none", ""},
		{Setting, "OLLAMA_API_KEY", "ollama", ""},
		{Setting, "MAX_TOKENS", "100000", ""},
		{Setting, "TOKEN_LIMIT", "200000", ""},
		{Setting, "PAYMENTS", "sk_" + "test_notARealKeyAtAll1", Mark},
		{Setting, "AUTH_MODE", "interactive", ""},
		{Setting, "PWD", t.TempDir(), ""},
		{Variable, "AWS_REGION", "ap-southeast-2", ""},
		{Variable, "workspaceFolderBasename", "support-desk-two", ""},
		{Variable, "TARGET", "production", ""},
		{Variable, "SHOP", "https://shop.test/orders", ""},
		{Variable, "SHOP", "orders.shop.test", ""},
		{Variable, "SINCE", "2026-01-01T00:00:00Z", ""},
		{Variable, "DATA", t.TempDir(), ""},
	} {
		if c.note(c.name, c.value); c.want == "" {
			c.want = c.value
		}
		if got := Mask(c.value); got != c.want {
			t.Errorf("%s=%s: got %q, want %q", c.name, c.value, got, c.want)
		}
	}
}

func TestAMaskedErrorStillMatches(t *testing.T) {
	err := MaskError(fmt.Errorf("key Vv55-Qq77: %w", io.EOF), "Vv55-Qq77")
	if err.Error() != "key "+Mark+": EOF" || !errors.Is(err, io.EOF) {
		t.Error(err)
	}
}

func FuzzCut(f *testing.F) {
	f.Add(`a%2\ud83d\u&#x;`, `%25\`, uint(3), uint(20))
	f.Add("", "", uint(4), uint(1))
	f.Fuzz(func(t *testing.T, before, after string, from, length uint) {
		const value = "ŽŽŽŽ-ŽŽŽŽ"
		if strings.ContainsAny(before+after, "Ž") {
			t.Skip()
		}
		text := before + value + after
		start := int(from % uint(len(text)))
		end := start + int(length%uint(len(text)-start+1))
		if got := Cut(text, start, end, value); strings.Contains(got, "Ž") {
			t.Errorf("%q[%d:%d] became %q", text, start, end, got)
		}
	})
}

func BenchmarkMask(b *testing.B) {
	for i := range 10 {
		Add(fmt.Sprintf("%c-0123456789abcdefghijklmnopqrstuvwxyz", 'a'+i))
	}
	for _, size := range []int{1000, 100_000} {
		text := strings.Repeat(`{"id": 12345, "note": "a line\n of text"},`, size)[:size]
		b.Run(fmt.Sprint(size), func(b *testing.B) {
			for b.Loop() {
				Mask(text)
			}
		})
	}
}
