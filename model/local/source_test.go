package local

import (
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/troupe/troupe/model/local/internal/gguf/gguftest"
	"github.com/troupe/troupe/model/local/internal/hub/hubtest"
)

func tinyGGUF(t *testing.T) string {
	content, err := os.ReadFile(standIn(t))
	must(t, err)
	return string(content)
}

func TestDefaultFallsThroughToAConvertedModel(t *testing.T) {
	standIn(t)
	const last = "HuggingFaceTB/SmolLM3-3B"
	hub := hubtest.Start(t, hubtest.Repos{last: gguftest.Llama()})
	var progress strings.Builder
	m := open(t, "", WithProgress(&progress))
	if window := m.ContextWindow(); window != defaultContextSize || len(hub.Downloads()) > 0 {
		t.Errorf("the window is %d, after downloading %v", window, hub.Downloads())
	}
	ask(t, m, saying("hi"))
	for _, want := range []string{readyRepo + " is not available", "trying " + last, "Downloading " + last + "/model.safetensors", "Converting"} {
		if !strings.Contains(progress.String(), want) {
			t.Errorf("no %q in:\n%s", want, &progress)
		}
	}

	hub.Close()
	progress.Reset()
	again := open(t, "", WithProgress(&progress))
	if m.ContextWindow() != 2048 || again.ContextWindow() != 2048 || again.latest != nil {
		t.Errorf("the windows are %d and %d; want the model's own, without a server", m.ContextWindow(), again.ContextWindow())
	}
	if ask(t, again, saying("hi")); progress.Len() > 0 {
		t.Errorf("a cached model said %q", &progress)
	}
}

func TestOnlyTheNamedQuantizationIsDownloaded(t *testing.T) {
	content := tinyGGUF(t)
	hub := hubtest.Start(t, hubtest.Repos{"a/b-GGUF": {"b-Q4_K_M.gguf": "other", "b-Q8_0.gguf": content, "README.md": "b"}})
	e := ask(t, open(t, "a/b-GGUF:q8_0"), saying("hi"))
	want := filepath.Join(os.Getenv("HF_HOME"), "hub", "models--a--b-GGUF", "snapshots", hubtest.Commit, "b-Q8_0.gguf")
	if got := hub.Downloads(); len(got) != 1 || e.flag("--model") != want {
		t.Errorf("downloaded %v and loaded %s", got, e.flag("--model"))
	}
}

func TestEachQuantizationIsConvertedOnce(t *testing.T) {
	standIn(t)
	hubtest.Start(t, hubtest.Repos{"a/llama": gguftest.Llama()})
	var progress strings.Builder
	for _, c := range [][2]string{{":q4_0", "Q4_0"}, {"", "Q8_0"}, {":Q4_0", "Q4_0"}} {
		e := ask(t, open(t, "a/llama"+c[0], WithProgress(&progress)), saying("hi"))
		if got := filepath.Base(e.flag("--model")); got != "llama-"+c[1]+".gguf" {
			t.Errorf("%q loaded %s", c[0], got)
		}
	}
	if got := strings.Count(progress.String(), "Converting"); got != 2 {
		t.Errorf("it converted %d times", got)
	}
}

func TestAConversionKeepsOnlyTheWeightsThatWereThereBefore(t *testing.T) {
	standIn(t)
	server := hubtest.Start(t, hubtest.Repos{"a/ours": gguftest.Llama(), "a/theirs": gguftest.Llama()})
	l, err := openLibrary(io.Discard)
	must(t, err)
	theirs, err := l.hub.Latest(t.Context(), "a/theirs")
	must(t, err)
	must(t, theirs.Fetch(t.Context(), "model.safetensors"))
	must(t, open(t, "a/ours").Start(t.Context()))
	must(t, open(t, "a/theirs").Start(t.Context()))
	left, _ := filepath.Glob(filepath.Join(l.converted, "a", "*.source"))
	if len(left) > 0 || l.canConvert("a/ours") || !l.canConvert("a/theirs") {
		t.Errorf("left %v; ours are kept: %v; theirs are kept: %v", left, l.canConvert("a/ours"), l.canConvert("a/theirs"))
	}
	if got := strings.Count(fmt.Sprint(server.Downloads()), "model.safetensors"); got != 2 {
		t.Errorf("the weights were downloaded %d times", got)
	}
}

func TestWrongRefs(t *testing.T) {
	content, other := tinyGGUF(t), gguftest.Llama()
	other["config.json"] = `{"architectures": ["MambaForCausalLM"]}`
	hub := hubtest.Start(t, hubtest.Repos{
		"a/gguf": {"m-Q8_0.gguf": content}, "private/gguf": {"m.gguf": content},
		"a/empty": {"README.md": "x"}, "a/llama": gguftest.Llama(), "a/mamba": other,
	})
	t.Chdir(t.TempDir())
	must(t, os.WriteFile("page.gguf", []byte("<html>"), 0o644))
	must(t, os.WriteFile("short.gguf", []byte(content[:60]), 0o644))
	for ref, want := range map[string]string{
		"":               "refused every default model",
		"missing.gguf":   "local/missing.gguf: no such file",
		"dir/Miss.GGUF":  "no such file",
		"page.gguf":      "not a GGUF file",
		"short.gguf":     "cut short",
		"llama3":         "local/OWNER/REPO[:QUANT]",
		"../up":          "local/OWNER/REPO[:QUANT]",
		"a/unknown":      "check the name",
		"private/gguf":   "HF_TOKEN",
		"a/gguf:Q3_K":    "no Q3_K; it has m-Q8_0.gguf",
		"a/empty":        "neither GGUF files nor safetensors",
		"a/llama:Q4_K_M": "converts only to Q8_0",
		"a/mamba":        "name a repository of GGUF files",
	} {
		m := open(t, ref)
		wantLine(t, m.Start(t.Context()), want)
		if m.ContextWindow() != defaultContextSize {
			t.Errorf("%s: the window is %d", ref, m.ContextWindow())
		}
	}
	if slices.Contains(hub.Downloads(), "model.safetensors") {
		t.Error("downloaded weights that cannot be used")
	}
	hub.Close()
	wantLine(t, open(t, "").Start(t.Context()), readyRepo+": cannot reach")
}

func TestPickGGUF(t *testing.T) {
	files := []string{
		"README.md", "m-BF16.gguf", "m-F16.gguf", "m-IQ4_K_M.gguf", "m-Q2_K.gguf", "m-Q2_K_L.gguf", "m.q4_k_m.GGUF", "mmproj-Q5_0.gguf",
		"Q6_K/m-00001-of-00002.gguf", "Q6_K/m-00002-of-00002.gguf", "m-Q8_0-00001-of-00002.gguf",
	}
	for quant, want := range map[string]string{
		"":              "[m.q4_k_m.GGUF]",
		"f16":           "[m-F16.gguf]",
		"Q2_K":          "[m-Q2_K.gguf]",
		"m-Q2_K_L.gguf": "[m-Q2_K_L.gguf]",
		"Q6_K":          "[Q6_K/m-00001-of-00002.gguf Q6_K/m-00002-of-00002.gguf]",
		"Q8_0":          "[]", // lacks a part
		"Q5_0":          "[]", // a projector
		"Q2":            "[]",
		".*":            "[]",
	} {
		if got, err := pickGGUF(files, quant); fmt.Sprint(got) != want || (err != nil) != (want == "[]") {
			t.Errorf("pickGGUF(%q) = %v, %v; want %s", quant, got, err, want)
		}
	}
}
