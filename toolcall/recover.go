package toolcall

import (
	"context"
	"iter"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/toolcall/internal/parser"
)

// hosted matches the models whose makers' servers find every call, so that what is left is only text.
var hosted = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?i)(^|[/.])(gpt-\d|o\d($|-)|claude|gemini)`) })

// Recover returns a model that calls tools natively, and also makes the calls that the
// server leaves in a reply's text, in any built-in format. Such a call must name a tool
// on offer, and must not be a quotation. It is made when the reply ends.
//
// The model has the inner one's [troupe.ModelInfo] and Close.
func Recover(model troupe.Model, name string) troupe.Model {
	own, known := Guess(name)
	if !known && hosted().MatchString(name) {
		return model
	}
	return &recoverer{inner{model}, own, known}
}

type recoverer struct {
	inner
	own   Format
	known bool
}

func (m *recoverer) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	reply := m.model.Generate(ctx, request)
	reading := m.own.reading(m.own.builtin, request)
	noCalls := reading.NoCalls
	// This sets reasoning apart, and reads Harmony's channels, of which calls are one.
	if m.known {
		reading.nativeFirst, reading.NoCalls = true, noCalls || m.own.builtin.Markup.Family != callsyntax.Channels
		reply = reading.of(reply)
	}
	if noCalls {
		return reply
	}
	return func(yield func(troupe.Chunk, error) bool) {
		l := &leftovers{request: request, own: m.own.builtin}
		var last troupe.Chunk
		for chunk, err := range reply {
			if err != nil {
				yield(chunk, err)
				return
			}
			if chunk.Reset {
				l, last = &leftovers{request: request, own: m.own.builtin}, troupe.Chunk{}
			}
			if chunk.Call != nil {
				l.native.add(chunk.Call)
			}
			// The finish waits for the calls.
			if chunk.Text = l.take(chunk.Text); chunk.Finish != "" && !chunk.Reset {
				last, chunk.Finish, chunk.Notice = troupe.Chunk{Finish: chunk.Finish, Notice: chunk.Notice, Lasting: chunk.Lasting}, "", ""
			}
			if chunk != (troupe.Chunk{}) && !yield(chunk, nil) {
				return
			}
			if l.text.Len()-l.shown > parser.MaxCall {
				last.Finish = troupe.FinishLength
				break
			}
		}
		text, calls := l.end()
		if text != "" && !yield(troupe.Chunk{Text: text}, nil) || slices.ContainsFunc(calls, func(call *troupe.CallChunk) bool { return !yield(troupe.Chunk{Call: call}, nil) }) {
			return
		}
		if last.Finish != "" {
			yield(last, nil)
		}
	}
}

// openers returns the formats that each marker opens, with those that need none under "", and
// a pattern for the next marker, or the next reasoning, code or block quote, in which none counts.
var openers = sync.OnceValues(func() (map[string][]*callsyntax.Syntax, *regexp.Regexp) {
	formats := map[string][]*callsyntax.Syntax{}
	pattern := []string{"(?s:<think>.*?(?:</think>|$))", "(?s:```.*?(?:```|$))", "(?s:\n~~~.*?(?:\n~~~|$))", "`+[^`]*`+", "\n(?:>|    ).*"}
	for _, syntax := range callsyntax.All() {
		m := &syntax.Markup
		markers := m.Call.Open
		if len(m.Section.Open) > 0 {
			markers = append(slices.Clone(m.Section.Open), m.Loose)
		}
		for _, marker := range markers {
			if marker != "" && syntax.Variant == "" {
				formats[marker] = append(formats[marker], syntax)
			}
		}
		if m.Unmarked {
			formats[""] = append(formats[""], syntax)
		}
	}
	// A marker comes before any that it begins with.
	for _, marker := range slices.Backward(slices.Sorted(maps.Keys(formats))[1:]) {
		pattern = append(pattern, regexp.QuoteMeta(marker))
	}
	return formats, regexp.MustCompile(strings.Join(pattern, "|"))
})
