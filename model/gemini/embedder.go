package gemini

import (
	"context"
	"fmt"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/internal/embedding"
	"github.com/troupe/troupe/model/internal/wire"
)

// NewEmbedder returns the embedding model of that name, such as "gemini-embedding-001".
// It makes no request, and a fault in the options is reported by each call. Calls are
// tried again after a temporary failure.
func NewEmbedder(model string, opts ...Option) troupe.Embedder {
	client, err := connect(model, embedMethod, opts)
	return troupe.EmbedderFunc(func(ctx context.Context, kind troupe.TextKind, texts []string) ([][]float32, error) {
		if err != nil {
			return nil, &troupe.ModelError{Message: fmt.Sprintf("model %q: %v", model, err)}
		}
		task := "RETRIEVAL_QUERY"
		if kind == troupe.DocumentText {
			task = "RETRIEVAL_DOCUMENT"
		}
		return embedding.InBatches(ctx, "", texts, func(ctx context.Context, batch []string) ([][]float32, error) {
			return embed(ctx, client, resourceName(model), task, batch)
		})
	})
}

func embed(ctx context.Context, client *wire.Client, model, task string, texts []string) ([][]float32, error) {
	type request struct {
		Model   string `json:"model"`
		Task    string `json:"taskType"`
		Content struct {
			Parts [1]struct {
				Text string `json:"text"`
			} `json:"parts"`
		} `json:"content"`
	}
	requests := make([]request, len(texts))
	for i, text := range texts {
		requests[i] = request{Model: model, Task: task}
		requests[i].Content.Parts[0].Text = text
	}
	var reply struct{ Embeddings []struct{ Values []float32 } }
	if err := embedding.Post(ctx, client, map[string][]request{"requests": requests}, &reply); err != nil {
		return nil, err
	}
	var vectors [][]float32
	for _, e := range reply.Embeddings {
		vectors = append(vectors, e.Values)
	}
	return embedding.Whole(client, vectors, len(texts))
}
