package liquid

import (
	"cmp"
	"strings"
	"testing"
	"time"
)

func TestFluidsFormatFilters(t *testing.T) {
	paris, err := time.LoadLocation("Europe/Paris")
	if err != nil {
		t.Fatal(err)
	}
	variables := map[string]any{"zone": "Asia/Tokyo", "slip": "Tokyo", "price": "1234.5", "name": "Ada", "german": "de"}
	for _, c := range [][2]string{
		{`{{ "now" | time_zone: zone | date: "%z" }}`, `+0900`},
		{`{{ "today" | time_zone: "Pacific/Kiritimati" | date: "%F %R" }}`, `2026-03-06 02:07`},
		{`{{ "2026-07-01T12:00:00Z" | time_zone: "eastern standard time" | format_date: "HH:mm zzz" }}`, `08:00 -04:00`},
		{`{% assign t = "now" | time_zone: "UTC" %}{{ t | date: "%H" }} {{ "now" | time_zone: missing | date: "%H" }}`, `12 13`},
		{`{{ "now" | time_zone: slip | date: "%H" }}`, `(the time zone "Tokyo" is unknown)`},
		{`{{ "2026-07-01T10:30" | format_date: "o" }} {{ "2026-01-02" | date: "%d %z" }}`, `2026-07-01T10:30:00.0000000+02:00 02 +0100`},
		{`{{ "2026-07-01 10:30:00 -07:00" | format_date: "u" }} {{ "3/4/2026 5:06 PM" | format_date: "s" }}`, `2026-07-01 17:30:00Z 2026-03-04T17:06:00`},
		{`{{ 0 | format_date: "g" }} {{ "864000000" | date: "%F %R" }} {{ 1772712420.5 | format_date: "s.f" }}`, `01/01/1970 01:00 1997-05-19 02:00 0.5`},
		{`{{ "now" | format_date: "D" }}; {{ "now" | format_date: "D", german }}; {{ "now" | format_date: "D", "zh_CN" }}`,
			`Thursday, 05 March 2026; Donnerstag, 5. März 2026; 2026年3月5日星期四`},
		{`{{ name | format_date: "D" }} {{ name | format_number: "N" }} {{ "1.2.3" | date: "%F" }}{{ missing | format_number: "N" }}{{ missing | time_zone: zone }}`, `Ada Ada 1.2.3`},
		{`{{ price | format_number: "C", "en-US" }} {{ price | format_number: "N1", german }} {{ 1.005 | times: 100 | format_number: "F0" }}`, `$1,234.50 1.234,5 101`},
		{`{{ 42 | format_number: "D5" }} {{ 255 | format_number: "x4" }} {{ "1,000" | format_number: "0.0" }} {{ 0.256 | format_number: "P1", "en" }}`, `00042 00ff 1000.0 25.6%`},
		{`{{ "hello {0} {1:C}" | format_string: "world", 123, culture: "en-GB" }}`, `hello world £123.00`},
		{`{% assign t = "now" | time_zone: zone %}{{ "{{{0,-4}|{1,5:0.0}|{2:HH}|{3}|{4}}}" | format_string: name, 2.25, t, true, missing }}`, `{Ada |  2.3|21|True|}`},
		{`{{ "a" | md5 | slice: 0, 6 }} {{ "a" | sha1 | slice: 0, 6 }} {{ "a" | sha256 | slice: 0, 6 }}`, `0cc175 86f7e4 ca9781`},
	} {
		template, err := Compile(c[0], 1)
		if err != nil {
			t.Errorf("%s: %v", c[0], err)
		} else if got, err := template.Render(variables, noon.In(paris)); got != c[1] || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c[0], got, err, c[1])
		}
	}
}

