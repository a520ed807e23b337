package llama

import (
	"context"
	"encoding/json"

	"github.com/troupe/troupe/model/internal/embedding"
)

// specialTokens is more than any tokenizer adds around a text.
const specialTokens = 8

// Embed returns a vector for each text, of which it reads at most window tokens.
func (c *Client) Embed(ctx context.Context, texts []string, window int) ([][]float32, error) {
	inputs := make([]json.RawMessage, len(texts))
	for i, text := range texts {
		inputs[i], _ = json.Marshal(text)
		if len(text)+specialTokens < window { // no token is shorter than a byte
			continue
		}
		var reply struct{ Tokens []int }
		request := map[string]json.RawMessage{"content": inputs[i], "add_special": json.RawMessage("true")}
		if err := embedding.Post(ctx, c.tokenize, request, &reply); err != nil {
			return nil, err
		}
		if tokens := reply.Tokens; len(tokens) >= window {
			// The last token marks the end, and some models take their vector from it.
			inputs[i], _ = json.Marshal(append(tokens[:window-2], tokens[len(tokens)-1]))
		}
	}
	return embedding.OpenAI(ctx, c.embeddings, c.model, inputs)
}
