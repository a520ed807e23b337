package troupe

import "context"

// An Embedder turns texts into vectors that lie close together if the texts mean
// much the same. It is safe for concurrent use.
//
// Vectors compare only with those of the same embedder. To find out whether stored ones
// still do, embed one of their texts again. An embedder that must download or load
// something first can have this method, so that the wait does not count as a slow answer:
//
//	Start(context.Context) error
type Embedder interface {
	// Embed returns a vector for each text, in order. It takes any number of texts, and
	// reads only the start of one that is too long for its model. The caller owns the vectors.
	Embed(ctx context.Context, kind TextKind, texts []string) ([][]float32, error)
}

// A TextKind says what part a text plays in a search. Some models embed the two differently.
type TextKind uint8

const (
	// QueryText is a question or a request. It compares with documents, and with other queries.
	QueryText TextKind = iota
	// DocumentText is a passage that queries are to find.
	DocumentText
)

// EmbedderFunc makes an [Embedder] of a function.
type EmbedderFunc func(ctx context.Context, kind TextKind, texts []string) ([][]float32, error)

// Embed calls f.
func (f EmbedderFunc) Embed(ctx context.Context, kind TextKind, texts []string) ([][]float32, error) {
	return f(ctx, kind, texts)
}
