// Package dotnet writes numbers and dates as .NET's format strings say, for Fluid's filters.
//
//	culture, err := dotnet.FindCulture("de-DE")
//	text, err := culture.Date(time.Now(), "dddd, d. MMMM")
package dotnet

import (
	_ "embed" // for the table of cultures
	"fmt"
	"strconv"
	"strings"
	"sync"
)

//go:embed cultures.tsv
var cultureTable string

// A Culture is how people in one place write numbers and dates.
type Culture struct {
	// Language is the English name of the culture's language, and NativeLanguage its own.
	Language, NativeLanguage string

	name                           string
	number, currency, percent      style
	currencyDecimals               int
	minus, plus, perCent, perMille string

	gregorian                                 bool
	dateSeparator, timeSeparator, am, pm, era string
	shortDate, longDate, shortTime, longTime  string
	monthDay, yearMonth                       string
	// These have the short names and then the long ones, each joined by "|".
	// Some languages change a month's name beside the number of a day.
	days, months, monthsWithDay [2]string
}

// A style is the way to write one kind of number.
type style struct {
	point, separator string
	// groups has a digit for the size of each group, from the right. The last one repeats.
	groups string
	// In positive and negative, "#" stands for the number.
	positive, negative string
}

var cultures = sync.OnceValue(func() map[string]*Culture {
	all := map[string]*Culture{}
	var above Culture
	var decimals, calendar string
	for line := range strings.Lines(cultureTable) {
		if line[0] == '#' {
			continue
		}
		c := above
		columns := []*string{&c.name, &c.Language, &c.NativeLanguage}
		for _, s := range []*style{&c.number, &c.currency, &c.percent} {
			columns = append(columns, &s.point, &s.separator, &s.groups, &s.positive, &s.negative)
		}
		columns = append(columns, &decimals, &c.minus, &c.plus, &c.perCent, &c.perMille,
			&calendar, &c.dateSeparator, &c.timeSeparator, &c.am, &c.pm, &c.era,
			&c.shortDate, &c.longDate, &c.shortTime, &c.longTime, &c.monthDay, &c.yearMonth,
			&c.days[0], &c.days[1], &c.months[0], &c.months[1], &c.monthsWithDay[0], &c.monthsWithDay[1])
		for i, field := range strings.Split(strings.TrimRight(line, "\r\n"), "\t") {
			if field != "=" {
				*columns[i] = field
			}
		}
		c.currencyDecimals, _ = strconv.Atoi(decimals) // generated
		c.gregorian = calendar == "gregorian"
		all[c.name], above = &c, c
	}
	// ICU lists these only with their scripts.
	for short, full := range map[string]string{"zh-cn": "zh-hans-cn", "zh-sg": "zh-hans-sg", "zh-tw": "zh-hant-tw", "zh-hk": "zh-hant-hk", "zh-mo": "zh-hant-mo"} {
		all[short] = all[full]
	}
	return all
})

// FindCulture takes a name such as "fr" or "en-GB". The name "" is .NET's invariant culture.
func FindCulture(name string) (*Culture, error) {
	if c := cultures()[strings.ToLower(strings.ReplaceAll(strings.TrimSpace(name), "_", "-"))]; c != nil {
		return c, nil
	}
	return nil, fmt.Errorf(`the culture %.40q is unknown; write one such as "en-US" or "de"`, name)
}

// IsLanguage reports whether a word is the English or the native name of a culture's language.
func IsLanguage(word string) bool {
	for _, c := range cultures() {
		if strings.EqualFold(word, c.Language) || strings.EqualFold(word, c.NativeLanguage) {
			return true
		}
	}
	return false
}
