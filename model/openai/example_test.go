package openai_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/openai"
)

func Example() {
	// This stands in for a server such as Ollama's http://localhost:11434/v1.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `data: {"choices":[{"delta":{"content":"Paris."},"finish_reason":"stop"}]}`+"\n\n")
	}))
	defer server.Close()

	model := openai.New("qwen3", openai.WithBaseURL(server.URL))
	request := &troupe.Request{Messages: []troupe.Message{troupe.User("What is the capital of France?")}}
	for chunk, err := range model.Generate(context.Background(), request) {
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Print(chunk.Text)
	}
	// Output: Paris.
}
