package toolcall

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"slices"
	"sync/atomic"

	"github.com/troupe/troupe"
)

// Auto returns a model that calls tools in whatever way works. It sends them
// natively until the server answers [troupe.ErrToolsUnsupported]; from then on it
// uses a text format, and says so once in a [troupe.Chunk.Notice]. Calls that the
// server leaves in the text are made too, as by [Recover].
//
// The model has the inner one's [troupe.ModelInfo] and Close.
func Auto(model troupe.Model, name string) troupe.Model {
	own, _ := Guess(name)
	m := &autoModel{inner: inner{model}, name: name, native: Recover(model, name), taught: own.ID, text: Wrap(model, own)}
	// A server that knows nothing of tools drops control tokens from the text.
	if own.builtin.Special {
		plain := builtin("hermes", "")
		m.taught, m.text = plain.ID, Recover(Wrap(model, plain), name)
	}
	return m
}

type autoModel struct {
	inner
	name, taught string
	native, text troupe.Model
	refused      atomic.Bool
}

func (m *autoModel) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		if !m.refused.Load() && !m.tryNative(ctx, request, yield) {
			return
		}
		m.text.Generate(ctx, request)(yield)
	}
}

// tryNative streams a reply, and reports whether it must be asked for again in text.
func (m *autoModel) tryNative(ctx context.Context, request *troupe.Request, yield func(troupe.Chunk, error) bool) bool {
	begun := false
	for chunk, err := range m.native.Generate(ctx, request) {
		if err != nil && errors.Is(err, troupe.ErrToolsUnsupported) && usesTools(request) {
			change := troupe.Chunk{Reset: begun}
			if m.refused.CompareAndSwap(false, true) {
				change.Notice = fmt.Sprintf("the server has no tool calls for %s, so they are written as text (the %s format)", m.name, m.taught)
			}
			return change == troupe.Chunk{} || yield(change, nil)
		}
		if begun = true; !yield(chunk, err) || err != nil {
			break
		}
	}
	return false
}

func usesTools(request *troupe.Request) bool {
	return len(request.Tools) > 0 || slices.ContainsFunc(request.Messages, func(m troupe.Message) bool { return len(m.Calls) > 0 })
}
