package openai

import (
	"context"
	"fmt"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/embedding"
	"github.com/troupe/troupe/model/internal/wire"
)

const embeddingsPath = "/embeddings"

// NewEmbedder returns the embedding model of that name, such as "text-embedding-3-small".
// It makes no request, and a fault in the options is reported by each call. Calls are
// tried again after a temporary failure.
func NewEmbedder(model string, opts ...Option) troupe.Embedder {
	client, err := connectEmbedder(model, opts)
	return troupe.EmbedderFunc(func(ctx context.Context, kind troupe.TextKind, texts []string) ([][]float32, error) {
		if err != nil {
			return nil, &troupe.ModelError{Message: fmt.Sprintf("model %q: %v", model, err)}
		}
		return embedding.InBatches(ctx, embedding.Prefix(model, kind), texts, func(ctx context.Context, batch []string) ([][]float32, error) {
			return embedding.OpenAI(ctx, client, model, batch)
		})
	})
}

func connectEmbedder(model string, opts []Option) (*wire.Client, error) {
	s := settings{Endpoint: wire.NewEndpoint(model, urlVariable, keyVariable)}
	for _, opt := range opts {
		opt(&s)
	}
	base, err := s.base()
	if err != nil {
		return nil, err
	}
	s.addAccount(base)
	if !strings.HasSuffix(base.Path, embeddingsPath) {
		base = base.JoinPath(embeddingsPath)
	}
	return s.Client(base, s.keyHeader(base.Hostname()), makerURL, "Authorization")
}
