package toolcall

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/toolcall/internal/parser"
)

const (
	// nameWithin is how soon after its first byte a call has named its tool, or begun its arguments.
	nameWithin = 320
	// maxTries bounds the markers that are read in one reply, which keeps the time linear.
	maxTries = 128
)

// leftovers finds the calls in the text of one reply. It lets text through until
// something looks like a call, and holds the rest: only what follows shows whether it is one.
type leftovers struct {
	request *troupe.Request
	own     *callsyntax.Syntax
	text    strings.Builder
	// shown is how much of the text was let through, and holding says that no more will be.
	shown   int
	holding bool
	// begun says that more than white space was let through.
	begun         bool
	native, found callList
}

// take returns the text that can be shown now.
func (l *leftovers) take(piece string) string {
	l.text.WriteString(piece)
	text, from := l.text.String(), l.shown
	for ; l.shown < len(text) && !l.holding; l.shown++ {
		if rest := text[l.shown:]; l.mayOpen(rest) {
			if l.holding = len(rest) >= nameWithin && l.namesTool(rest[:nameWithin]); l.holding || len(rest) < nameWithin {
				break
			}
		}
		l.begun = l.begun || text[l.shown] > ' '
	}
	return text[from:l.shown]
}

func (l *leftovers) mayOpen(text string) bool {
	if !l.begun && (text[0] == '{' || text[0] == '[') && l.mayBeBare() {
		return true
	}
	if text[0] != '<' && text[0] != '[' {
		return false
	}
	formats, _ := openers()
	for marker := range formats {
		if marker != "" && (strings.HasPrefix(text, marker) || strings.HasPrefix(marker, text)) {
			return true
		}
	}
	return false
}

// mayBeBare reports whether the whole reply may be calls with no marker, rather than a JSON answer.
func (l *leftovers) mayBeBare() bool { return l.request.Output == nil || l.own.Markup.Unmarked }

func (l *leftovers) namesTool(text string) bool {
	return strings.Contains(text, "arguments") || slices.ContainsFunc(l.request.Tools, func(tool *troupe.Tool) bool { return strings.Contains(text, tool.Name) })
}

// end returns the text that was held, without its calls, and those that the server did not return itself.
func (l *leftovers) end() (rest string, calls []*troupe.CallChunk) {
	text := l.text.String()
	if l.shown == len(text) {
		return "", nil
	}
	formats, next := openers()
	var kept strings.Builder
	at, copied := 0, l.shown
	if !l.begun && l.mayBeBare() && !strings.HasPrefix(text[copied:], "<") {
		copied += l.read(text[copied:], formats[""], true)
		if copied > l.shown {
			at = copied
		}
	}
	for tries := 0; tries < maxTries; {
		span := next.FindStringIndex(text[at:])
		if span == nil {
			break
		}
		start, end := at+span[0], at+span[1]
		if syntaxes := formats[text[start:end]]; syntaxes != nil && start >= copied {
			tries++
			if n := l.read(text[start:], syntaxes, false); n > 0 {
				kept.WriteString(text[copied:start])
				end, copied = start+n, start+n
			}
		}
		at = end
	}
	kept.WriteString(text[copied:])
	// A marker alone, beside a good call, is what the server left of that call.
	if rest = kept.String(); len(l.native.calls) > 0 && formats[strings.TrimSpace(rest)] != nil {
		rest = ""
	}
	return rest, l.found.missingFrom(&l.native)
}

// read keeps the calls that text begins with, and returns their length, or 0 if there are none.
func (l *leftovers) read(text string, syntaxes []*callsyntax.Syntax, bare bool) int {
	var best *callList
	length := 0
	for _, syntax := range syntaxes {
		calls, n := l.parse(text, syntax)
		first := calls.calls[0]
		switch own := syntax.ID == l.own.ID; {
		case first == nil || !l.offered(first.Name) || l.quoted(text[:n], text[n:]):
		// Any model may write JSON that has a name.
		case bare && !own && (first.Problem != "" || text[0] == '{' && !strings.Contains(text, `"arguments"`) && !strings.Contains(text, `"parameters"`)):
		case best == nil || best.calls[0].Problem != "" && (first.Problem == "" || own):
			best, length = &calls, n
		}
	}
	if best == nil {
		return 0
	}
	for _, call := range best.missingFrom(&callList{}) {
		if l.request.ToolChoice.None {
			call.Problem = forbiddenCall
		}
		if call.Index = len(l.found.calls); call.Name == "" || l.offered(call.Name) {
			l.found.add(call)
		}
	}
	return length
}

// parse returns the calls before the first ordinary text, and where that begins.
func (l *leftovers) parse(text string, syntax *callsyntax.Syntax) (calls callList, length int) {
	p := parser.New(parser.Config{Syntax: syntax, Tools: l.request.Tools, Source: true})
	defer p.Stop()
	for _, piece := range append(slices.Clone(p.Feed(text)), p.End()...) {
		switch piece.Kind {
		case parser.Call:
			calls.add(piece.Call)
		case parser.Source:
			length += len(piece.Text)
		case parser.Withdraw:
			return callList{}, 0
		default:
			return calls, length
		}
	}
	return calls, len(text)
}

func (l *leftovers) offered(name string) bool {
	return slices.ContainsFunc(l.request.Tools, func(tool *troupe.Tool) bool { return tool.Name == name })
}

// quoted reports whether a sentence goes on after the calls, or whether they were copied
// from a user or a tool, who must not be able to make a call that way.
func (l *leftovers) quoted(calls, after string) bool {
	next, _ := utf8.DecodeRuneInString(strings.TrimLeft(after, " \t"))
	calls = strings.TrimSpace(calls)
	return unicode.IsLower(next) || unicode.IsPunct(next) || slices.ContainsFunc(l.request.Messages, func(m troupe.Message) bool {
		return m.Role != troupe.RoleAssistant && (strings.Contains(m.Text, calls) || slices.ContainsFunc(m.Parts, func(part troupe.Part) bool {
			return strings.Contains(part.Text, calls) || bytes.Contains(part.Data, []byte(calls))
		}))
	})
}
