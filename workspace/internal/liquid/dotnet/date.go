package dotnet

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"time"
	"unicode/utf8"
)

// Date writes t in a standard format, such as "D", or a custom one, such as "yyyy-MM-dd".
func (c *Culture) Date(t time.Time, format string) (string, error) {
	switch format {
	case "o", "O":
		return t.Format("2006-01-02T15:04:05.0000000-07:00"), nil
	case "r", "R":
		return t.UTC().Format("Mon, 02 Jan 2006 15:04:05 GMT"), nil
	case "s":
		return t.Format("2006-01-02T15:04:05"), nil
	case "u":
		return t.UTC().Format(time.DateTime) + "Z", nil
	case "U":
		t, format = t.UTC(), "F"
	}
	if !c.gregorian {
		return "", fmt.Errorf("the culture %s does not use the Gregorian calendar, and no other is supported; choose another culture", c.name)
	}
	if utf8.RuneCountInString(format) > 1 {
		return c.customDate(t, format)
	}
	standard, known := map[string]string{
		"d": c.shortDate, "D": c.longDate, "t": c.shortTime, "T": c.longTime,
		"f": c.longDate + " " + c.shortTime, "F": c.longDate + " " + c.longTime,
		"g": c.shortDate + " " + c.shortTime, "G": c.shortDate + " " + c.longTime, "": c.shortDate + " " + c.longTime + " zzz",
		"m": c.monthDay, "M": c.monthDay, "y": c.yearMonth, "Y": c.yearMonth,
	}[format]
	if !known {
		return "", fmt.Errorf(`%q is no format for a date; write one of d D f F g G M O R s t T u U Y, or a pattern such as "yyyy-MM-dd"`, format)
	}
	return c.customDate(t, standard)
}

// dateToken matches quoted text, an escaped character, a field, or any one character.
var dateToken = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?s)'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*"|[\\%].|d+|f+|F+|g+|h+|H+|m+|M+|s+|t+|y+|z+|.`)
})

func (c *Culture) customDate(t time.Time, format string) (string, error) {
	tokens := dateToken().FindAllString(format, -1)
	months := c.months
	if slices.Contains(tokens, "d") || slices.Contains(tokens, "dd") {
		months = c.monthsWithDay
	}
	var out []byte
	for _, token := range tokens {
		if len(token) > 1 && token[0] == '%' {
			if token = token[1:]; len(token) != 1 || !strings.ContainsAny(token, "dfFghHKmMstyz") {
				return "", fmt.Errorf(`%.40q is no .NET format; write one such as "yyyy-MM-dd", or use the date filter`, format)
			}
		}
		switch first := token[0]; {
		case len(token) == 1 && strings.ContainsAny(token, `'"\%`):
			return "", fmt.Errorf(`the format %.40q has a stray %s; put a backslash before it`, format, token)
		case first == '\'' || first == '"':
			for quoted := token[1 : len(token)-1]; quoted != ""; quoted = quoted[1:] {
				quoted = strings.TrimPrefix(quoted, `\`)
				out = append(out, quoted[0])
			}
		case first == 'f' || first == 'F':
			if len(token) > 7 {
				return "", fmt.Errorf("the format %.40q has more than 7 digits for a part of a second; shorten it", format)
			}
			digits := padded(t.Nanosecond(), 9)[:len(token)]
			if first == 'F' {
				digits = strings.TrimRight(digits, "0")
			}
			if out = append(out, digits...); digits == "" && len(out) > 0 && out[len(out)-1] == '.' {
				out = out[:len(out)-1]
			}
		default:
			out = append(out, c.dateField(t, token, months)...)
		}
	}
	return string(out), nil
}

func (c *Culture) dateField(t time.Time, token string, months [2]string) string {
	n := len(token)
	number := func(value int) string { return padded(value, min(n, 2)) }
	nameOrNumber := func(names [2]string, index, value int) string {
		if n < 3 {
			return number(value)
		}
		return strings.Split(names[min(n-3, 1)], "|")[index]
	}
	switch token[0] {
	case 'd':
		return nameOrNumber(c.days, int(t.Weekday()), t.Day())
	case 'M':
		return nameOrNumber(months, int(t.Month())-1, int(t.Month()))
	case 'y':
		if n < 3 {
			return number(t.Year() % 100)
		}
		return padded(t.Year(), n)
	case 'h':
		return number((t.Hour()+11)%12 + 1)
	case 'H':
		return number(t.Hour())
	case 'm':
		return number(t.Minute())
	case 's':
		return number(t.Second())
	case 't':
		half := [...]string{c.am, c.pm}[t.Hour()/12]
		if n == 1 {
			return fmt.Sprintf("%.1s", half)
		}
		return half
	case 'z', 'K':
		offset := t.Format("-07:00")
		switch token {
		case "z":
			return offset[:1] + strings.TrimPrefix(offset[1:3], "0")
		case "zz":
			return offset[:3]
		}
		return offset
	case 'g':
		return c.era
	case ':':
		return c.timeSeparator
	case '/':
		return c.dateSeparator
	}
	return strings.TrimPrefix(token, `\`)
}

// MonthFirst reports whether the culture's short dates have the month before the day.
func (c *Culture) MonthFirst() bool {
	return strings.Index(c.shortDate, "M") < strings.Index(c.shortDate, "d")
}
