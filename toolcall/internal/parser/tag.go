package parser

import "strings"

// A tag is the attributes that matter, of ` name="x" string="true">` or of `=x>`.
type tag struct{ name, isString string }

// tag reads the rest of an opening tag.
func (r *bodyReader) tag() tag {
	t, end, ok := r.tagAt(0)
	if r.take(end); !ok {
		r.expected("the > that ends a tag")
	}
	return t
}

// tagAt looks at the rest of the tag at offset i, and returns where it ends or goes wrong.
func (r *bodyReader) tagAt(i int) (t tag, end int, ok bool) {
	limit := i + maxTag
	run := func(in func(byte) bool) string {
		start := i
		i = r.past(i, limit-i, in)
		return r.rest[start:i]
	}
	for run(isSpace); r.at(i) != '>'; run(isSpace) {
		attribute := run(isWordByte)
		if run(isSpace); r.at(i) != '=' || i >= limit {
			return t, i, false
		}
		i++
		run(isSpace)
		var value string
		if quote := r.at(i); isQuote(quote) {
			i++
			if value = run(func(c byte) bool { return c != quote && c != '\n' }); r.at(i) != quote {
				return t, i, false
			}
			i++
		} else {
			value = strings.TrimSpace(run(func(c byte) bool { return c != '>' && c != '<' && c != '\n' && (attribute == "" || !isSpace(c)) }))
		}
		switch attribute {
		case "", "name":
			t.name = value
		case "string":
			t.isString = value
		}
	}
	return t, i + 1, true
}
