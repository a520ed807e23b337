package grammar

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// nothing is the expression for no text.
const nothing = `""`

// A builder collects GBNF rules. Its methods return expressions that can stand
// in a sequence, but need a rule or brackets before they are repeated.
type builder struct {
	text  strings.Builder
	names map[string]string // of rules, by their body
	count int
}

// reserve names a rule that is defined later, so that it can refer to itself.
func (b *builder) reserve() string {
	b.count++
	return "r" + strconv.Itoa(b.count)
}

func (b *builder) define(name string, alternatives ...string) {
	fmt.Fprintf(&b.text, "%s ::= %s\n", name, strings.Join(alternatives, " | "))
}

// rule returns the name of a rule with these alternatives. Equal rules are
// shared. Repeating a name rather than a bracket also keeps clear of llama.cpp's
// limit on the rules inside a repetition.
func (b *builder) rule(alternatives ...string) string {
	body := strings.Join(alternatives, " | ")
	name, known := b.names[body]
	if !known {
		name = b.reserve()
		b.names[body] = name
		b.define(name, body)
	}
	return name
}

func (b *builder) optional(parts ...string) string { return b.rule(seq(parts...), nothing) }

// space is bounded, for a model that is denied what it wants may write blanks for ever.
func (b *builder) space() string { return b.rule(nothing, `" "`, `"\n" [ \t]{0,20}`) }

// padded matches a mark with optional space after it.
func (b *builder) padded(mark string) string { return seq(literal(mark), b.space()) }

func seq(parts ...string) string {
	parts = slices.DeleteFunc(slices.Clone(parts), func(part string) bool { return part == nothing || part == "" })
	if len(parts) == 0 {
		return nothing
	}
	return strings.Join(parts, " ")
}

func literal(text string) string { return `"` + escape(text, `"\`) + `"` }

func oneOf(characters string) string  { return "[" + escape(characters, `[]\^-`) + "]" }
func noneOf(characters string) string { return "[^" + escape(characters, `[]\^-`) + "]" }

func escape(text, special string) string {
	var out strings.Builder
	for _, r := range text {
		switch {
		case r == '\n':
			out.WriteString(`\n`)
		case r < ' ' || r == 0x7f || strings.ContainsRune(special, r):
			fmt.Fprintf(&out, `\x%02X`, r)
		default:
			out.WriteRune(r)
		}
	}
	return out.String()
}
