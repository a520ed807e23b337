package schema

import (
	"regexp"
	"strings"
	"sync"
	"unicode/utf8"
)

// A pattern is compiled on first use. An expression is nil if Go cannot compile it.
type pattern struct {
	source        string
	exact, folded func() *regexp.Regexp
}

func newPattern(source string) *pattern {
	compile := func(flags string) func() *regexp.Regexp {
		return sync.OnceValue(func() *regexp.Regexp {
			// Go spells ECMAScript's \u00e9 as \x{00e9}.
			compiled, _ := regexp.Compile(flags + escapes().ReplaceAllStringFunc(source, func(escape string) string {
				if len(escape) == len(`\u0000`) {
					return `\x{` + escape[2:] + `}`
				}
				return escape
			}))
			return compiled
		})
	}
	return &pattern{source, compile(""), compile("(?i)")}
}

func lazily(expression string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(expression) })
}

var (
	escapes = lazily(`\\u[[:xdigit:]]{4}|\\.`)
	// otherSyntax finds what Go compiles with another meaning: [^], {,3}, \<, sets inside
	// or between sets, an escape that was escaped twice, and the slashes of a literal.
	otherSyntax = lazily(`\[\^?\]|\{,\d|\\[<>]|\[(?:[^\]\\]|\\.)*(?:\[|&&|--|~~)|\\\\[dws.]|^/.*/[a-z]*$`)
	// wideClasses finds what has another meaning beyond ASCII.
	wideClasses = lazily(`(?i)\\[wdsbpux]|\.|\[\^|[^[:ascii:]]`)
)

// match reports whether text matches as Go reads the pattern, and whether every likely reader agrees.
func (l *leniency) match(p *pattern, text string) (matches, sure bool) {
	re := p.exact()
	if re == nil {
		return false, false
	}
	if matches = re.MatchString(text); !l.foreign {
		return matches, true
	}
	// Python's $ passes over a last line break, and zod leaves out a pattern's flags.
	disputed := strings.ContainsAny(text, "\r\n\v") || otherSyntax().MatchString(p.source) ||
		utf8.RuneCountInString(text) < len(text) && wideClasses().MatchString(p.source) ||
		!matches && p.folded() != nil && p.folded().MatchString(text)
	return matches, !disputed
}
