// Package gemini is a [troupe.Model] for Google's Gemini API.
//
//	model := gemini.New("gemini-3.8-flash") // reads GOOGLE_API_KEY or GEMINI_API_KEY
//
// Thought signatures are stored with their message and sent back to the model
// that wrote them. A call of another model gets the placeholder that Google
// documents. Text and reasoning stream as they come, and each call comes whole.
//
// Gemini models differ in what they accept. When one refuses the form of a
// request (a signature, a thinking level, a schema, a file), the request is
// rewritten and sent again at once. Other failures are left to [troupe.Retry].
package gemini

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/modelfacts"
	"github.com/troupe/troupe/model/internal/answer"
	"github.com/troupe/troupe/model/internal/toolschema"
	"github.com/troupe/troupe/model/internal/transcript"
	"github.com/troupe/troupe/model/internal/wire"
)

// A Model is one Gemini model on one server. It is safe for concurrent use, and
// all models share their connections.
type Model struct {
	name   string
	facts  modelfacts.Facts
	client *wire.Client
	// invalid is a fault in the options, which every call reports.
	invalid error
	dialect atomic.Uint32
	habit   answer.Habit

	parameters, outputs toolschema.Reducer
}

// New returns the model of that name. It makes no request, and a fault in the
// options is reported by [Model.Generate].
func New(model string, opts ...Option) *Model {
	m := &Model{
		name:       model,
		facts:      modelfacts.Find(modelfacts.Gemini, model),
		parameters: toolschema.Reducer{Keeps: kept, Ordered: true, Parameters: true},
		outputs:    toolschema.Reducer{Keeps: kept, Ordered: true},
	}
	m.dialect.Store(uint32(knownDialect(&m.facts)))
	var err error
	if m.client, err = connect(model, generateMethod, opts); err != nil {
		m.invalid = &troupe.ModelError{Message: fmt.Sprintf("model %q: %v", model, err)}
	}
	return m
}

// ContextWindow returns how many tokens the model reads, or 0 if that is not known.
func (m *Model) ContextWindow() int { return m.facts.Info.ContextWindow }

// Describe returns the model's name, and what troupe's table of models says about it.
func (m *Model) Describe() troupe.ModelInfo { return m.facts.Describe("gemini", m.name) }

// Generate streams one reply. An error is a [*troupe.ModelError], or the cause
// of ctx once that has ended.
func (m *Model) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		if err := m.generate(ctx, request, yield); err != nil && !errors.Is(err, wire.ErrStopped) {
			yield(troupe.Chunk{}, err)
		}
	}
}

func (m *Model) generate(ctx context.Context, request *troupe.Request, yield func(troupe.Chunk, error) bool) error {
	if m.invalid != nil {
		return m.invalid
	}
	if err := m.client.CheckSettings(&request.Settings); err != nil {
		return err
	}
	if !transcript.ReportLosses(request, takesFile, yield) {
		return wire.ErrStopped
	}
	e := newEncoder(m, request)
	n := wire.Negotiation[dialect]{Quirks: dialect(m.dialect.Load()), Encode: e.encode, Suggest: suggestedBy}
	n.Accepted = func(d dialect) { m.dialect.Or(uint32(d &^ forOneRequest)) }
	r := &reply{sent: e, out: answer.Writer{Yield: yield, Request: request, Habit: &m.habit}}
	count := wire.Extra(&request.Settings).Get("generationConfig").Get("candidateCount").Text
	r.several = count != "" && count != "1"
	usage, err := m.readAll(ctx, &n, r)
	if err != nil {
		return err
	}
	last := troupe.Chunk{Finish: r.finish, Usage: usage, Native: r.signatures.record(m.name, e.has(noSignatures))}
	return r.out.End(last)
}
