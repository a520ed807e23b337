package local

import (
	"cmp"
	"context"
	"iter"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/local/internal/gguf"
	"github.com/troupe/troupe/model/local/internal/grammar"
	"github.com/troupe/troupe/toolcall"
)

// restraint keeps a small model from calling a tool for every question. Rules in
// words did not. Measure a change with bench/accuracy/calls.
const restraint = `Examples that need no tool:
User: Who discovered penicillin?
Assistant: Alexander Fleming.
User: Why is the sea salty?
Assistant: Rivers carry salt into it.
User: I like my new bike.
Assistant: Glad to hear it!`

// A writer is the model under a tool format: it writes plain text, held to a grammar.
type writer struct {
	template
	// can is what is left to the template: nothing, unless the format is its own.
	can abilities
	// reasoning has those markers of reasoning that the model knows.
	reasoning callsyntax.Pair
	// preserved are the format's control tokens, which the server would leave out of the text.
	preserved []string
	// untrained says that the chat template has no place for tools.
	untrained bool
	// history is the request's messages before the format wrote calls and results as text.
	history []troupe.Message
	// noCalls holds the reply to prose.
	noCalls bool
}

// inFormat returns a model that calls tools in the dialect's format.
func (d dialect) inFormat(model gguf.Info) troupe.Model {
	format, shared := *d.format, d.writer(model)
	format.OpenReasoning = false // the writer sees each prompt, so it need not guess
	return troupe.ModelFunc(func(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		w := shared
		w.history = request.Messages
		return toolcall.Wrap(&w, format).Generate(ctx, request)
	})
}

func (d dialect) writer(model gguf.Info) writer {
	format := d.format
	w := writer{template: d.template, can: d.can, untrained: !d.can.lists && !d.can.places.Calls && format.Instruction == nil}
	if !d.ownFormat {
		w.can, w.syntax = abilities{}, cmp.Or(callsyntax.Find(format.ID, ""), callsyntax.Between(format.Open, format.Close))
	}
	m := &w.syntax.Markup
	think := callsyntax.Pair{Open: []string{"<think>"}, Close: []string{"</think>"}}
	for _, pair := range []callsyntax.Pair{think, m.Reasoning} {
		known := func(marker string) bool { return strings.Contains(model.ChatTemplate, marker) }
		if slices.ContainsFunc(slices.Concat(pair.Open, pair.Close), known) {
			w.reasoning = pair
		}
	}
	example := w.syntax.Write(make([]troupe.Call, 2), nil, 0)
	markers := slices.Concat([]string{example, format.Open, format.Close, m.CallID, w.syntax.Layout.Quote}, m.NameEnd)
	for _, pair := range []callsyntax.Pair{think, m.Reasoning, m.Section, m.Call, m.Key, m.Value} {
		markers = slices.Concat(markers, pair.Open, pair.Close)
	}
	all := strings.Join(markers, "\x00")
	w.preserved = slices.DeleteFunc(slices.Clone(model.ControlTokens), func(token string) bool { return !strings.Contains(all, token) })
	return w
}

func (w *writer) Describe() troupe.ModelInfo { return troupe.ModelInfo{Grammar: true} }

func (w *writer) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		completion, opened, err := w.completion(ctx, request)
		if err == nil {
			w.recall(ctx, request)
		}
		if err == nil && opened == "" {
			w.noCalls, err = w.isNeedless(ctx, request, completion)
		}
		if err == nil && w.noCalls {
			completion, opened, err = w.completion(ctx, request.WithNote(noCallNote))
		}
		if err != nil {
			yield(troupe.Chunk{}, err)
			return
		}
		// The parser learns of reasoning that the prompt began by seeing its marker.
		if opened == "" || yield(troupe.Chunk{Text: opened}, nil) {
			endLoops(request, w.client.Complete(ctx, completion))(yield)
		}
	}
}

// completion returns the request to the server, and the marker of reasoning that its prompt ends in.
func (w *writer) completion(ctx context.Context, request *troupe.Request) (body jsonx.Value, opened string, err error) {
	if body, err = w.client.Sampling(&request.Settings, w.preserved); err != nil {
		return body, "", err
	}
	prompt, err := w.prompt(ctx, request, body.Get(templateArguments))
	if err != nil {
		return body, "", err
	}
	for _, marker := range w.reasoning.Open {
		if strings.HasSuffix(strings.TrimSpace(prompt), marker) {
			opened = marker
		}
	}

	reply := grammar.Reply{Syntax: w.syntax, Output: request.Output, OpenReasoning: opened != "", NoCalls: w.noCalls}
	if opened != "" || request.Reasoning != "none" {
		reply.Reasoning = w.reasoning
	}
	if calls := request.TextCalls; calls != nil {
		reply.Syntax, reply.Tools, reply.Choice = calls.Format.(*callsyntax.Syntax), calls.Tools, calls.Choice
		// A small model may go on from its answer to copy the prompt's list of tools.
		body.Set("stop", jsonx.NewArray(append(body.Get("stop").Items, jsonx.NewString("<tools>\n{"))...))
	}
	if gbnf := reply.GBNF(); gbnf != "" && !body.Has("grammar") && !body.Has("json_schema") {
		body.Set("grammar", jsonx.NewString(gbnf))
	}
	body.Set("stream", jsonx.NewBool(true))
	body.Set("prompt", jsonx.NewString(prompt))
	return body, opened, nil
}

// prompt leaves to the chat template all that it can write. A template may still refuse or drop
// something, such as an unusual schema; troupe then words the tools, the history, or both.
func (w *writer) prompt(ctx context.Context, request *troupe.Request, arguments jsonx.Value) (prompt string, err error) {
	can := w.can
	can.lists = can.lists && request.TextCalls != nil
	if !slices.ContainsFunc(w.history, func(m troupe.Message) bool { return len(m.Calls) > 0 }) {
		can.places = callsyntax.Places{}
	}
	var tried []abilities
	for _, left := range []abilities{can, {places: can.places}, {lists: can.lists}, {}} {
		if slices.Contains(tried, left) {
			continue
		}
		tried = append(tried, left)
		c := w.chat(request, left)
		c.arguments = arguments
		if prompt, err = w.render(ctx, c); err == nil && c.shownIn(prompt) {
			break
		}
	}
	// Now that the template has not obeyed them, a path such as /thinking can be whole again.
	for _, word := range switches {
		prompt = strings.ReplaceAll(prompt, broken(word), word)
	}
	return prompt, err
}

// chat takes troupe's wording out of a request for what is left to the template.
func (w *writer) chat(request *troupe.Request, left abilities) chat {
	c, worded := chat{history: request.Messages}, *request
	var tools []*troupe.Tool
	if request.TextCalls != nil {
		tools = request.TextCalls.Tools
	}
	switch {
	case left.lists:
		c.tools = tools
		worded.Instruction = slices.DeleteFunc(slices.Clone(request.Instruction), func(section troupe.Section) bool { return section.Source == callsyntax.Section })
	case tools != nil && w.untrained:
		worded.Instruction = append(slices.Clip(request.Instruction), troupe.Section{Text: restraint})
	}
	c.system = worded.System()
	if left.places != (callsyntax.Places{}) {
		// The format may have added to the closing note.
		history := slices.DeleteFunc(slices.Clone(w.history), func(m troupe.Message) bool { return m.Ephemeral })
		if last := request.Messages[len(request.Messages)-1]; last.Ephemeral {
			history = append(history, last)
		}
		c.history = callsyntax.History{Syntax: w.syntax, Tools: tools, Places: left.places}.Of(history)
	}
	return c
}
