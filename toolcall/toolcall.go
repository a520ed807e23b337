// Package toolcall lets any model call tools, by writing the calls in its text.
//
//	model := toolcall.Auto(openai.New(name), name) // native calls where they work
//
//	hermes, err := toolcall.Lookup("hermes") // or Format{Open: "<call>", Close: "</call>"}
//	...
//	model = toolcall.Wrap(openai.New(name), hermes) // always in text
//
// See docs/tool-formats.md for the formats, and for what is mended and what is refused.
package toolcall

import (
	"context"
	"io"
	"iter"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/callsyntax"
)

// Wrap returns a model that calls tools in the format. The inner model gets no
// tools, but an instruction that lists them and a history with calls and results
// as text. A call that cannot be read has a [troupe.CallChunk.Problem].
//
// The model has the inner one's [troupe.ModelInfo] and Close. If the format is
// incomplete, each of its replies is an error.
func Wrap(model troupe.Model, format Format) troupe.Model {
	syntax, err := format.syntax()
	return &textModel{inner{model}, format, syntax, err}
}

type textModel struct {
	inner
	format Format
	syntax *callsyntax.Syntax
	err    error
}

func (m *textModel) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	if m.err != nil {
		return failure(m.err)
	}
	plain := m.inText(request)
	if len(request.Tools) > 0 && m.format.Read == nil && troupe.DescribeModel(m.model).Grammar {
		plain.TextCalls = &troupe.TextCalls{Tools: request.Tools, Choice: request.ToolChoice, Format: m.syntax}
	}
	return m.format.reading(m.syntax, request).of(m.model.Generate(ctx, plain))
}

// Parse finds the reasoning and the calls in the text of a reply, as [Wrap] does.
// Arguments stream as strict JSON while they are written.
func (f Format) Parse(reply iter.Seq2[troupe.Chunk, error], tools []*troupe.Tool) iter.Seq2[troupe.Chunk, error] {
	syntax, err := f.syntax()
	if err != nil {
		return failure(err)
	}
	reading := f.reading(syntax, &troupe.Request{Tools: tools})
	reading.NoCalls = false
	return reading.of(reply)
}

func failure(err error) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) { yield(troupe.Chunk{}, err) }
}

// inner gives a wrapper the description of its model, and its Close.
type inner struct{ model troupe.Model }

func (i inner) Unwrap() troupe.Model { return i.model }

func (i inner) Close() error {
	if closer, ok := i.model.(io.Closer); ok {
		return closer.Close()
	}
	return nil
}
