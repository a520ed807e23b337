// Package embedding is what the providers' embedders share: batches, limits and retries.
//
//	return embedding.InBatches(ctx, embedding.Prefix(model, kind), texts, send)
package embedding

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/troupe/troupe"
)

const (
	// batchSize is the least that well-known servers take in one request.
	batchSize = 32
	// maxText is in bytes, so no text has more tokens than OpenAI's 8,192.
	maxText = 8000
	// minText is the length below which a text cannot be what a server finds too long.
	minText = 100

	retries       = 4
	maxRetryAfter = 2 * time.Minute
)

// A Sender embeds one batch.
type Sender func(ctx context.Context, texts []string) ([][]float32, error)

// InBatches embeds the texts, each after the prefix, one batch after another.
func InBatches(ctx context.Context, prefix string, texts []string, send Sender) ([][]float32, error) {
	all := make([][]float32, 0, len(texts))
	for batch := range slices.Chunk(texts, batchSize) {
		inputs := make([]string, len(batch))
		for i, text := range batch {
			if inputs[i] = prefix + cut(text, maxText); inputs[i] == "" {
				inputs[i] = " " // servers refuse an empty text
			}
		}
		vectors, err := send.fitted(ctx, inputs)
		if err != nil {
			return nil, err
		}
		all = append(all, vectors...)
	}
	if i := slices.IndexFunc(all, func(v []float32) bool { return len(v) != len(all[0]) }); i >= 0 {
		return nil, &troupe.ModelError{Message: fmt.Sprintf("the server gave vectors of %d and of %d numbers; check that it serves one embedding model", len(all[0]), len(all[i]))}
	}
	return all, nil
}

func cut(text string, size int) string { return strings.ToValidUTF8(text[:min(len(text), size)], "") }

// fitted halves a batch that the server finds too long, and in the end the text at fault.
func (send Sender) fitted(ctx context.Context, texts []string) ([][]float32, error) {
	vectors, err := send.retried(ctx, texts)
	switch {
	case !errors.Is(err, troupe.ErrContextExceeded), len(texts) == 1 && len(texts[0]) < minText:
		return vectors, err
	case len(texts) == 1:
		return send.fitted(ctx, []string{cut(texts[0], len(texts[0])/2)})
	}
	if vectors, err = send.fitted(ctx, texts[:len(texts)/2]); err != nil {
		return nil, err
	}
	rest, err := send.fitted(ctx, texts[len(texts)/2:])
	return append(vectors, rest...), err
}

// retried gives up early if a wait would use up most of the time that ctx has left.
func (send Sender) retried(ctx context.Context, texts []string) ([][]float32, error) {
	for attempt := 0; ; attempt++ {
		vectors, err := send(ctx, texts)
		failure, ok := errors.AsType[*troupe.ModelError](err)
		if !ok || !failure.Temporary || attempt == retries {
			return vectors, err
		}
		wait := failure.RetryAfter
		if wait <= 0 {
			wait = (400*time.Millisecond + rand.N(100*time.Millisecond)) << attempt
		}
		if deadline, ok := ctx.Deadline(); wait > maxRetryAfter || ok && wait > time.Until(deadline)/3 {
			return nil, err
		}
		select {
		case <-time.After(wait):
		case <-ctx.Done():
			return nil, context.Cause(ctx)
		}
	}
}

// prefixes has what some open models were trained to see before a query and before a document.
var prefixes = []struct{ name, query, document string }{
	{`\be5-(small|base|large)(-v2)?($|[:.]|-(q\d|f\d|gguf))`, "query: ", "passage: "},
	{`nomic-embed-text`, "search_query: ", "search_document: "},
	{`embeddinggemma`, "task: search result | query: ", "title: none | text: "},
}

// Prefix returns what a model of this name expects before a text.
func Prefix(model string, kind troupe.TextKind) string {
	for _, p := range prefixes {
		if found, _ := regexp.MatchString(p.name, strings.ToLower(model)); found && kind == troupe.QueryText {
			return p.query
		} else if found {
			return p.document
		}
	}
	return ""
}
