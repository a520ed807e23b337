// Package numfmt shows a cell's value as its number format does, such as `#,##0.00 "kg"`.
//
// Dates and times come out in ISO 8601, because 01/02/24 means another day in each country.
package numfmt

import (
	"cmp"
	"math"
	"regexp"
	"slices"
	"strconv"
	"strings"
)

// maxCode is the size in bytes of the longest format that Excel allows.
const maxCode = 4 * 255

// A Format is a parsed format code. The zero value is the General format.
type Format []section

type section struct {
	tokens []token
	// operator and bound are a condition, such as [>=1000].
	operator string
	bound    float64
	// layout is for [time.Time.Format], and elapsed is the unit of a duration such as [h]:mm.
	layout  string
	elapsed byte
	// before and after are the words around a date or a time.
	before, after string
}

// A token is a symbol of the format language in lower case, or else literal text.
type token struct{ symbol, literal string }

// Builtin returns the code of a format that workbooks name only by its number.
func Builtin(id int) string {
	switch {
	case id >= 14 && id <= 16, id >= 27 && id <= 31, id == 36, id >= 50 && id <= 58, id >= 71 && id <= 73, id == 81:
		return "yyyy-mm-dd"
	case id == 18, id == 20, id == 32, id == 34, id == 75:
		return "h:mm"
	case id == 19, id == 21, id == 33, id == 35, id == 76:
		return "h:mm:ss"
	}
	return builtin[id]
}

var builtin = map[int]string{
	1: "0", 2: "0.00", 3: "#,##0", 4: "#,##0.00", 5: "$#,##0", 6: "$#,##0", 7: "$#,##0.00", 8: "$#,##0.00",
	9: "0%", 10: "0.00%", 11: "0.00E+00", 17: "mmm-yy", 22: "yyyy-mm-dd h:mm",
	37: "#,##0", 38: "#,##0", 39: "#,##0.00", 40: "#,##0.00", 41: "#,##0", 42: "$#,##0", 43: "#,##0.00", 44: "$#,##0.00",
	45: "mm:ss", 46: "[h]:mm:ss", 47: "mm:ss.0", 48: "0.0E+0",
}

var (
	lexeme    = regexp.MustCompile(`(?is)"[^"]*"|\[[^\]]*\]|[\\_*].|general|am/pm|a/p|e[+-]|y+|m+|d+|h+|s+|e+|g+|a{3,}|b{2,}|.`)
	negative  = regexp.MustCompile(`(?i)[-−(▲△▼↓]|\b[CD]R\b`)
	condition = regexp.MustCompile(`^\[(<=|>=|<>|<|>|=)(.*)\]$`)
	symbol    = regexp.MustCompile(`^([0#?.,%/@]|general|am/pm|a/p|e[+-]|[ymdhseg]+|a{3,}|b{2,}|\[[hms]+\])$`)
)

// Parse reads a format code. What it does not understand, it takes as text to show.
func Parse(code string) Format {
	if code == "" || len(code) > maxCode || strings.EqualFold(code, "general") {
		return nil
	}
	format := Format{{}}
	for _, word := range lexeme.FindAllString(code, -1) {
		s, lower := &format[len(format)-1], strings.ToLower(word)
		switch {
		case word == ";":
			format = append(format, section{})
		case symbol.MatchString(lower):
			s.tokens = append(s.tokens, token{symbol: lower})
		case condition.MatchString(word):
			match := condition.FindStringSubmatch(word)
			s.operator = match[1]
			s.bound, _ = strconv.ParseFloat(match[2], 64)
		default:
			if text := literal(word); text != "" {
				s.tokens = append(s.tokens, token{literal: text})
			}
		}
	}
	for i := range format {
		format[i].findLayout()
	}
	return format
}

func literal(word string) string {
	switch word[0] {
	case '"':
		return strings.Trim(word, `"`)
	case '\\':
		return word[1:]
	case '_', '*': // padding
		return ""
	case '[': // a currency with its locale, or a colour
		if currency, ok := strings.CutPrefix(strings.TrimSuffix(word, "]"), "[$"); ok {
			currency, _, _ = strings.Cut(currency, "-")
			return currency
		}
		return ""
	}
	return word
}

// Text shows a cell that holds text.
func (f Format) Text(text string) string {
	if len(f) == 0 {
		return text
	}
	tokens := f[len(f)-1].tokens
	at := slices.Index(tokens, token{symbol: "@"})
	if at < 0 {
		return text
	}
	return literals(tokens[:at]) + text + literals(tokens[at:])
}

func literals(tokens []token) (text string) {
	for _, t := range tokens {
		text += t.literal
	}
	return text
}

// Number shows a cell that holds a number. Dates count from 1904 if the workbook says so.
func (f Format) Number(stored string, from1904 bool) string {
	value, err := strconv.ParseFloat(strings.TrimSpace(stored), 64)
	if err != nil || math.IsNaN(value) || math.IsInf(value, 0) {
		return stored
	}
	s, signed := f.choose(value)
	switch {
	case len(stored) > 15 && strings.Trim(stored, "-0123456789") == "" && (s == nil || len(s.tokens) == 1):
		return stored // an id, with more digits than a float holds
	case s == nil:
		return general(value)
	case s.elapsed != 0:
		return s.before + s.duration(value) + s.after
	case s.layout != "":
		return s.before + s.date(value, from1904) + s.after
	}
	text := strings.TrimSpace(s.number(math.Abs(value)))
	if value < 0 && strings.ContainsAny(text, "123456789") && (signed || !negative.MatchString(text)) {
		return "-" + text // also where only a colour would tell
	}
	return text
}

// choose returns the section for a value, and whether that leaves the sign to be added.
func (f Format) choose(value float64) (s *section, signed bool) {
	if n := len(f); n > 0 && slices.Contains(f[n-1].tokens, token{symbol: "@"}) {
		f = f[:n-1]
	}
	for i := range min(len(f), 3) {
		s = &f[i]
		operator := s.operator
		if i == 0 && len(f) == 2 {
			operator = cmp.Or(operator, ">=")
		} else if i < 2 && len(f) > 2 {
			operator = cmp.Or(operator, [2]string{">", "<"}[i])
		}
		if operator == "" || strings.Contains(operator, [3]string{"<", "=", ">"}[1+cmp.Compare(value, s.bound)]) {
			return s, i == 0 && s.operator == ""
		}
	}
	return nil, true
}

// general keeps the 15 digits that Excel does, so that 0.1+0.2 shows as 0.3.
func general(value float64) string {
	text := strconv.FormatFloat(value, 'G', 15, 64)
	if size := math.Abs(value); strings.Contains(text, "E") && size > 1e-10 && size < 1e21 {
		value, _ = strconv.ParseFloat(text, 64)
		return strconv.FormatFloat(value, 'f', -1, 64)
	}
	return text
}
