package likeness

import (
	"context"
	"fmt"
	"math"
	"time"

	"github.com/troupe/troupe"
)

// An embedder has patience, and timePerText more for each text, before it counts as slow.
const (
	patience    = 5 * time.Second
	timePerText = 250 * time.Millisecond
)

type vector []float32

func (v vector) dot(other vector) (sum float32) {
	for i := range v {
		sum += v[i] * other[i]
	}
	return sum
}

// unit returns the vector with a length of 1, unless it has none.
func (v vector) unit() vector {
	length := float32(max(math.Sqrt(float64(v.dot(v))), math.SmallestNonzeroFloat32))
	scaled := make(vector, len(v))
	for i := range v {
		scaled[i] = v[i] / length
	}
	return scaled
}

func mean(vectors []vector) vector {
	sum := make(vector, len(vectors[0]))
	for _, v := range vectors {
		for i := range v {
			sum[i] += v[i] / float32(len(vectors))
		}
	}
	return sum
}

// embed returns vectors that all have as many numbers, and a length of 1 or 0. Examples
// are requests just as messages are, so both are embedded as queries.
func embed(ctx context.Context, embedder troupe.Embedder, texts []string) ([]vector, error) {
	limit := patience + time.Duration(len(texts)-1)*timePerText
	ctx, cancel := context.WithTimeoutCause(ctx, limit, fmt.Errorf("the embedder gave no answer within %v", limit))
	defer cancel()
	given, err := embedder.Embed(ctx, troupe.QueryText, texts)
	switch {
	case err != nil && ctx.Err() != nil:
		return nil, context.Cause(ctx)
	case err != nil:
		return nil, err
	case len(given) != len(texts):
		return nil, fmt.Errorf("the embedder gave %d vectors for %d texts", len(given), len(texts))
	}
	vectors := make([]vector, len(given))
	for i, v := range given {
		if len(v) == 0 || len(v) != len(given[0]) || !(vector(v).dot(v) < math.MaxFloat32) {
			return nil, fmt.Errorf("the embedder's vector %d is empty, of another size than the first, or not all numbers", i+1)
		}
		vectors[i] = vector(v).unit()
	}
	return vectors, nil
}
