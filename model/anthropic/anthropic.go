// Package anthropic is a [troupe.Model] for Claude, through Anthropic's Messages API.
//
//	model := anthropic.New("claude-sonnet-5-5") // reads ANTHROPIC_API_KEY
//
// Requests carry cache breakpoints, so each step of a conversation reads the one
// before from the prompt cache. Signed reasoning is stored with its message and
// sent back to the model that wrote it.
//
// Claude models differ in what they accept. When one refuses the form of a
// request (stale reasoning, a forced call, a temperature), the request is
// rewritten and sent again at once. Other failures are left to [troupe.Retry].
package anthropic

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

// maxReminders is how often a model that cannot be forced to call is asked again.
const maxReminders = 2

// A Model is one Claude model on one server. It is safe for concurrent use, and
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
		parameters: toolschema.Reducer{Keeps: keptInParameters, Parameters: true, References: true},
		outputs:    toolschema.Reducer{Keeps: keptInOutput, Closed: true},
	}
	s := wire.NewEndpoint(model, "ANTHROPIC_BASE_URL", "ANTHROPIC_API_KEY", tokenVariable)
	for _, opt := range opts {
		opt(&s)
	}
	m.facts = modelfacts.Find(modelfacts.ServiceAt(s.BaseURL), model)
	if m.facts.Service != modelfacts.Anthropic && modelfacts.ServiceAt(s.BaseURL) == "" {
		m.facts.AllowForAlias()
	}
	m.dialect.Store(uint32(knownDialect(&m.facts)))
	var err error
	if m.client, err = connect(&s); err != nil {
		m.invalid = &troupe.ModelError{Message: fmt.Sprintf("model %q: %v", model, err)}
	}
	return m
}

// ContextWindow returns how many tokens the model holds, or 0 if that is not known.
func (m *Model) ContextWindow() int { return m.facts.Info.ContextWindow }

// Describe returns the model's name, and what troupe's table of models says about it.
func (m *Model) Describe() troupe.ModelInfo { return m.facts.Describe("anthropic", m.name) }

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
	var spent tokens
	for ; ; e.reminders++ {
		r := &reply{sent: e, out: answer.Writer{Yield: yield, Request: request, Habit: &m.habit}}
		if err := m.readAll(ctx, &n, r, &spent); err != nil {
			return err
		}
		if !e.asksForCall() || r.called(request.ToolChoice.Name) || r.finish != troupe.FinishStop || e.reminders == maxReminders {
			return r.end(spent.usage(m.name), m.notice(&n))
		}
		if !yield(troupe.Chunk{Reset: true}, nil) {
			return wire.ErrStopped
		}
	}
}

// notice tells what the reply had to do without.
func (m *Model) notice(n *wire.Negotiation[dialect]) string {
	if refusal := n.Refusal(oneSampler | noSampling); refusal != "" {
		return fmt.Sprintf("model %s refused a setting (%s), which is left out from now on", m.name, refusal)
	}
	return ""
}
