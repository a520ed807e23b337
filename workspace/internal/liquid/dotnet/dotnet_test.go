package dotnet

import (
	"os"
	"strings"
	"testing"
	"time"
	"unicode/utf8"
)

func write(c *Culture, value, format string) (string, error) {
	if d, ok := ParseDecimal(value); ok {
		return c.Number(d, format)
	}
	t, err := time.Parse(time.RFC3339, value)
	if err != nil {
		return "", err
	}
	return c.Date(t, format)
}

func TestFormatsGiveWhatDotNetGives(t *testing.T) {
	results, err := os.ReadFile("testdata/results.tsv")
	if err != nil {
		t.Fatal(err)
	}
	count := 0
	for _, line := range strings.Split(strings.TrimSuffix(string(results), "\n"), "\n")[1:] {
		fields := strings.Split(strings.TrimSuffix(line, "\r"), "\t")
		c, err := FindCulture(fields[0])
		if err != nil {
			t.Fatal(err)
		}
		for i := 2; i < len(fields); i, count = i+2, count+1 {
			if got, err := write(c, fields[i], fields[1]); got != fields[i+1] || err != nil {
				t.Errorf("%s as %q in %q: got %q, %v; want %q", fields[i], fields[1], fields[0], got, err, fields[i+1])
			}
		}
	}
	if t.Logf("%d results", count); count < 900 {
		t.Error("the file is not whole")
	}
}

func FuzzFormats(f *testing.F) {
	f.Add("-1234.5", "#,##0.0#;(0)%;'z'")
	f.Add("1e-99", "0.0e+00")
	f.Add("255", "X4")
	f.Add("2026-03-05T00:07:09Z", `dddd 'a\'b' %K.FFF`)
	f.Add("1", "{0,-5:N2} {{")
	c, _ := FindCulture("hi-IN")
	f.Fuzz(func(t *testing.T, value, format string) {
		alone, _ := write(c, value, format)
		filled, _ := Composite(format, 1, func(_ int, format string) (string, error) { return write(c, value, format) })
		if utf8.ValidString(format) && !utf8.ValidString(alone+filled) {
			t.Errorf("%q and %q are not UTF-8", alone, filled)
		}
	})
}
