package embedding

import (
	"context"
	"encoding/json"
	"fmt"
	"slices"

	"github.com/troupe/troupe/model/internal/wire"
)

// Post sends a request as JSON, and reads the answer into reply.
func Post[Request, Reply any](ctx context.Context, client *wire.Client, request Request, reply *Reply) error {
	encoded, err := json.Marshal(request)
	if err != nil {
		return err
	}
	body := wire.NewBody()
	body.Bytes = append(body.Bytes, encoded...)
	stream, err := client.Post(ctx, body)
	if err != nil {
		return err
	}
	defer stream.Close()
	document, err := stream.Document()
	if err != nil {
		return err
	}
	var failure struct{ Error *json.RawMessage }
	if json.Unmarshal(document, &failure) == nil && failure.Error != nil {
		return client.StreamError(document)
	}
	if json.Unmarshal(document, reply) != nil {
		return client.NotAReply(document)
	}
	return nil
}

// OpenAI embeds inputs, which are texts or lists of tokens, by OpenAI's protocol.
func OpenAI[Input any](ctx context.Context, client *wire.Client, model string, inputs []Input) ([][]float32, error) {
	request := struct {
		Model  string  `json:"model"`
		Input  []Input `json:"input"`
		Format string  `json:"encoding_format"`
	}{model, inputs, "float"}
	type item struct {
		Index     int
		Embedding []float32
	}
	var reply struct{ Data []item }
	if err := Post(ctx, client, request, &reply); err != nil {
		return nil, err
	}
	// The sort is stable for the servers that leave the index out.
	slices.SortStableFunc(reply.Data, func(a, b item) int { return a.Index - b.Index })
	vectors := make([][]float32, len(reply.Data))
	for i, data := range reply.Data {
		if data.Index == i || reply.Data[len(vectors)-1].Index == 0 {
			vectors[i] = data.Embedding
		}
	}
	return Whole(client, vectors, len(inputs))
}

// Whole returns the vectors if there is one for each of so many texts.
func Whole(client *wire.Client, vectors [][]float32, texts int) ([][]float32, error) {
	if len(vectors) != texts || slices.ContainsFunc(vectors, func(v []float32) bool { return len(v) == 0 }) {
		return nil, client.Error(nil, fmt.Sprintf("the answer does not have one vector for each of %d texts", texts), "check that this is an embedding model")
	}
	return vectors, nil
}
