package guide

import (
	"regexp/syntax"
	"strings"
	"unicode"
)

// regroup puts a text's spaces, hyphens and brackets where a pattern of fixed length wants
// them, as in 555-0134 for "555 0134". It returns "" if the rest has another length than the pattern.
func regroup(text, pattern string) string {
	parsed, err := syntax.Parse(pattern, syntax.Perl)
	if err != nil {
		return ""
	}
	isMark := func(r rune) bool { return unicode.IsSpace(r) || strings.ContainsRune("-()", r) }
	rest := []rune(strings.Join(strings.FieldsFunc(text, isMark), ""))
	var laid []rune
	var lay func(*syntax.Regexp) bool
	next := func() bool {
		if len(rest) == 0 {
			return false
		}
		laid, rest = append(laid, rest[0]), rest[1:]
		return true
	}
	lay = func(part *syntax.Regexp) (ok bool) {
		switch ok = true; part.Op {
		case syntax.OpBeginText, syntax.OpEndText:
		case syntax.OpCharClass:
			ok = next()
		case syntax.OpLiteral:
			for _, r := range part.Rune {
				if isMark(r) {
					laid = append(laid, r)
				} else {
					ok = ok && next()
				}
			}
		case syntax.OpConcat, syntax.OpCapture:
			for _, sub := range part.Sub {
				ok = ok && lay(sub)
			}
		default:
			ok = false
		}
		return ok
	}
	if !lay(parsed.Simplify()) || len(rest) > 0 {
		return ""
	}
	return string(laid)
}
