package shell

import (
	"path"
	"slices"
	"strings"

	"mvdan.cc/sh/v3/syntax"
)

// A word is what is known of an argument before any value is.
type word []piece

// A piece is the author's text, a placeholder, or some other expansion.
type piece struct {
	kind pieceKind
	text string
	// content is what a placeholder or an expansion may yield.
	content
	bare bool
	// variable is set for an expansion that yields a variable as it is.
	variable string
}

type pieceKind int

const (
	literal pieceKind = iota
	placeholder
	expansion
)

// A content says whose values a text may hold, and whose it may start with.
type content struct{ values, leads set }

func (c *content) add(other content) {
	c.values |= other.values
	c.leads |= other.leads
}

func holding(values set) word {
	return word{{kind: expansion, content: content{values: values}}}
}

func (w word) values() (all set) {
	for _, p := range w {
		all |= p.values
	}
	return all
}

func valuesOf(words []word) (all set) {
	for _, w := range words {
		all |= w.values()
	}
	return all
}

// head returns the pieces that may start the word.
func (w word) head() word {
	for i, p := range w {
		// Brace expansion can remove what stands before a placeholder.
		if p.kind == literal && p.text != "" && (!p.bare || p.text[0] != '{') {
			return w[:i]
		}
	}
	return w
}

func (w word) content() content {
	c := content{values: w.values()}
	for _, p := range w.head() {
		c.leads |= p.leads
	}
	return c
}

func contentOf(words []word) (all content) {
	for _, w := range words {
		all.add(w.content())
	}
	return all
}

// fields is like content, for a word that is split at its bare spaces.
func (w word) fields() content {
	c := w.content()
	for i, p := range w {
		if p.bare && strings.TrimRight(p.text, " \t\n") != p.text {
			c.add(w[i+1:].content())
		}
	}
	return c
}

// prefix returns the author's text up to the first piece that varies.
func (w word) prefix() (text string, whole bool) {
	for _, p := range w {
		if p.kind != literal {
			return text, false
		}
		text += p.text
	}
	return text, true
}

// text returns the word if it never varies, and otherwise "".
func (w word) text() string {
	if text, whole := w.prefix(); whole {
		return text
	}
	return ""
}

func (w word) isOption() bool {
	prefix, _ := w.prefix()
	return strings.HasPrefix(prefix, "-")
}

// outline returns the word with stand in place of each piece that varies.
func (w word) outline(stand string) string {
	var out strings.Builder
	for _, p := range w {
		if out.WriteString(p.text); p.kind != literal {
			out.WriteString(stand)
		}
	}
	return out.String()
}

// after drops the first n bytes of the word's prefix.
func (w word) after(n int) word {
	w = slices.Clone(w)
	for i := 0; n > 0; i++ {
		cut := min(n, len(w[i].text))
		w[i].text, n = w[i].text[cut:], n-cut
	}
	return w
}

// mayVanish reports whether the word is only bare placeholders.
func (w word) mayVanish() bool {
	return len(w) > 0 && !slices.ContainsFunc(w, func(p piece) bool { return p.kind != placeholder || !p.bare })
}

