package gemini_test

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/gemini"
)

func Example() {
	// This stands in for Google; leave the options out to reach the real one.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `data: {"candidates":[{"content":{"parts":[{"text":"Paris."}]},"finishReason":"STOP"}]}`+"\n\n")
	}))
	defer server.Close()

	model := gemini.New("gemini-3.8-flash", gemini.WithBaseURL(server.URL))
	runner := troupe.NewRunner(&troupe.Assistant{Model: model})
	fmt.Println(troupe.Ask[string](context.Background(), runner, "chat", troupe.User("What is the capital of France?")))
	// Output: Paris. <nil>
}
