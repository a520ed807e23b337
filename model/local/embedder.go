package local

import (
	"cmp"
	"context"
	"regexp"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/embedding"
	"github.com/troupe/troupe/model/local/internal/gguf"
)

const (
	defaultEmbedder = "sentence-transformers/all-MiniLM-L6-v2"
	// embedderContextSize is small because a text is read in one batch, whose memory grows with its square.
	embedderContextSize = 2048
)

// An Embedder is a [troupe.Embedder] on llama.cpp, with a server of its own. It is safe
// for concurrent use, and is meant to be shared.
type Embedder struct{ model *Model }

// NewEmbedder returns the embedding model that ref names, as for [New]. If ref is empty,
// that is all-MiniLM-L6-v2, which is small and knows English. It does no work.
func NewEmbedder(ref string, options ...Option) *Embedder {
	m := New(cmp.Or(ref, defaultEmbedder), options...)
	m.settings.embedding, m.settings.contextSize = true, min(m.settings.contextSize, embedderContextSize)
	return &Embedder{m}
}

// Start downloads what is missing and loads the model, as [Model.Start] does.
func (e *Embedder) Start(ctx context.Context) error { return e.model.Start(ctx) }

// Check describes the downloads that Start would make, as [Model.Check] does.
func (e *Embedder) Check() (downloads []string, err error) { return e.model.Check() }

// Close stops the server, as [Model.Close] does.
func (e *Embedder) Close() error { return e.model.Close() }

// Embed implements [troupe.Embedder]. It starts the model if need be, and again if its server dies.
func (e *Embedder) Embed(ctx context.Context, kind troupe.TextKind, texts []string) ([][]float32, error) {
	return embedding.InBatches(ctx, embedding.Prefix(e.model.ref, kind), texts, func(ctx context.Context, batch []string) ([][]float32, error) {
		running, err := e.model.ready(ctx)
		if err != nil {
			return nil, err
		}
		vectors, err := running.embed(ctx, batch)
		if err != nil {
			return nil, e.model.diagnose(ctx, running, err)
		}
		return vectors, nil
	})
}

func (l *loaded) embedderOf(name string, model gguf.Info) embedding.Sender {
	client := l.server.Connect(name, idleTimeout)
	return func(ctx context.Context, texts []string) ([][]float32, error) {
		if model.Tokenizer == "bert" {
			for i, text := range texts {
				texts[i] = asBERTReads(text)
			}
		}
		return client.Embed(ctx, texts, l.window)
	}
}

var overlongWord = regexp.MustCompile(`[[:alnum:]]{101,}`)

// asBERTReads does what BERT's own tokenizer does and llama.cpp's does not. That one misses an
// accent that is a character of its own, drops most of a Korean syllable, and reads a word of any length.
func asBERTReads(text string) string {
	return overlongWord.ReplaceAllString(strings.Map(func(r rune) rune {
		if unicode.Is(unicode.Mn, r) {
			return -1
		}
		return r
	}, norm.NFD.String(text)), "[UNK]")
}