// program returns the name of the program that the word starts, without its
// folder and ".exe". It holds a "$" if it is not known.
func (w word) program() string {
	name := path.Base(strings.ReplaceAll(w.outline("$"), `\`, "/"))
	return strings.TrimSuffix(strings.ToLower(name), ".exe")
}

// isLocal reports whether the word names a file of the author's, such as ./start,
// rather than an installed program.
func (w word) isLocal() bool {
	folder, _ := path.Split(strings.ReplaceAll(w.outline("$"), `\`, "/"))
	return folder != "" && !path.IsAbs(folder) && !strings.Contains(folder, ":") && !strings.HasSuffix(folder, "bin/")
}

// word reads a word, and follows values into the commands inside it.
func (f *flow) word(node *syntax.Word, stdin set) word {
	if node == nil {
		return nil
	}
	w := f.parts(node.Parts, true, stdin)
	f.guardFolders(w)
	return w
}

func (f *flow) parts(parts []syntax.WordPart, bare bool, stdin set) (w word) {
	for _, part := range parts {
		switch part := part.(type) {
		case *syntax.Lit:
			w = append(w, f.pieces(unescaped(part.Value, bare), bare)...)
		case *syntax.SglQuoted:
			w = append(w, f.pieces(part.Value, false)...)
		case *syntax.DblQuoted:
			w = append(w, f.parts(part.Parts, false, stdin)...)
		case *syntax.ParamExp:
			w = append(w, piece{kind: expansion, content: f.expansion(part, stdin), bare: bare, variable: plainVariable(part)})
		case *syntax.ArithmExp:
			f.arithmetic(part.X, stdin)
			w = append(w, holding(0)...)
		default:
			w = append(w, holding(f.visit(part, stdin))...)
		}
	}
	return w
}

func (j *judge) pieces(text string, bare bool) (w word) {
	for before, param := range segments(text) {
		if before != "" {
			w = append(w, piece{text: before, bare: bare})
		}
		if param >= 0 && param < len(j.params) {
			w = append(w, piece{kind: placeholder, content: content{1 << param, 1 << param}, bare: bare})
		}
	}
	return w
}

// unescaped removes the backslashes that quote a character. One before a letter
// inside a bare word is more likely part of a Windows path.
func unescaped(text string, bare bool) string {
	var out strings.Builder
	for i := 0; i < len(text); i++ {
		if text[i] == '\\' && i+1 < len(text) {
			next := text[i+1]
			if strings.IndexByte("\\$`\"", next) >= 0 || bare && next < 0x80 && (i == 0 || !isNameByte(next)) {
				i++
			}
		}
		out.WriteByte(text[i])
	}
	return out.String()
}

func isNameByte(c byte) bool {
	return c == '_' || c >= '0' && c <= '9' || c|0x20 >= 'a' && c|0x20 <= 'z'
}

// plainVariable returns the name in $NAME, ${NAME:-text} or ${NAME:?text}.
func plainVariable(exp *syntax.ParamExp) string {
	if exp.Param == nil || exp.Excl || exp.Length || exp.Index != nil || exp.Slice != nil || exp.Repl != nil {
		return ""
	}
	if e := exp.Exp; e != nil && (e.Op < syntax.DefaultUnset || e.Op > syntax.ErrorUnsetOrNull ||
		e.Word != nil && (strings.ContainsAny(printed(e.Word), "$`") || markersIn(printed(e.Word)) != 0)) {
		return ""
	}
	return exp.Param.Value
}

func (f *flow) expansion(exp *syntax.ParamExp, stdin set) content {
	if exp.Param == nil {
		return content{}
	}
	name := exp.Param.Value
	if name == "*" || name != "0" && strings.Trim(name, "0123456789") == "" {
		name = positional
	}
	held := f.variables[name]
	f.arithmetic(exp.Index, stdin)
	if exp.Excl && exp.Index == nil {
		f.refuse(held.values, "the name of a variable")
	}
	switch {
	case exp.Length:
		return content{}
	case exp.Slice != nil:
		f.arithmetic(exp.Slice.Offset, stdin)
		f.arithmetic(exp.Slice.Length, stdin)
	case exp.Repl != nil:
		f.word(exp.Repl.Orig, stdin)
		held.add(f.word(exp.Repl.With, stdin).content())
	case exp.Exp != nil:
		operand := f.word(exp.Exp.Word, stdin)
		switch exp.Exp.Op {
		case syntax.AlternateUnset, syntax.AlternateUnsetOrNull:
			held = operand.fields()
		case syntax.AssignUnset, syntax.AssignUnsetOrNull:
			f.assign(name, operand.content())
			fallthrough
		case syntax.DefaultUnset, syntax.DefaultUnsetOrNull:
			held.add(operand.fields())
		case syntax.OtherParamOps:
			if operand.text() == "P" {
				f.refuse(held.values, "a prompt string")
			}
		}
	}
	return held
}