func TestAFormatThatCannotWorkIsFoundBeforeItRuns(t *testing.T) {
	for source, want := range map[string]string{
		`x | time_zone: "Mars/Olympus"`:                `such as "Asia/Tokyo"`,
		`x | time_zone`:                                "needs an argument",
		`x | format_date: "%Y-%m-%d"`:                  "use the date filter",
		`x | format_date: "Q"`:                         "no format for a date",
		`x | format_date: "h o'clock"`:                 "stray '",
		`x | format_date: "D", "th-TH"`:                "Gregorian",
		`x | format_number: "Z2"`:                      "no format for a number",
		`x | format_number: "N999999"`:                 "more than 99 digits",
		`x | format_number: f, "xx-YY"`:                `such as "en-US"`,
		`"{1}" | format_string: x`:                     "no value for {1}",
		`"{name}" | format_string: x`:                  "stray {",
		`"{0,9999999}" | format_string: x`:             "narrow it",
		`"{0:Q}" | format_string: x`:                   "no format for a number",
		`x | format_string: y, culture: "Esperantish"`: "culture",
	} {
		if _, err := Compile("\n{{ "+source+" }}", 1); err == nil || !strings.Contains(err.Error(), want) || !strings.HasPrefix(err.Error(), "line 2") {
			t.Errorf("%s: got %v; want %q", source, err, want)
		}
	}
}

func TestADateIsReadRightlyOrLeftAsItIs(t *testing.T) {
	const day, asItIs = "2026-03-05 00:00 +00:00", ""
	template, err := Compile(`{{ x | format_date: "yyyy-MM-dd HH:mm zzz", culture }}`, 1)
	if err != nil {
		t.Fatal(err)
	}
	for _, c := range [][3]string{
		{"05.03.2026", "de-DE", day}, {"5.3.26", "", day}, {"5. 3. 2026", "", day}, {"05.03.2026 14:07", "", "2026-03-05 14:07 +00:00"},
		{"3/5/2026", "en-US", day}, {"25/03/2026", "", "2026-03-25 00:00 +00:00"}, {"03/25/2026", "en-GB", "2026-03-25 00:00 +00:00"},
		{"05/03/2026", "en-GB", asItIs}, {"05-03-2026", "", asItIs}, {"26/03/05", "", asItIs}, {"31.02.2026", "", asItIs},
		{"2026.03.05", "de", day}, {"2026/3/5", "de", day}, {"2026年3月5日", "", day}, {"March 5th, 2026", "", day}, {"5 March 2026", "", day}, {"05-Mar-2026", "", day},
		{"20260305", "", day}, {"20260305140700", "", "2026-03-05 14:07 +00:00"}, {"20260305T140700Z", "", "2026-03-05 14:07 +00:00"},
		{"05032026", "", asItIs}, {"2026", "", asItIs}, {"05.03", "", asItIs},
		{"2026-03-05 14:07 PST", "", "2026-03-05 14:07 -08:00"}, {"Thu Mar 5 14:07:00 CET 2026", "", "2026-03-05 14:07 +01:00"},
		{"March 5, 2026 2:07 PM EDT", "", "2026-03-05 14:07 -04:00"}, {"Thu, 05 Mar 2026 14:07:00 GMT", "", "2026-03-05 14:07 +00:00"},
		{"2026-03-05 14:07 GMT+8", "", "2026-03-05 14:07 +08:00"}, {"2026-03-05 14:07 UTC-3:30", "", "2026-03-05 14:07 -03:30"},
		{"2026-03-05 14:07 Asia/Tokyo", "", "2026-03-05 14:07 +09:00"}, {"2026-03-05 14:07:00 +0800 CST", "", "2026-03-05 14:07 +08:00"},
		{"Thu Mar 05 2026 14:07:00 GMT+0100 (Central European Time)", "", "2026-03-05 14:07 +01:00"},
		{"2026-03-05 14:07 IST", "", asItIs}, {"2026-03-05 14:07 Pacific Time", "", asItIs}, {"14:07 PST", "", asItIs},
	} {
		if got, err := template.Render(map[string]any{"x": c[0], "culture": c[1]}, noon.UTC()); got != cmp.Or(c[2], c[0]) || err != nil {
			t.Errorf("%s: got %q, %v; want %q", c[0], got, err, cmp.Or(c[2], c[0]))
		}
	}
}
