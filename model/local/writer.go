package local

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
	"github.com/troupe/troupe/internal/gguf"
	"github.com/troupe/troupe/internal/grammar"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/internal/llama"
	"github.com/troupe/troupe/toolcall"
)

// A writer is the model under a tool format: it writes plain text, held to a grammar.
type writer struct {
	client *llama.Client
	// syntax serves the requests for which the format names none.
	syntax *callsyntax.Syntax
	// reasoning has those markers of reasoning that the model knows.
	reasoning callsyntax.Pair
	// preserved are the format's control tokens, which the server would leave out of the text.
	preserved []string
}

// inFormat returns a model that calls tools in the format.
func inFormat(client *llama.Client, model gguf.Info, format toolcall.Format) troupe.Model {
	w := &writer{client: client, syntax: cmp.Or(callsyntax.Find(format.ID, ""), callsyntax.Between(format.Open, format.Close))}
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
	if body, err = sampling(request.Settings, w.preserved); err != nil {
		return body, "", &troupe.ModelError{Message: fmt.Sprintf("local model: %v; correct the model's settings", err)}
	}
	chat := chatOf(request)
	if body.Has(templateArguments) {
		chat.Set(templateArguments, body.Get(templateArguments))
	}
	prompt, err := w.client.Prompt(ctx, chat)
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
	if ask := callsyntax.AskFrom(ctx); ask != nil {
		reply.Syntax, reply.Tools, reply.Choice = ask.Syntax, ask.Tools, ask.Choice
	}
	if gbnf := reply.GBNF(); gbnf != "" && !body.Has("grammar") && !body.Has("json_schema") {
		body.Set("grammar", jsonx.NewString(gbnf))
	}
	body.Set("stream", jsonx.NewBool(true))
	body.Set("prompt", jsonx.NewString(prompt))
	return body, opened, nil
}

// sampling returns the settings in the server's words. Extra replaces any of them.
func sampling(s troupe.Settings, preserved []string) (jsonx.Value, error) {
	text, err := json.Marshal(struct {
		Temperature *float64 `json:"temperature,omitempty"`
		TopP        *float64 `json:"top_p,omitempty"`
		MaxTokens   int      `json:"max_tokens,omitempty"`
		Stop        []string `json:"stop,omitempty"`
		Preserved   []string `json:"preserved_tokens,omitempty"`
	}{s.Temperature, s.TopP, max(s.MaxTokens, 0), s.Stop, preserved})
	if err != nil {
		return jsonx.Value{}, errors.New("temperature or topP is not a finite number")
	}
	body, _ := jsonx.Parse(text)
	extra, _ := jsonx.Parse(s.Extra)
	if len(s.Extra) > 0 && extra.Kind != jsonx.Object && extra.Kind != jsonx.Null {
		return jsonx.Value{}, errors.New("extra is not a JSON object")
	}
	for name, value := range extra.All() {
		body.Set(name, value)
	}
	return body, nil
}
