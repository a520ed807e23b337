// Package examples_test holds code that the manual quotes. The tests that run the examples are in test/examples.
package examples_test

import (
	"context"
	"fmt"
	"log"
	"log/slog"
	"os"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/middleware"
	"github.com/troupe/troupe/model/anthropic"
	"github.com/troupe/troupe/model/gemini"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/model/openai"
	"github.com/troupe/troupe/toolcall"
)

// The manual quotes these. They name real models, so they are compiled and not run.

func Example_hostedModels() {
	address, key := os.Getenv("AZURE_OPENAI_ENDPOINT")+"/openai/v1", os.Getenv("AZURE_OPENAI_API_KEY")
	models := []troupe.Model{
		openai.New("gpt-6-luna"),
		openai.New("my-deployment", openai.WithBaseURL(address), openai.WithAPIKey(key), openai.WithAPI(openai.Responses)),
		anthropic.New("claude-sonnet-5-5"),
		gemini.New("gemini-3.8-flash"),
		toolcall.Auto(openai.New("qwen3", openai.WithBaseURL("http://localhost:11434/v1")), "qwen3"),
	}
	for _, model := range models {
		greet(&troupe.Assistant{Model: model})
	}
}

func Example_localModel() {
	model := local.New("Qwen/Qwen3-4B-GGUF:Q4_K_M", local.WithProgress(os.Stderr))
	defer model.Close()
	greet(&troupe.Assistant{Model: model})
}

func Example_toolFormats() {
	const name = "qwen3"
	automatic := toolcall.Auto(openai.New(name), name)

	hermes, err := toolcall.Lookup("hermes")
	if err != nil {
		log.Fatal(err)
	}
	inText := toolcall.Wrap(openai.New(name), hermes)
	greet(&troupe.Assistant{Model: automatic})
	greet(&troupe.Assistant{Model: inText})
}

func Example_stockMiddleware() {
	hosted, spare := openai.New("gpt-6-luna"), gemini.New("gemini-3.8-flash")
	log := middleware.Log{Logger: slog.Default()}
	agent := middleware.Print(os.Stdout)(&troupe.Assistant{
		Model:           middleware.Fallback(hosted, spare),
		ModelMiddleware: []troupe.ModelMiddleware{log.Model, middleware.RateLimit(60, time.Minute), middleware.TokenBudget(200_000)},
		ToolMiddleware:  []troupe.ToolMiddleware{log.Tool},
	})
	greet(agent)
}

func greet(agent troupe.Agent) {
	fmt.Println(troupe.Ask[string](context.Background(), troupe.NewRunner(agent), "c", troupe.User("Hello")))
}
