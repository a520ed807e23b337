package agenttest

import (
	"context"
	"hash/crc32"
	"math"
	"strings"

	"github.com/troupe/troupe"
)

// Words returns an embedder under which texts are as alike as they have words in common.
// All vectors also have one number in common, which raises every cosine if it is not 0.
func Words(shared float32) troupe.Embedder {
	const size = 2048
	return troupe.EmbedderFunc(func(_ context.Context, _ troupe.TextKind, texts []string) ([][]float32, error) {
		vectors := make([][]float32, len(texts))
		for i, text := range texts {
			vectors[i] = append(make([]float32, size), shared)
			words := strings.Fields(strings.ToLower(strings.Trim(text, ".?!")))
			for _, word := range words {
				vectors[i][crc32.ChecksumIEEE([]byte(word))%size] += float32(1 / math.Sqrt(float64(len(words))))
			}
		}
		return vectors, nil
	})
}
