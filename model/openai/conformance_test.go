package openai_test

import (
	"testing"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conformance"
	"github.com/troupe/troupe/model/openai"
)

func TestConformance(t *testing.T) {
	for api, wire := range map[openai.API]conformance.Wire{openai.Responses: conformance.Responses{}, openai.ChatCompletions: conformance.ChatCompletions{}} {
		t.Run(string(api[1:]), func(t *testing.T) {
			conformance.Run(t, conformance.Provider{Wire: wire, New: func(url, key string, idle time.Duration) troupe.Model {
				return openai.New("gpt-5-mini", openai.WithAPI(api), openai.WithBaseURL(url), openai.WithAPIKey(key), openai.WithIdleTimeout(idle))
			}})
		})
	}
}
