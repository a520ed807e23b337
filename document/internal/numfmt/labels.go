package numfmt

import (
	"regexp"
	"strings"
	"unicode/utf8"
)

var (
	wording = regexp.MustCompile(`[\pL\pN]`)
	// These belong to a language's way of writing dates, which ISO 8601 replaces.
	dateUnit = regexp.MustCompile(`^\s*[年月日時时分秒년월일시분초]|上午|下午`)
	timeUnit = regexp.MustCompile(`^\s*\pL+`)
)

// findLabels keeps the words around a date or a time, as in `"Q1 "yyyy` and `hh:mm "UTC"`.
// Words among its fields follow in brackets, unless they only join the fields, as "at" does.
func (s *section) findLabels(isDate bool) {
	texts := []string{""} // what stands before each field, and after the last
	for _, t := range s.tokens {
		switch {
		case t.isField():
			texts = append(texts, "")
		case t.symbol == "," || t.symbol == "/" || t.symbol == "." && wording.MatchString(texts[len(texts)-1]):
			texts[len(texts)-1] += t.symbol
		default:
			texts[len(texts)-1] += t.literal
		}
	}
	label := func(text string) string {
		if text = dateUnit.ReplaceAllString(text, ""); wording.MatchString(text) {
			return text
		}
		return ""
	}
	last, hasUnits := texts[len(texts)-1], false
	for _, text := range texts[1:max(1, len(texts)-1)] {
		words := strings.Trim(label(text), " ,./-:()")
		if !isDate && words != "" {
			hasUnits = true
		} else if utf8.RuneCountInString(words) > 2 || strings.ContainsAny(words, "0123456789") {
			s.after += " (" + words + ")"
		}
	}
	if hasUnits { // in `h "h" mm "min"`, the last unit is not that of the whole
		last = timeUnit.ReplaceAllString(last, "")
	}
	s.before, s.after = strings.TrimLeft(label(texts[0]), " "), strings.TrimRight(strings.ReplaceAll(label(last), "  ", " "), " ")+s.after
}

func (t token) isField() bool {
	return t.symbol != "" && strings.ContainsAny(t.symbol[:1], "ymdhse[ab") && !strings.ContainsAny(t.symbol, "/+-")
}
