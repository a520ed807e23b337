package anthropic_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/anthropic"
)

func Example() {
	// This stands in for Anthropic; leave the options out to reach the real one.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `{"content":[{"type":"text","text":"Paris."}],"stop_reason":"end_turn"}`)
	}))
	defer server.Close()

	model := anthropic.New("claude-sonnet-5-5", anthropic.WithBaseURL(server.URL))
	runner := troupe.NewRunner(&troupe.Assistant{Model: model})
	fmt.Println(troupe.Ask[string](context.Background(), runner, "chat", troupe.User("What is the capital of France?")))
	// Output: Paris. <nil>
}
