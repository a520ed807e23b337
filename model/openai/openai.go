// Package openai is a [troupe.Model] for OpenAI's Chat Completions API, and for
// the servers that imitate it, such as Ollama, vLLM, llama.cpp, LM Studio,
// OpenRouter, DeepSeek, Groq and Azure.
//
//	hosted := openai.New("gpt-5-mini") // reads OPENAI_API_KEY
//	ollama := openai.New("qwen3", openai.WithBaseURL("http://localhost:11434/v1"), openai.WithAPIKey(""))
//
// Servers differ in what they accept. A model starts from what its name and
// address suggest. When a server refuses the form of a request (a field, the
// shape of call ids, an image), the model rewrites the request and sends it
// again at once. Other failures are left to [troupe.Retry].
//
// Text and reasoning stream as they come. Calls come whole, at the end of the
// reply. A stream that breaks off is a temporary [troupe.ModelError].
package openai

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"sync/atomic"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/wire"
)

// A Model is one model on one server. It is safe for concurrent use, and all
// models share their connections.
type Model struct {
	name   string
	client *wire.Client
	// invalid is a fault in the options, which every call reports.
	invalid error
	dialect atomic.Uint32
}

// New returns the model of that name. It makes no request, and a fault in the
// options is reported by [Model.Generate].
func New(model string, opts ...Option) *Model {
	m := &Model{name: model}
	config, err := configure(model, opts)
	if err != nil {
		m.invalid = &troupe.ModelError{Message: fmt.Sprintf("model %q: %v", model, err)}
		return m
	}
	m.client = wire.NewClient(config)
	m.dialect.Store(uint32(guessDialect(model, config.URL.Hostname())))
	return m
}

// Generate streams one reply. An error is a [*troupe.ModelError], or the cause
// of ctx once that has ended.
func (m *Model) Generate(ctx context.Context, request *troupe.Request) iter.Seq2[troupe.Chunk, error] {
	return func(yield func(troupe.Chunk, error) bool) {
		err := m.generate(ctx, request, yield)
		if fault, ok := errors.AsType[*wire.Fault](err); ok && fault.Says("tool_use_failed", "error parsing tool call") {
			// Groq and Ollama report a call that they cannot read as an error.
			yield(troupe.Chunk{Finish: troupe.FinishMalformed, Notice: fault.Message}, nil)
		} else if err != nil && !errors.Is(err, errStopped) {
			yield(troupe.Chunk{}, err)
		}
	}
}

// errStopped unwinds a call whose yield has returned false.
var errStopped = errors.New("stopped")

func (m *Model) generate(ctx context.Context, request *troupe.Request, yield func(troupe.Chunk, error) bool) error {
	if m.invalid != nil {
		return m.invalid
	}
	if err := checkSettings(&request.Settings); err != nil {
		return m.client.Error(nil, err.Error(), "correct the model's settings")
	}
	stream, notice, err := m.post(ctx, request)
	if err != nil {
		return err
	}
	defer stream.Close()
	r := reply{model: m, request: request, yield: yield}
	if notice != "" && !yield(troupe.Chunk{Notice: notice}, nil) {
		return errStopped
	}
	return r.read(ctx, stream)
}

// post sends the request, in another dialect for as long as a refusal suggests one.
func (m *Model) post(ctx context.Context, request *troupe.Request) (stream *wire.Stream, notice string, err error) {
	known := dialect(m.dialect.Load())
	for d := known; ; {
		body := wire.NewBody()
		body.Bytes = appendRequest(body.Bytes, m.name, d, request)
		stream, err = m.client.Post(ctx, body)
		if err == nil && d.ignoresChoice(stream.Header, request.ToolChoice) {
			stream.Close()
			d |= unnamedChoice
			continue
		}
		if err == nil {
			if d != known {
				m.dialect.Or(uint32(d &^ forOneRequest))
			}
			return stream, notice, nil
		}
		fault, _ := errors.AsType[*wire.Fault](err)
		added := d.amendment(fault, m.name, request)
		if added == 0 {
			return nil, "", err
		}
		if d |= added; added&(noDocuments|noImages) != 0 {
			notice = fmt.Sprintf("model %s refused an attached file (%s), and answers without it", m.name, fault.Message)
		}
	}
}
