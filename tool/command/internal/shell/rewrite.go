package shell

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

// A rewriter replaces markers by expansions that the shell neither splits, globs
// nor reads again.
type rewriter struct {
	params  []Param
	dialect Dialect
	present func(param int) bool
}

func (r *rewriter) rewrite(node syntax.Node) {
	syntax.Walk(node, func(node syntax.Node) bool {
		switch node := node.(type) {
		case *syntax.CallExpr:
			node.Args = slices.DeleteFunc(node.Args, r.absent)
		case *syntax.WordIter:
			node.Items = slices.DeleteFunc(node.Items, r.absent)
		case *syntax.ArrayExpr:
			node.Elems = slices.DeleteFunc(node.Elems, func(e *syntax.ArrayElem) bool {
				return e.Index == nil && e.Value != nil && r.absent(e.Value)
			})
		case *syntax.BinaryTest:
			if node.Op == syntax.TsReMatch && r.dialect != Bash {
				r.rewrite(node.X)
				return false // The interpreter would take a quoted value as a pattern.
			}
		case *syntax.Redirect:
			if node.Op == syntax.Hdoc || node.Op == syntax.DashHdoc {
				r.hereDocument(node)
				return false
			}
		case *syntax.Word:
			node.Parts = r.parts(node.Parts, false)
			return false
		}
		return true
	})
}

// absent reports whether a word is only bare placeholders without values.
func (r *rewriter) absent(word *syntax.Word) bool {
	text := word.Lit()
	return text != "" && !strings.ContainsFunc(text, func(c rune) bool {
		return !isMarker(c) || r.present(int(c-firstMarker))
	})
}

func (r *rewriter) parts(parts []syntax.WordPart, quoted bool) (out []syntax.WordPart) {
	for _, part := range joinLiterals(parts) {
		switch part := part.(type) {
		case *syntax.Lit:
			out = append(out, r.literal(part, quoted)...)
		case *syntax.SglQuoted:
			if quoted { // Shells disagree on whether these are quotes at all.
				out = append(out, part)
			} else {
				out = append(out, r.singleQuoted(part)...)
			}
		case *syntax.DblQuoted:
			// A translation of $"..." would be expanded.
			part.Dollar, part.Parts = false, r.parts(part.Parts, true)
			out = append(out, part)
		case *syntax.ParamExp:
			out = append(out, r.expansion(part, quoted))
		default:
			r.rewrite(part)
			out = append(out, part)
		}
	}
	return out
}

// joinLiterals undoes the parser's cut after a "$", so that [sealed] sees it.
func joinLiterals(parts []syntax.WordPart) (out []syntax.WordPart) {
	var last *syntax.Lit
	for _, part := range parts {
		lit, _ := part.(*syntax.Lit)
		if lit != nil && last != nil && strings.HasSuffix(last.Value, "$") && strings.IndexFunc(lit.Value, isMarker) == 0 {
			last.Value, last.ValueEnd = last.Value+lit.Value, lit.ValueEnd
			continue
		}
		out, last = append(out, part), lit
	}
	return out
}

func (r *rewriter) literal(lit *syntax.Lit, quoted bool) (out []syntax.WordPart) {
	for text, param := range segments(lit.Value) {
		if r.dialect == Windows && !quoted {
			text = keepBackslashes(text)
		}
		if param >= 0 {
			text = sealed(text)
		}
		if text != "" {
			out = append(out, &syntax.Lit{ValuePos: lit.ValuePos, ValueEnd: lit.ValueEnd, Value: text})
		}
		if param >= 0 {
			out = append(out, r.value(param, quoted, lit.ValuePos))
		}
	}
	return out
}

