package anthropic

import (
	"context"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/jsonx"
	"github.com/troupe/troupe/model/internal/answer"
	"github.com/troupe/troupe/model/internal/rawjson"
	"github.com/troupe/troupe/model/internal/transcript"
	"github.com/troupe/troupe/model/internal/wire"
)

// maxPauses is how often a reply that the server has paused is continued.
const maxPauses = 10

// readAll asks for a reply, and again with the reply so far whenever the server pauses it.
func (m *Model) readAll(ctx context.Context, n *wire.Negotiation[dialect], r *reply, spent *tokens) error {
	r.sent.paused = ""
	for pauses := 0; ; pauses++ {
		if err := n.Exchange(ctx, m.client, r); err != nil {
			return err
		}
		spent.add(r.tokens)
		spent.add(r.apart)
		switch {
		case !r.paused || r.calls > 0: // the results of calls continue it too
			return nil
		case pauses == maxPauses:
			r.finish = troupe.FinishLength
			r.out.Lose(answer.Unfinished)
			return nil
		}
		r.sent.paused = r.soFar()
		r.first, r.tokens, r.apart, r.finish, r.paused = len(r.blocks), tokens{}, tokens{}, "", false
	}
}

// soFar returns the reply as an assistant's message, or "" if it is empty.
func (r *reply) soFar() string {
	w := rawjson.Writer{Out: []byte(`{"role":"assistant","content":[`)}
	empty, texts := len(w.Out), r.out.Written()
	for i, b := range r.blocks {
		text := texts[:min(b.length, len(texts))]
		if texts = texts[len(text):]; i == len(r.blocks)-1 {
			text = strings.TrimRight(text, " \t\r\n") // the API refuses it there
		}
		switch {
		case b.writeSigned(&w):
		case !transcript.IsBlank(text):
			w.Item(`{"type":"text"`)
			w.Text("text", text)
			w.Raw("}")
		case b.start != nil:
			whole, _ := jsonx.Parse(b.start) // it was scanned
			if input, err := jsonx.Parse(b.arguments.Final(false)); err == nil && b.arguments.Size() > 0 {
				whole.Set("input", input)
			}
			if len(b.held) > 0 {
				whole.Set("content", jsonx.NewString(string(b.held)))
			}
			w.Out = whole.Append(rawjson.AppendComma(w.Out))
		}
	}
	if len(w.Out) == empty {
		return ""
	}
	return string(w.Out) + "]}"
}
