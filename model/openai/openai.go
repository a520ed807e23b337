// Package openai is a [troupe.Model] for OpenAI, and for the servers that imitate
// it, such as Ollama, vLLM, llama.cpp, LM Studio, OpenRouter, DeepSeek, Groq and
// Azure.
//
//	hosted := openai.New("gpt-6-luna") // reads OPENAI_API_KEY
//	ollama := openai.New("qwen3", openai.WithBaseURL("http://localhost:11434/v1"))
//
// A model speaks the Responses API or Chat Completions: see [WithAPI]. Under
// Responses it asks the server to store nothing: reasoning comes back encrypted,
// in [troupe.Message.Native].
//
// For a model that caches only where it is asked to, such as GPT-5.6 and later or Claude
// behind a gateway, requests carry breakpoints, so that each step reads the one before.
//
// Servers differ in what they accept. A model starts from what its name and
// address suggest. When a server refuses the form of a request (a field, the
// shape of call ids), the model rewrites the request and sends it
// again at once. Other failures are left to [troupe.Retry].
//
// Text, reasoning and the arguments of calls stream as they come. A stream that
// breaks off is a temporary [troupe.ModelError].
package openai

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"strings"
	"sync/atomic"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/modelfacts"
	"github.com/troupe/troupe/model/internal/answer"
	"github.com/troupe/troupe/model/internal/wire"
)

// A Model is one model on one server. It is safe for concurrent use, and all
// models share their connections.
type Model struct {
	name  string
	facts modelfacts.Facts
	// client makes the errors.
	client *wire.Client
	// invalid is a fault in the options, which every call reports.
	invalid  error
	protocol atomic.Pointer[protocol]
	// wasUnsure says that an attempt which was unsure of its form has succeeded.
	wasUnsure atomic.Bool
	refused   refusedReasoning
	schemas   schemaCache
	habit     answer.Habit
}

// New returns the model of that name. It makes no request, and a fault in the
// options is reported by [Model.Generate].
func New(model string, opts ...Option) *Model {
	m := &Model{name: model}
	s := settings{Endpoint: wire.NewEndpoint(model, urlVariable, keyVariable)}
	for _, opt := range opts {
		opt(&s)
	}
	host := modelfacts.ServiceAt(cmp.Or(strings.TrimSpace(s.BaseURL), makerURL))
	s.service = cmp.Or(host, s.service)
	m.facts = modelfacts.Find(s.service, model)
	// Azure's users name their deployments, and any server may stand in for OpenAI.
	if s.service == modelfacts.Azure || host == "" && m.facts.Service == modelfacts.OpenAI || s.service == "" {
		m.facts.AllowForAlias()
	}
	first, err := s.protocols(&m.facts)
	if err != nil {
		m.invalid = &troupe.ModelError{Message: fmt.Sprintf("model %q: %v", model, err)}
		return m
	}
	m.client = first.client
	m.protocol.Store(first)
	return m
}

// ContextWindow returns how many tokens the model can read, or 0 if that is not known.
func (m *Model) ContextWindow() int { return m.facts.Info.ContextWindow }

// Describe returns the model's name, and what troupe's table of models says about it.
func (m *Model) Describe() troupe.ModelInfo { return m.facts.Describe("openai", m.name) }

// Generate streams one reply. An error is a [*troupe.ModelError], or the cause
// of ctx once that has ended.
func (m *Model) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		err := m.generate(ctx, request, yield)
		if fault, ok := errors.AsType[*wire.Fault](err); ok && fault.Says("tool_use_failed", "error parsing tool call") {
			// Groq and Ollama report a call that they cannot read as an error.
			yield(troupe.Chunk{Reset: true, Finish: troupe.FinishMalformed, Notice: fault.Message}, nil)
		} else if err != nil && !errors.Is(err, wire.ErrStopped) {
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
	a := attempt{model: m, request: m.refused.removeFrom(request), yield: yield}
	return a.run(ctx)
}

// checkSize limits what a reader holds until the reply ends.
func (m *Model) checkSize(calls, held int) error {
	switch {
	case calls > maxCalls:
		return m.client.Error(nil, fmt.Sprintf("the reply has more than %d calls", maxCalls), "ask for less at once")
	case held > wire.MaxHeld:
		return m.client.TooLarge()
	}
	return nil
}