func (r *rewriter) singleQuoted(part *syntax.SglQuoted) (out []syntax.WordPart) {
	if markersIn(part.Value) == 0 {
		return []syntax.WordPart{part}
	}
	for text, param := range segments(part.Value) {
		if part.Dollar && endsInEscape(text) {
			text += `\`
		}
		if text != "" {
			out = append(out, &syntax.SglQuoted{Left: part.Left, Right: part.Right, Dollar: part.Dollar, Value: text})
		}
		if param >= 0 {
			out = append(out, r.value(param, false, part.Left))
		}
	}
	return out
}

// expansion rewrites the words in ${name:-word} and its kin.
func (r *rewriter) expansion(exp *syntax.ParamExp, quoted bool) syntax.WordPart {
	var pattern, text *syntax.Word
	keepsQuotes := false // whether bash leaves the quoted parts of a bare result whole
	switch {
	case exp.Repl != nil:
		pattern, text = exp.Repl.Orig, exp.Repl.With
	case exp.Exp == nil:
	case exp.Exp.Op >= syntax.AlternateUnset && exp.Exp.Op <= syntax.AssignUnsetOrNull:
		text, keepsQuotes = exp.Exp.Word, exp.Exp.Op <= syntax.DefaultUnsetOrNull && r.dialect == Bash
	default:
		pattern = exp.Exp.Word
	}
	enclose := !quoted && !keepsQuotes && text != nil && markersIn(printed(text)) != 0
	if enclose && exp.Exp != nil && exp.Exp.Op <= syntax.DefaultUnsetOrNull && hasBareSpace(text) {
		return exp // Quotes would join what the author meant as several arguments.
	}
	if pattern != nil && r.dialect == Bash { // as for =~
		pattern.Parts = r.parts(pattern.Parts, false)
	}
	if text != nil {
		// A replacement needs quotes of its own, or bash would expand its "&".
		text.Parts = r.parts(text.Parts, (quoted || enclose && r.dialect == Bash) && exp.Repl == nil)
	}
	if enclose {
		return &syntax.DblQuoted{Left: exp.Pos(), Right: exp.Rbrace, Parts: []syntax.WordPart{exp}}
	}
	return exp
}

func (r *rewriter) hereDocument(doc *syntax.Redirect) {
	if doc.Hdoc == nil {
		return
	}
	if delimiter := doc.Word.Lit(); delimiter == "" || strings.Contains(delimiter, `\`) {
		// Nothing expands under a quoted delimiter, so quote the text instead.
		body := doc.Hdoc.Lit()
		if markersIn(body) == 0 || markersIn(printed(doc.Word)) != 0 {
			return
		}
		delimiter = "END"
		for strings.Contains(body, delimiter) {
			delimiter += "_END"
		}
		body = strings.NewReplacer(`\`, `\\`, "$", `\$`, "`", "\\`").Replace(body)
		doc.Word.Parts = []syntax.WordPart{&syntax.Lit{ValuePos: doc.Word.Pos(), ValueEnd: doc.Word.End(), Value: delimiter}}
		doc.Hdoc.Parts = []syntax.WordPart{&syntax.Lit{ValuePos: doc.Hdoc.Pos(), ValueEnd: doc.Hdoc.End(), Value: body}}
	}
	doc.Hdoc.Parts = r.parts(doc.Hdoc.Parts, true)
}

// value is ${VARIABLE-}, which also suits "set -u".
func (r *rewriter) value(param int, quoted bool, at syntax.Pos) syntax.WordPart {
	exp := &syntax.ParamExp{
		Dollar: at, Rbrace: at,
		Param: &syntax.Lit{ValuePos: at, ValueEnd: at, Value: r.params[param].Variable},
		Exp:   &syntax.Expansion{Op: syntax.DefaultUnset},
	}
	if quoted {
		return exp
	}
	return &syntax.DblQuoted{Left: at, Right: at, Parts: []syntax.WordPart{exp}}
}

// sealed keeps a final "\" or "$" from acting on the expansion that follows.
func sealed(text string) string {
	if rest, ok := strings.CutSuffix(text, "$"); ok && !endsInEscape(rest) {
		return rest + `\$`
	}
	if endsInEscape(text) {
		return text + `\`
	}
	return text
}

func endsInEscape(text string) bool {
	return (len(text)-len(strings.TrimRight(text, `\`)))%2 == 1
}

// keepBackslashes doubles those that part the names of a path, as in bin\run.exe.
func keepBackslashes(text string) string {
	var out strings.Builder
	for i, c := range text {
		out.WriteRune(c)
		if c != '\\' || !endsInEscape(text[:i+1]) {
			continue
		}
		if next, _ := utf8.DecodeRuneInString(text[i+1:]); unicode.IsLetter(next) || unicode.IsDigit(next) || next == '.' || next == '_' {
			out.WriteByte('\\')
		}
	}
	return out.String()
}

func hasBareSpace(word *syntax.Word) bool {
	return slices.ContainsFunc(word.Parts, func(part syntax.WordPart) bool {
		lit, ok := part.(*syntax.Lit)
		return ok && strings.ContainsAny(lit.Value, " \t\n")
	})
}

func printed(word *syntax.Word) string {
	var out strings.Builder
	_ = syntax.NewPrinter().Print(&out, word) // A word always prints.
	return out.String()
}
