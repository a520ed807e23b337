package liquid

import (
	"fmt"
	"regexp"
	"strings"
	"sync"
	"unicode"
)

// A piece is literal text, or a tag. {{ x }} is the tag "echo".
type piece struct {
	line int
	// tag is empty for literal text.
	tag  string
	text string
}

var verbatimEnds = sync.OnceValue(func() map[string]*regexp.Regexp {
	return map[string]*regexp.Regexp{
		"raw":     regexp.MustCompile(`\{%-?\s*endraw\s*-?%\}`),
		"comment": regexp.MustCompile(`\{%-?\s*endcomment\s*-?%\}`),
	}
})

// scan cuts a template into pieces, with comments gone and white space trimmed.
func scan(rest string, line int) ([]piece, error) {
	var pieces []piece
	take := func(n int) string {
		taken := rest[:n]
		rest, line = rest[n:], line+strings.Count(taken, "\n")
		return taken
	}
	for {
		text := piece{line: line}
		text.text = take(nextMarkup(rest))
		if rest == "" {
			return append(pieces, text), nil
		}
		if strings.HasPrefix(rest[2:], "-") {
			text.text = strings.TrimRightFunc(text.text, unicode.IsSpace)
		}
		pieces = append(pieces, text)

		start, opener, closer := line, rest[:2], "}}"
		if opener == "{%" {
			closer = "%}"
		}
		end := markupEnd(rest, closer)
		if end < 0 {
			return nil, &Error{start, fmt.Sprintf("%s is not closed; add %s, or put literal text between {%% raw %%} and {%% endraw %%}", opener, closer)}
		}
		markup := take(end + 2)
		inner := strings.TrimSuffix(strings.TrimPrefix(markup[2:end], "-"), "-")
		tag := piece{start, "echo", strings.TrimSpace(inner)}
		if opener == "{%" {
			tag = splitTag(inner, start)
		}
		switch ending := verbatimEnds()[tag.tag]; {
		case ending != nil:
			at := ending.FindStringIndex(rest)
			if at == nil {
				return nil, unclosed(tag)
			}
			if body := take(at[0]); tag.tag == "raw" {
				pieces = append(pieces, piece{line: start, text: body})
			}
			markup = take(at[1] - at[0])
		case tag.tag == "liquid":
			pieces = append(pieces, tagLines(strings.Replace(inner, "liquid", "", 1), start)...)
		default:
			pieces = append(pieces, tag)
		}
		if markup[len(markup)-3] == '-' {
			take(len(rest) - len(strings.TrimLeftFunc(rest, unicode.IsSpace)))
		}
	}
}

func nextMarkup(text string) int {
	for i := 0; i+1 < len(text); i++ {
		if text[i] == '{' && (text[i+1] == '{' || text[i+1] == '%') {
			return i
		}
	}
	return len(text)
}

// markupEnd finds the closer outside of quotes, or else the first one.
func markupEnd(markup, closer string) int {
	isComment := strings.HasPrefix(strings.TrimLeft(markup[2:], "- \t\n"), "#")
	for i := 2; i < len(markup) && !isComment; i++ {
		if strings.HasPrefix(markup[i:], closer) {
			return i
		}
		if markup[i] == '"' || markup[i] == '\'' {
			n := quotedLength(markup[i:])
			if n < 0 {
				break
			}
			i += n - 1
		}
	}
	if i := strings.Index(markup[2:], closer); i >= 0 {
		return i + 2
	}
	return -1
}

// quotedLength measures the string that text starts with, or returns -1 if it
// does not end on its line.
func quotedLength(text string) int {
	for i := 1; i < len(text) && text[i] != '\n'; i++ {
		switch text[i] {
		case '\\':
			i++
		case text[0]:
			return i + 1
		}
	}
	return -1
}

func splitTag(inner string, line int) piece {
	inner = strings.TrimSpace(inner)
	if inner == "" || inner[0] == '#' {
		return piece{line: line}
	}
	end := strings.IndexFunc(inner, unicode.IsSpace)
	if end < 0 {
		end = len(inner)
	}
	return piece{line, inner[:end], strings.TrimSpace(inner[end:])}
}

// tagLines reads the body of {% liquid %}, which has a tag on each line.
func tagLines(body string, line int) []piece {
	var tags []piece
	for i, text := range strings.Split(body, "\n") {
		tags = append(tags, splitTag(text, line+i))
	}
	return tags
}

func unclosed(tag piece) *Error {
	return &Error{tag.line, fmt.Sprintf("{%% %s %%} is not closed; add {%% end%[1]s %%}", tag.tag)}
}
