package numfmt

import (
	"strconv"
	"testing"
	"unicode/utf8"
)

const accounting = `_("$"* #,##0.00_);_("$"* \(#,##0.00\);_("$"* "-"??_);_(@_)`

var shown = []struct{ code, stored, want string }{
	{"", "1.1000000000000001", "1.1"},
	{"General", "1E-7", "0.0000001"},
	{"", "1234567890123456789", "1234567890123456789"},
	{"0", "1234567890123456789", "1234567890123456789"},
	{"", "6.02E+23", "6.02E+23"},
	{"@", "12", "12"},
	{`General" kg"`, "-5.5", "-5.5 kg"},
	{"0.00", "1.005", "1.01"},
	{"0.00", "-0.001", "0.00"},
	{"0", "2.5", "3"},
	{"0.0#", "2", "2.0"},
	{"00000", "1234", "01234"},
	{"#,##0", "1234567.8", "1,234,568"},
	{"0.0%", "0.0725", "7.3%"},
	{"0.00E+00", "12345.678", "1.23E+04"},
	{"# ?/?", "1.5", "1.5"},
	{`0.0" m"`, "3", "3.0 m"},
	{`"$"0.00`, "-5", "-$5.00"},
	{`[$CHF-807]\ 0.00`, "5", "CHF 5.00"},
	{accounting, "-1234.5", "$(1,234.50)"},
	{accounting, "0", "$-"},
	{"#,##0;[Red]#,##0", "-5", "-5"},
	{`0" EUR";[Red]0" EUR"`, "-5", "-5 EUR"},
	{`0" DR";0" CR"`, "-5", "5 CR"},
	{"0;-0;;@", "0", ""},
	{`[<=9999999]###\-####;\(###\)\ ###\-####`, "5551234567", "(555) 123-4567"},
	{`[>=1000000]0.0,,"M";[>=1000]0,"K";0`, "45352", "45K"},
	{`[>=1000000]0.0,,"M";[>=1000]0,"K";0`, "-5", "-5"},
	{Builtin(14), "45352.75", "2024-03-01"},
	{"DD.MM.YY", "45352", "2024-03-01"},
	{"m/d/yy h:mm AM/PM", "45352.749999999", "2024-03-01 18:00"},
	{`[$-411]ggge"年"m"月"d"日"`, "45352", "2024-03-01"},
	{`[$-F800]dddd\,\ mmmm\ dd\,\ yyyy`, "45352", "Friday 2024-03-01"},
	{`"Q1 "yyyy`, "45352", "Q1 2024"},
	{`hh:mm "UTC"`, "0.75", "18:00 UTC"},
	{`h:mm AM/PM\ \E\S\T`, "0.75", "18:00 EST"},
	{`yyyy-mm-dd"T"hh:mm:ss.000"Z"`, "45352.75", "2024-03-01 18:00:00Z"},
	{`d "de" mmmm "de" yyyy "(est.)"`, "45352", "2024-03-01 (est.)"},
	{`dd/mm/yyyy "not before" hh:mm`, "45352.75", "2024-03-01 18:00 (not before)"},
	{`[h]" h "mm" min late"`, "1.25", "30:00 late"},
	{`上午/下午h"时"mm"分"`, "0.75", "18:00"},
	{"d/m/bbbb", "45352", "2024-03-01"},
	{"mmm-yy", "45352", "Mar 2024"},
	{"yyyy-mm-dd", "59", "1900-02-28"},
	{"yyyy-mm-dd", "61", "1900-03-01"},
	{"yyyy-mm-dd", "1e9", "1000000000"},
	{"h:mm", "0.375", "09:00"},
	{"mm:ss.0", "0.00071181", "01:01.5"},
	{"[h]:mm", "1.25", "30:00"},
	{"[mm]:ss", "-0.0625", "-90:00"},
}

func TestNumbersAreShownAsTheirFormatSays(t *testing.T) {
	for _, c := range shown {
		if got := Parse(c.code).Number(c.stored, false); got != c.want {
			t.Errorf("%s in %s is %q, want %q", c.stored, c.code, got, c.want)
		}
	}
	if got := Parse(`0;0;0;"No. "@`).Text("A7"); got != "No. A7" {
		t.Errorf("a text is %q", got)
	}
}

func FuzzNumber(f *testing.F) {
	for _, c := range shown {
		value, _ := strconv.ParseFloat(c.stored, 64)
		f.Add(c.code, value)
	}
	f.Fuzz(func(t *testing.T, code string, value float64) {
		got := Parse(code).Number(strconv.FormatFloat(value, 'g', -1, 64), value > 1)
		if utf8.ValidString(code) && !utf8.ValidString(got) || len(got) > 500+2*len(code) {
			t.Errorf("%v in %q is %q", value, code, got)
		}
	})
}
