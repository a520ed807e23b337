// Package grammar writes the GBNF with which llama.cpp holds a reply to the
// schemas of its tools, or of its output.
//
//	gbnf := grammar.Reply{Syntax: syntax, Tools: tools}.GBNF()
//
// A grammar covers the whole reply, and leaves its prose free up to the marker of
// a call. llama.cpp's lazy grammars would do the same, but they fail the request
// if the token that completes the marker goes on in a way that they forbid.
//
// A grammar keeps to names, types, required properties and their order, enums,
// and the lengths of short lists. Patterns, ranges and other lengths are left to
// the check that follows: a model that is stopped at a limit writes a wrong value
// that passes. What lies beyond the limits below is left to that check too.
package grammar

import (
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
)

// Limits, which docs/local-models.md lists.
const (
	maxSize         = 1 << 20 // bytes of grammar, after which further values are free
	maxSteps        = 20_000  // visits to the subschemas of one schema
	maxName         = 64      // bytes by which a made-up name is told from the declared ones
	maxParts        = 64      // that $ref and allOf join for one value
	maxAlternatives = 64      // of anyOf and oneOf, for one value
	maxConstants    = 1000    // of an enum
	maxProperties   = 500     // of an object
	maxCount        = 64      // in minItems, maxItems and prefixItems
	maxCalls        = 32      // in a reply
)

// A Reply says what a model may write.
type Reply struct {
	Syntax *callsyntax.Syntax
	Tools  []*troupe.Tool
	Choice troupe.ToolChoice
	// Output, if set, takes the place of prose.
	Output *troupe.Schema
	// Reasoning has the markers of a block that may come first, in which anything goes.
	Reasoning callsyntax.Pair
	// OpenReasoning says that the prompt has opened that block.
	OpenReasoning bool
	// NoCalls allows only prose, although there are Tools.
	NoCalls bool
}

// GBNF returns the grammar, or "" if any text will do.
func (r Reply) GBNF() string {
	if r.Choice.Required && r.Choice.Name != "" {
		r.Tools = slices.DeleteFunc(slices.Clone(r.Tools), func(tool *troupe.Tool) bool { return tool.Name != r.Choice.Name })
	}
	// Without an Output, a forbidden call is better refused than bent into prose.
	if r.Choice.None && r.Output != nil {
		r.Tools = nil
	}
	if len(r.Tools) == 0 && r.Output == nil {
		return ""
	}
	w := writer{Reply: r, builder: &builder{names: map[string]string{}}}
	w.define("root", w.reply())
	return w.text.String()
}

type writer struct {
	Reply
	*builder
}

// gap is what may stand before and after the parts of a reply.
const gap = `[ \t\r\n]{0,8}`

func (w writer) reply() string {
	m := &w.Syntax.Markup
	var said, calls string // each is empty where it is not allowed
	var answers []string
	beforeCalls := gap
	switch {
	case len(w.Tools) > 0 && w.Choice.Required:
	case w.Output != nil:
		output, root := newValues(w.builder, w.Output.JSON(), notation{})
		said = seq(gap, output.value(root)) // a model would spend seconds on blanks after it
	default:
		said = w.prose()
		beforeCalls = said
	}
	if said != "" {
		answers = append(answers, said)
	}
	if len(w.Tools) > 0 && !w.NoCalls {
		calls = w.calls()
		if m.Unmarked {
			answers = append(answers, seq(gap, calls, gap), seq(beforeCalls, w.marked(calls), gap))
		} else {
			answers = append(answers, seq(beforeCalls, calls, gap))
		}
	}
	if m.Family == callsyntax.Channels {
		answers = append(answers, w.channels(said, calls))
	}
	return seq(w.reasoning(), w.rule(answers...))
}

func (w writer) reasoning() string {
	if len(w.Reasoning.Close) == 0 {
		return nothing
	}
	rest := seq(w.without(w.Reasoning.Close, nil), w.anyOf(w.Reasoning.Close))
	if w.OpenReasoning {
		return rest
	}
	return w.optional(gap, w.anyOf(w.Reasoning.Open), rest)
}

// prose matches text in which the parser finds no call.
func (w writer) prose() string {
	m := &w.Syntax.Markup
	markers, openings := slices.Concat(m.Section.Open, m.Call.Open), slices.Clone(w.Reasoning.Open)
	openings = append(openings, "<tools>") // a small model may copy its prompt's list of tools
	if w.NoCalls {                         // a model that may not call tries the nearest thing
		openings = append(openings, "<", "{")
	}
	switch {
	case m.Loose != "":
		markers = append(slices.Clone(m.Section.Open), m.Loose)
	case m.Family == callsyntax.Channels:
		openings = append(openings, "to="+m.NamePrefix)
	case m.Unmarked:
		l := &w.Syntax.Layout
		for _, before := range w.beforeName() {
			for _, tool := range w.Tools {
				openings = append(openings, l.Open+before+tool.Name+l.AfterName[:1])
			}
		}
	}
	return w.without(markers, openings)
}

// marked puts calls that need no marker between their markers.
func (w writer) marked(calls string) string {
	pair := w.Syntax.Markup.Call
	if len(pair.Close) > 0 {
		calls = seq(calls, w.optional(w.anyOf(pair.Close)))
	}
	return seq(w.anyOf(pair.Open), w.space(), calls)
}

// channels matches Harmony's messages: any asides, and then the answer or calls, if they are allowed.
func (w writer) channels(said, calls string) string {
	m := &w.Syntax.Markup
	header := func(channel string) string { return "<|channel|>" + channel + "<|message|>" }
	asides := []string{header("analysis")}
	if w.Output == nil && !w.Choice.Required {
		asides = append(asides, header("commentary")) // the user sees these
	}
	aside := w.rule(seq(w.anyOf(asides), w.without(slices.Concat(m.Call.Open, m.Call.Close), nil), literal("<|end|><|start|>assistant")))
	var endings []string
	if said != "" {
		endings = append(endings, seq(literal(header("final")), said))
	}
	if calls != "" {
		endings = append(endings, calls)
		// The chat template names the tool before the channel.
		for _, tool := range w.Tools {
			endings = append(endings, seq(literal(" to="+m.NamePrefix+tool.Name+"<|channel|>commentary "), w.optional(literal("<|constrain|>")),
				literal("json<|message|>"), w.arguments(tool), w.optional(literal(w.Syntax.Layout.AfterCall))))
		}
	}
	return seq(aside+"*", w.rule(endings...))
}

func (b *builder) anyOf(texts []string) string {
	literals := make([]string, len(texts))
	for i, text := range texts {
		literals[i] = literal(text)
	}
	return b.rule(literals...)
}
