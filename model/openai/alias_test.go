package openai_test

import (
	"testing"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/openai"
)

func TestANameThatMayBeAnAliasCostsNoContent(t *testing.T) {
	for _, c := range []struct {
		address, service string
		trusted          bool
	}{
		{"https://api.openai.com/v1", "", true},
		{"https://openrouter.ai/api/v1", "", true},
		{"https://office.test/v1", "", false},
		{"https://office.test/v1", "openai", false},
		{"https://office.test/openai/v1", "azure", false},
	} {
		describe := func(name string) troupe.ModelInfo {
			return openai.New(name, openai.WithBaseURL(c.address), openai.WithService(c.service), openai.WithAPIKey("key")).Describe()
		}
		old, blind := describe("gpt-4"), describe("o3-mini")
		if (old.ContextWindow > 0) != c.trusted || (blind.Images == troupe.Unsupported) != c.trusted || blind.ContextWindow == 0 {
			t.Errorf("%v: gpt-4 is %+v, and o3-mini is %+v", c, old, blind)
		}
	}
}
