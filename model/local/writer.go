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
	"github.com/troupe/troupe/model/local/internal/llama"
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
	client *llama.Client
	// syntax serves the requests for which the format names none.
	syntax *callsyntax.Syntax
	// reasoning has those markers of reasoning that the model knows.
	reasoning callsyntax.Pair
	// preserved are the format's control tokens, which the server would leave out of the text.
	preserved []string
	// untrained says that the chat template has no place for tools.
	untrained bool
	// templateLists says that the chat template should list the tools, as it did in training.
	templateLists bool
}

// inFormat returns a model that calls tools in the dialect's format.
func (d dialect) inFormat(client *llama.Client, model gguf.Info) troupe.Model {
	format := *d.format
	w := &writer{client: client, syntax: cmp.Or(callsyntax.Find(format.ID, ""), callsyntax.Between(format.Open, format.Close))}
	w.untrained = !d.knowsTools && format.Instruction == nil
	w.templateLists = d.knowsTools && d.ownFormat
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

	format.OpenReasoning = false // the writer sees each prompt, so it need not guess
	return toolcall.Wrap(w, format)
}

func (w *writer) Describe() troupe.ModelInfo { return troupe.ModelInfo{Grammar: true} }

func (w *writer) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		completion, opened, err := w.completion(ctx, request)
		if err != nil {
			yield(troupe.Chunk{}, err)
			return
		}
		// The parser learns of reasoning that the prompt began by seeing its marker.
		if opened == "" || yield(troupe.Chunk{Text: opened}, nil) {
			w.client.Complete(ctx, completion)(yield)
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

	reply := grammar.Reply{Syntax: w.syntax, Output: request.Output, OpenReasoning: opened != ""}
	if opened != "" || request.Reasoning != "none" {
		reply.Reasoning = w.reasoning
	}
	if calls := request.TextCalls; calls != nil {
		reply.Syntax, reply.Tools, reply.Choice = calls.Format.(*callsyntax.Syntax), calls.Tools, calls.Choice
	}
	if gbnf := reply.GBNF(); gbnf != "" && !body.Has("grammar") && !body.Has("json_schema") {
		body.Set("grammar", jsonx.NewString(gbnf))
	}
	body.Set("stream", jsonx.NewBool(true))
	body.Set("prompt", jsonx.NewString(prompt))
	return body, opened, nil
}

// prompt has the chat template list the tools if it can. Some templates fail on unusual
// schemas, or take tools under another name; troupe's own wording then stays.
func (w *writer) prompt(ctx context.Context, request *troupe.Request, arguments jsonx.Value) (string, error) {
	render := func(instruction []troupe.Section, tools []*troupe.Tool) (string, error) {
		chat := chatOf(instruction, request.Messages)
		if arguments.Kind == jsonx.Object {
			chat.Set(templateArguments, arguments)
		}
		if tools != nil {
			chat.Set("tools", callsyntax.ToolList(tools))
		}
		return w.client.Prompt(ctx, chat)
	}
	instruction := request.Instruction
	switch calls := request.TextCalls; {
	case calls != nil && w.untrained:
		instruction = append(slices.Clip(instruction), troupe.Section{Text: restraint})
	case calls != nil && w.templateLists:
		bare := slices.DeleteFunc(slices.Clone(instruction), func(section troupe.Section) bool { return section.Source == callsyntax.Section })
		without, err := render(bare, nil)
		if err != nil {
			return "", err
		}
		name := calls.Tools[0].Name
		if with, err := render(bare, calls.Tools); err == nil && strings.Count(with, name) > strings.Count(without, name) {
			return with, nil
		}
	}
	return render(instruction, nil)
}
