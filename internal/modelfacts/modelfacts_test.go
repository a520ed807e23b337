package modelfacts

import (
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/troupe/troupe"
)

func TestARowIsRead(t *testing.T) {
	got := Find(OpenAI, "gpt-5-mini").Info
	want := troupe.ModelInfo{
		ContextWindow: 272_000, MaxOutput: 128_000, Images: troupe.Supported, PDFs: troupe.Supported, Tools: troupe.Supported,
		Reasoning: []string{"minimal", "low", "medium", "high"}, Shutdown: time.Date(2026, 12, 11, 0, 0, 0, 0, time.UTC),
		Price: troupe.Price{Input: 0.25, Output: 2, CacheRead: 0.025},
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
	if images := Find(OpenAI, "o3-mini").Info.Images; images != troupe.Unsupported {
		t.Errorf("o3-mini reads no images, but has %v", images)
	}
}

func TestEveryRowIsFoundUnderItsOwnName(t *testing.T) {
	_, rows, _ := strings.Cut(table, "\n")
	for line := range strings.Lines(rows) {
		cells := strings.Split(line, "\t")
		if facts := Find(Service(cells[0]), cells[1]); string(facts.Service) != cells[0] {
			t.Errorf("found %q for the row %s", facts.Service, line)
		}
	}
}

func TestOtherSpellingsFindTheModel(t *testing.T) {
	for _, c := range []struct {
		service     Service
		name        string
		listedAt    Service
		listedAs    string
		ownContract bool
	}{
		{"", " OpenAI/GPT-6-Luna ", OpenAI, "gpt-6-luna", false},
		{OpenAI, "gpt-6-luna-2031-01-05", OpenAI, "gpt-6-luna", false},
		{OpenRouter, "openai/gpt-6-luna:nitro", OpenAI, "gpt-6-luna", false},
		{OpenRouter, "anthropic/claude-sonnet-5.5", Anthropic, "claude-sonnet-5-5", false},
		{OpenRouter, "qwen/qwen3-32b:floor", OpenRouter, "qwen/qwen3-32b", false},
		{"", "openrouter/google/gemini-4-argon", Gemini, "gemini-4-argon", false},
		{Gemini, "models/gemini-3.8-flash-001", Gemini, "gemini-3.8-flash", false},
		{"", "azure/gpt-5-mini", Azure, "gpt-5-mini", false},
		{OpenAI, "ft:gpt-4o-mini-2024-07-18:acme::9xYz", OpenAI, "ft:gpt-4o-mini-2024-07-18", true},
		{Azure, "gpt-4.1-2025-04-14.ft-0e208cf3", Azure, "gpt-4.1-2025-04-14", true},
		{"", "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0", Anthropic, "claude-sonnet-4-5", true},
		{"", "claude-opus-4-5@20251101", Anthropic, "claude-opus-4-5", true},
	} {
		got, want := Find(c.service, c.name), row(c.listedAt, c.listedAs)
		if c.ownContract {
			got.Info, want.Info = troupe.ModelInfo{ContextWindow: got.Info.ContextWindow}, troupe.ModelInfo{ContextWindow: want.Info.ContextWindow}
		}
		if diff := cmp.Diff(want.Info, got.Info); diff != "" || got.Service != c.listedAt {
			t.Errorf("%s was found at %q (-want +got):\n%s", c.name, got.Service, diff)
		}
	}
}

func TestAPriceAndADateHoldOnlyWhereTheyWereSet(t *testing.T) {
	if info := Find("", "us.anthropic.claude-sonnet-4-5-20250929-v1:0").Info; !info.Shutdown.IsZero() || info.Price != (troupe.Price{}) {
		t.Errorf("Bedrock has Anthropic's terms: %+v", info)
	}
	if Find(Azure, "gpt-5-mini").Info.Shutdown.Equal(Find(OpenAI, "gpt-5-mini").Info.Shutdown) {
		t.Error("Azure has OpenAI's date")
	}
	if tuned := Find(OpenAI, "ft:gpt-4o-mini-2024-07-18:acme::x").Info.Price; tuned.Input <= Find(OpenAI, "gpt-4o-mini").Info.Price.Input {
		t.Errorf("a fine-tune costs %v, no more than its base", tuned)
	}
}

func TestASimilarNameIsAnotherModel(t *testing.T) {
	for service, names := range map[Service][]string{
		"": {
			"", "gpt-5-distill-qwen3-4b", "someone/gpt-4o", "gpt-4o-v2", "gpt-5:7b", "gpt-4o:latest", "o1-open", "olmo2", "claude-sonnet-4-5-reasoning-gemma3",
			"gemini-3.8-flash-distill", "openai/gpt-oss-120b", "google/gemma-3-27b-it", "qwen/qwen3-32b", "deepseek-flash", "gpt-5\t272000",
		},
		Ollama:     {"gpt-4o", "gpt-oss:120b"},
		OpenRouter: {"qwen/qwen3-32b:free"},
	} {
		for _, name := range names {
			if facts := Find(service, name); facts.Known() {
				t.Errorf("%q at %q has the facts of a model of %s", name, service, facts.Service)
			}
		}
	}
}

func TestServiceAt(t *testing.T) {
	for address, want := range map[string]Service{
		"https://EU.api.openai.com/v1": OpenAI, "https://r.openai.azure.com/openai/v1": Azure, "https://api.deepseek.com/anthropic": DeepSeek,
		"http://box:11434/v1": Ollama, "https://notopenrouter.ai": "", "https://api.openai.com.example/v1": "", "::": "",
	} {
		if got := ServiceAt(address); got != want {
			t.Errorf("%s: got %q, want %q", address, got, want)
		}
	}
}

func BenchmarkFind(b *testing.B) {
	for b.Loop() {
		Find(OpenRouter, "someone/unknown-model")
	}
}
