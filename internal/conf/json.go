package conf

import (
	"encoding/json"
	"fmt"
	"strings"
	"unicode"
	"unicode/utf8"
)

// ParseJSON reads one JSON value as people type it: with comments, trailing
// commas, single quotes, bare keys, and tabs or line breaks inside a text. It
// returns nil for an empty text, and for a broken one, which it reports.
func ParseJSON(text string, source Source) *Value {
	p := &jsonParser{source: &source, rest: text, line: max(source.FirstLine, 1)}
	if p.skipSpace(); p.rest == "" {
		return nil
	}
	root := p.value("", 0)
	if p.skipSpace(); p.rest != "" {
		p.unexpected("the end of the file", "check that the brackets match")
	}
	if p.failed {
		return nil
	}
	return root
}

type jsonParser struct {
	source *Source
	rest   string
	line   int
	// spanning is the line on which the last text began, if it held a line break.
	// A fault right after such a text is most likely a missing quote.
	spanning int
	failed   bool
}

// fail reports the first fault and ends the parse.
func (p *jsonParser) fail(line int, format string, args ...any) {
	if !p.failed {
		p.source.Report(Fault{Line: line, Message: "invalid JSON: " + fmt.Sprintf(format, args...)})
	}
	p.failed, p.rest = true, ""
}

func (p *jsonParser) unexpected(wanted, remedy string) {
	found, _, _ := strings.Cut(p.rest, "\n")
	switch first, _ := utf8.DecodeRuneInString(p.rest); {
	case p.spanning != 0:
		p.fail(p.spanning, "a text starts here and does not end on its line; close the quotes")
		return
	case strings.ContainsRune("“”„‘’", first):
		remedy = `use straight quotes (")`
	case first == '`':
		remedy = "remove the lines of ```"
	case first == '#':
		remedy = "start a comment with //"
	}
	p.fail(p.line, "expected %s, found %.20q; %s", wanted, found, remedy)
}

func (p *jsonParser) advance(n int) {
	p.line += strings.Count(p.rest[:n], "\n")
	p.rest = p.rest[n:]
}

func (p *jsonParser) skipSpace() {
	for {
		trimmed := strings.TrimLeftFunc(p.rest, func(r rune) bool {
			return unicode.IsSpace(r) || r == '\ufeff' || r == '\u200b'
		})
		p.advance(len(p.rest) - len(trimmed))
		switch {
		case strings.HasPrefix(p.rest, "//"):
			comment, _, _ := strings.Cut(p.rest, "\n")
			p.advance(len(comment))
		case strings.HasPrefix(p.rest, "/*"):
			comment, _, closed := strings.Cut(p.rest[2:], "*/")
			if !closed {
				p.fail(p.line, "a comment starts here and never ends; add */")
				return
			}
			p.advance(len(comment) + len("/**/"))
		default:
			return
		}
	}
}

// take consumes mark if it comes next.
func (p *jsonParser) take(mark string) (found bool) {
	p.skipSpace()
	if p.rest, found = strings.CutPrefix(p.rest, mark); found {
		p.spanning = 0
	}
	return found
}

func (p *jsonParser) atQuote() bool {
	return p.rest != "" && (p.rest[0] == '"' || p.rest[0] == '\'')
}

// word returns the bare word that comes next, without consuming it.
func (p *jsonParser) word() string {
	after := strings.TrimLeftFunc(p.rest, func(r rune) bool {
		return unicode.IsLetter(r) || unicode.IsDigit(r) || strings.ContainsRune("_$+-.", r)
	})
	return p.rest[:len(p.rest)-len(after)]
}

func (p *jsonParser) value(key string, depth int) *Value {
	p.skipSpace()
	v := &Value{source: p.source, key: key, line: p.line}
	switch word := strings.ToLower(p.word()); {
	case depth > maxDepth:
		p.fail(p.line, "the values nest more than %d deep; flatten them", maxDepth)
	case p.take("{"):
		v.kind = mapping
		firstLines := map[string]int{}
		p.items("}", func() { p.member(v, firstLines, depth) })
	case p.take("["):
		v.kind = list
		p.items("]", func() { v.items = append(v.items, p.value(key, depth+1)) })
	case p.atQuote():
		v.kind, v.text, v.quoted = scalar, p.text(), true
		v.expand()
	case word == "null":
		p.advance(len(word))
	case json.Valid([]byte(word)):
		v.kind, v.text, v.written = scalar, word, word
		p.advance(len(word))
	case p.rest == "":
		p.fail(p.line, "the file ends where a value should be; complete it")
	case word == "":
		p.unexpected("a value", "add one, or remove the comma before it")
	default:
		p.unexpected("a value", "put text in double quotes")
	}
	return v
}

// items calls read for each item up to the closing bracket.
func (p *jsonParser) items(closing string, read func()) {
	opened := p.line
	for mayFollow := true; !p.take(closing); mayFollow = p.take(",") {
		switch {
		case p.rest == "":
			p.fail(opened, "the bracket opened here is never closed; add %s", closing)
			return
		case p.rest[0] == '}' || p.rest[0] == ']':
			p.unexpected(closing, fmt.Sprintf("close the bracket opened on line %d", opened))
		case !mayFollow:
			p.unexpected("a comma or "+closing, `add a comma before it, or write a quote inside a text as \"`)
		default:
			read()
		}
	}
}

func (p *jsonParser) member(object *Value, firstLines map[string]int, depth int) {
	line, name := p.line, p.word()
	switch {
	case p.atQuote():
		name = p.text()
	case name == "":
		p.unexpected("a key", `write "key": value`)
	default:
		p.advance(len(name))
	}
	if !p.take(":") {
		p.unexpected(fmt.Sprintf("a colon after %.40q", name), `write "key": value`)
	}
	item := p.value(name, depth+1)
	item.line = line
	switch first, seen := firstLines[name]; {
	case p.failed:
	case seen:
		item.duplicate(first)
	default:
		firstLines[name] = line
		object.items = append(object.items, item)
	}
}

// text reads a quoted text by rewriting it as strict JSON.
func (p *jsonParser) text() string {
	opened, mark := p.line, p.rest[0]
	strict := []byte{'"'}
	for i := 1; i < len(p.rest); i++ {
		switch c := p.rest[i]; {
		case c == mark:
			if p.advance(i + 1); p.line != opened {
				p.spanning = opened
			}
			var text string
			_ = json.Unmarshal(append(strict, '"'), &text) // Each escape was checked.
			return text
		case strings.HasPrefix(p.rest[i:], `\'`):
			strict = append(strict, '\'')
			i++
		case c == '\\' && isEscape(p.rest[i+1:]):
			strict = append(strict, c, p.rest[i+1])
			i++
		case c == '\\':
			p.advance(i)
			p.fail(p.line, `%.2s is not an escape; write each backslash twice, as in "C:\\Tools"`, strings.TrimSpace(p.rest))
			return ""
		case c < ' ' || c == '"':
			strict = fmt.Appendf(strict, `\u%04x`, c)
		default:
			strict = append(strict, c)
		}
	}
	p.fail(opened, "a text starts here and never ends; close the quotes")
	return ""
}

// isEscape reports whether JSON allows a backslash before text.
func isEscape(text string) bool {
	if digits, ok := strings.CutPrefix(text, "u"); ok {
		return len(digits) >= 4 && strings.Trim(digits[:4], "0123456789abcdefABCDEF") == ""
	}
	return text != "" && strings.IndexByte(`"\/bfnrt`, text[0]) >= 0
}
