package local_test

import (
	"os"
	"strings"
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/tool/calculator"
)

// This is the default model in the real llama.cpp, downloaded as for any user.
func TestRealModelCallsTheCalculator(t *testing.T) {
	if os.Getenv("CI") != "true" && os.Getenv("TROUPE_TEST_LOCAL") != "1" {
		t.Skip("downloads gigabytes; set TROUPE_TEST_LOCAL=1 to run it")
	}
	model := local.New("", local.WithProgress(t.Output()))
	defer model.Close()
	runner := troupe.NewRunner(&troupe.Assistant{
		Name:      "helper",
		Model:     model,
		Utilities: []*troupe.Utility{calculator.New()},
		Settings:  troupe.Settings{Temperature: new(0.0), MaxTokens: 100, Reasoning: "none"},
	})
	var result string
	var answer troupe.Event
	for event, err := range runner.Send(t.Context(), "sum", troupe.User("What is 1234 * 5678?")) {
		if err != nil {
			t.Fatal(err)
		}
		switch event.Type {
		case troupe.EventToolResult:
			result = event.Text
		case troupe.EventMessage:
			answer = event
		default:
			continue
		}
		line, _ := event.MarshalJSON()
		t.Logf("%s", line)
	}
	if result != "7006652" || !strings.Contains(strings.ReplaceAll(answer.Text, ",", ""), "7006652") {
		t.Errorf("the calculator said %q and the model %q; want 7006652 from both", result, answer.Text)
	}
	if usage := answer.Usage; usage == nil || usage.CacheRead < usage.Input/2 {
		t.Errorf("the second request did not reuse the KV cache: %+v", usage)
	}
}
