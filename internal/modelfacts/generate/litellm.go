package main

import (
	"archive/zip"
	"cmp"
	"encoding/json"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/troupe/troupe/internal/modelfacts"
)

// services have the same names in LiteLLM.
var services = []modelfacts.Service{
	modelfacts.OpenAI, modelfacts.Azure, modelfacts.Anthropic, modelfacts.Gemini,
	modelfacts.DeepSeek, modelfacts.Groq, modelfacts.Mistral, modelfacts.XAI,
}

type liteModel struct {
	Provider   modelfacts.Service `json:"litellm_provider"`
	Mode       string             `json:"mode"`
	Window     float64            `json:"max_input_tokens"`
	Output     float64            `json:"max_output_tokens"`
	InputCost  float64            `json:"input_cost_per_token"`
	OutputCost float64            `json:"output_cost_per_token"`
	ReadCost   float64            `json:"cache_read_input_token_cost"`
	WriteCost  float64            `json:"cache_creation_input_token_cost"`
	Shutdown   string             `json:"deprecation_date"`
	Modalities []string           `json:"supported_modalities"`

	Images      *bool `json:"supports_vision"`
	PDFs        *bool `json:"supports_pdf_input"`
	Tools       *bool `json:"supports_function_calling"`
	Sampling    *bool `json:"supports_sampling_params"`
	Forced      *bool `json:"supports_forced_tool_use"`
	Adaptive    bool  `json:"supports_adaptive_thinking"`
	Breakpoints bool  `json:"supports_prompt_cache_breakpoint"`

	Reasons bool     `json:"supports_reasoning"`
	Efforts []string `json:"reasoning_effort_levels"`
	None    bool     `json:"supports_none_reasoning_effort"`
	Minimal bool     `json:"supports_minimal_reasoning_effort"`
	Low     *bool    `json:"supports_low_reasoning_effort"`
	XHigh   bool     `json:"supports_xhigh_reasoning_effort"`
	Max     bool     `json:"supports_max_reasoning_effort"`
}

var (
	longPrice   = regexp.MustCompile(`"input_cost_per_token_above_(\d+)k_tokens"`)
	cloudClaude = regexp.MustCompile(`^(?:anthropic\.|vertex_ai/)(claude-.*\d.*?)(?:-20\d{6}-v\d:\d|@20\d{6})$`)
)

// readLiteLLM gives the rows of the makers, and of the hosts but OpenRouter.
func readLiteLLM(rows table) (credit, error) {
	dir, err := os.MkdirTemp("", "litellm")
	if err != nil {
		return credit{}, err
	}
	defer os.RemoveAll(dir)
	// A source archive would run its setup script.
	output, err := exec.Command("pip", "download", "--quiet", "--no-deps", "--only-binary=:all:", "--dest", dir, "litellm").CombinedOutput()
	wheels, _ := filepath.Glob(filepath.Join(dir, "*.whl"))
	if err != nil || len(wheels) != 1 {
		return credit{}, fmt.Errorf("pip could not download litellm: %w\n%s", err, output)
	}
	wheel, err := zip.OpenReader(wheels[0])
	if err != nil {
		return credit{}, err
	}
	defer wheel.Close()
	version := strings.Split(filepath.Base(wheels[0]), "-")[1]
	licence, licenceErr := fs.ReadFile(wheel, "litellm-"+version+".dist-info/licenses/LICENSE")
	data, err := fs.ReadFile(wheel, "litellm/model_prices_and_context_window_backup.json")
	if err := cmp.Or(err, licenceErr); err != nil {
		return credit{}, err
	}
	return credit{"LiteLLM " + version + ", https://github.com/BerriAI/litellm", string(licence)}, addLiteLLM(rows, data)
}

func addLiteLLM(rows table, data []byte) error {
	var models map[string]json.RawMessage
	if err := json.Unmarshal(data, &models); err != nil {
		return err
	}
	delete(models, "sample_spec") // it explains the format, in text where numbers belong
	retired := table{}
	for _, name := range slices.Sorted(maps.Keys(models)) {
		var m liteModel
		if err := json.Unmarshal(models[name], &m); err != nil {
			return fmt.Errorf("%s: %w", name, err)
		}
		k := key{m.Provider, strings.TrimPrefix(name, string(m.Provider)+"/")}
		// Outside Groq, a slash starts a region or the size of an image.
		listed := slices.Contains(services, k.service) && (k.service == modelfacts.Groq || !strings.Contains(k.model, "/"))
		if claude := cloudClaude.FindStringSubmatch(name); claude != nil {
			// Only the clouds still list old Claude models. Their prices and dates are not Anthropic's.
			m.InputCost, m.OutputCost, m.ReadCost, m.WriteCost, m.Shutdown = 0, 0, 0, 0, ""
			k = key{modelfacts.Anthropic, claude[1]}
			if retired[k] == nil || retired[k].output < m.Output {
				retired[k] = m.row(k, nil)
			}
		} else if listed && slices.Contains([]string{"chat", "responses", "image_generation"}, m.Mode) {
			rows[k] = m.row(k, models[name])
		}
	}
	for k, r := range retired {
		rows.add(k, r)
	}
	return nil
}

func (m *liteModel) row(k key, text []byte) *row {
	r := &row{
		window: m.Window, output: m.Output, images: m.Images, pdfs: m.PDFs, tools: m.Tools, sampling: m.Sampling, reasoning: m.efforts(),
		inputPrice: m.InputCost * 1e6, outputPrice: m.OutputCost * 1e6, cacheRead: m.ReadCost * 1e6, cacheWrite: m.WriteCost * 1e6, shutdown: m.Shutdown,
	}
	if r.images == nil && m.Modalities != nil {
		r.images = new(slices.Contains(m.Modalities, "image"))
	}
	if long := longPrice.FindSubmatch(text); long != nil {
		thousands, _ := strconv.Atoi(string(long[1]))
		r.longPrompt = float64(thousands * 1000)
	}
	byOpenAI := k.service == modelfacts.OpenAI || k.service == modelfacts.Azure
	if byOpenAI && (r.window == 400_000 || r.window == 1_050_000) {
		r.window -= r.output // these are totals, of which OpenAI keeps the output's share free
	}
	r.mark(modelfacts.AdaptiveThinking, m.Adaptive)
	r.mark(modelfacts.NoForcedCalls, m.Forced != nil && !*m.Forced)
	r.mark(modelfacts.ThinkingBudget, strings.HasPrefix(k.model, "gemini-2"))
	r.mark(modelfacts.Breakpoints, byOpenAI && (m.Breakpoints || r.cacheWrite > r.inputPrice))
	r.mark(modelfacts.CacheControl, k.service == modelfacts.Anthropic)
	r.mark(modelfacts.OpenWeights, strings.Contains(k.model, "gemma") || strings.Contains(k.model, "gpt-oss"))
	return r
}

func (m *liteModel) efforts() (levels []string) {
	if m.Efforts != nil || !m.Reasons {
		return m.Efforts
	}
	takes := []bool{m.None, m.Minimal, m.Low == nil || *m.Low, true, true, m.XHigh, m.Max}
	for i, level := range []string{"none", "minimal", "low", "medium", "high", "xhigh", "max"} {
		if takes[i] {
			levels = append(levels, level)
		}
	}
	return levels
}
