// Package gbnftest reads grammars for tests.
//
//	ok := gbnftest.Parse(t, gbnf).Accepts(text)
package gbnftest

import (
	"math/rand/v2"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"
)

// A Grammar is a parsed grammar, which can recognise texts and make them up. It
// reads the part of llama.cpp's notation that this package writes.
type Grammar map[string][][]term

// A term is a rule or a class of characters, repeated.
type term struct {
	rule        string
	ranges      [][2]rune
	negated     bool
	least, most int
}

const unbounded = 1 << 30

var (
	gbnfToken = regexp.MustCompile(`^ *(?:(\|)|("[^"]*"|\[[^\]]*\]|[a-z0-9]+)(\*|\+|\?|\{\d+(?:,\d+)?\})?)`)
	gbnfChar  = regexp.MustCompile(`(?s)\\x..|\\.|.`)
)

// Parse fails the test if the grammar is not well formed.
func Parse(t testing.TB, text string) Grammar {
	t.Helper()
	g := Grammar{}
	for line := range strings.Lines(text) {
		name, body, _ := strings.Cut(strings.TrimSuffix(line, "\n"), " ::= ")
		if g[name] != nil || body == "" {
			t.Fatalf("a rule is empty or defined twice: %s", line)
		}
		g[name] = [][]term{nil}
		for body != "" {
			token := gbnfToken.FindStringSubmatch(body)
			if token == nil {
				t.Fatalf("cannot read %q in %s", body, line)
			}
			if body = body[len(token[0]):]; token[1] != "" {
				g[name] = append(g[name], nil)
				continue
			}
			last := &g[name][len(g[name])-1]
			*last = append(*last, termsOf(token[2], token[3])...)
		}
	}
	for name, alternatives := range g {
		for _, used := range slices.Concat(alternatives...) {
			if used.rule != "" && g[used.rule] == nil {
				t.Fatalf("%s uses the undefined %s", name, used.rule)
			}
		}
	}
	return g
}

func termsOf(text, repeat string) (terms []term) {
	one := term{least: 1, most: 1}
	switch repeat {
	case "":
	case "?":
		one.least = 0
	case "*":
		one.least, one.most = 0, unbounded
	case "+":
		one.most = unbounded
	default:
		counts := strings.Split(strings.Trim(repeat, "{}"), ",")
		one.least, _ = strconv.Atoi(counts[0])
		one.most, _ = strconv.Atoi(counts[len(counts)-1])
	}
	if text[0] != '"' && text[0] != '[' {
		one.rule = text
		return []term{one}
	}
	inner := text[1 : len(text)-1]
	if text[0] == '[' {
		inner, one.negated = strings.CutPrefix(inner, "^")
	}
	decode := func(char string) rune {
		r, _, _, _ := strconv.UnquoteChar(char, 0)
		return r
	}
	for chars := gbnfChar.FindAllString(inner, -1); len(chars) > 0; chars = chars[1:] {
		span := [2]rune{decode(chars[0]), decode(chars[0])}
		if text[0] == '"' {
			one.ranges = [][2]rune{span}
			terms = append(terms, one)
			continue
		}
		if len(chars) > 2 && chars[1] == "-" {
			span[1], chars = decode(chars[2]), chars[2:]
		}
		one.ranges = append(one.ranges, span)
	}
	if text[0] == '[' {
		return []term{one}
	}
	return terms
}

func (t term) has(r rune) bool {
	return t.negated != slices.ContainsFunc(t.ranges, func(span [2]rune) bool { return span[0] <= r && r <= span[1] })
}

// Accepts reports whether the grammar matches the whole text.
func (g Grammar) Accepts(text string) bool {
	m := matcher{g, []rune(text), map[place][]int{}}
	return slices.Contains(m.rule("root", 0), len(m.text))
}

type place struct {
	rule string
	at   int
}

// A matcher finds everywhere that a rule can end. Left recursion, which llama.cpp refuses, overflows its stack.
type matcher struct {
	Grammar
	text []rune
	ends map[place][]int
}

func (m matcher) rule(name string, at int) []int {
	ends, known := m.ends[place{name, at}]
	if known {
		return ends
	}
	for _, sequence := range m.Grammar[name] {
		reached := []int{at}
		for _, t := range sequence {
			reached = m.term(t, reached)
		}
		ends = append(ends, reached...)
	}
	slices.Sort(ends)
	m.ends[place{name, at}] = slices.Compact(ends)
	return m.ends[place{name, at}]
}

func (m matcher) term(t term, from []int) (ends []int) {
	for n := 0; len(from) > 0 && n <= t.most; n++ {
		if n >= t.least {
			ends = append(ends, from...)
		}
		var next []int
		for _, at := range from {
			switch {
			case n == t.most:
			case t.rule != "":
				next = append(next, m.rule(t.rule, at)...)
			case at < len(m.text) && t.has(m.text[at]):
				next = append(next, at+1)
			}
		}
		slices.Sort(next)
		from = slices.Compact(next)
	}
	return ends
}

// Sample makes up a text, or gives up on one that grows too long. Where any
// character may stand it favours those that mean something to a parser.
func (g Grammar) Sample(random *rand.Rand) (string, bool) {
	var out []rune
	alphabet := []rune("<>/|\"'`\\{}[](),:;= \n\tab_01é😀")
	var write func(name string, depth int) bool
	write = func(name string, depth int) bool {
		sequence := g[name][random.IntN(len(g[name]))]
		for _, t := range sequence {
			for n := 0; n < t.least || n < t.most && random.IntN(5) < 3; n++ {
				switch {
				case depth > 200 || len(out) > 2000:
					return false
				case t.rule != "":
					if !write(t.rule, depth+1) {
						return false
					}
				case t.negated:
					allowed := slices.DeleteFunc(slices.Clone(alphabet), func(r rune) bool { return !t.has(r) })
					out = append(out, allowed[random.IntN(len(allowed))])
				default:
					span := t.ranges[random.IntN(len(t.ranges))]
					out = append(out, span[0]+random.Int32N(span[1]-span[0]+1))
				}
			}
		}
		return true
	}
	finished := write("root", 0)
	return string(out), finished
}
