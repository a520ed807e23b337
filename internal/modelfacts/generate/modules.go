package main

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"

	"github.com/troupe/troupe/internal/modelfacts"
)

// moduleFile returns a file of a Go module's newest release.
func moduleFile(path, file string) ([]byte, credit, error) {
	download := exec.Command("go", "mod", "download", "-json", path+"@latest")
	download.Dir = os.TempDir() // outside troupe's module, which must not come to require it
	output, err := download.Output()
	var module struct{ Dir, Version string }
	if err := cmp.Or(err, json.Unmarshal(output, &module)); err != nil {
		return nil, credit{}, fmt.Errorf("cannot download %s: %w\n%s", path, err, output)
	}
	licence, licenceErr := os.ReadFile(filepath.Join(module.Dir, "LICENSE"))
	data, err := os.ReadFile(filepath.Join(module.Dir, file))
	return data, credit{path + " " + module.Version, string(licence)}, cmp.Or(err, licenceErr)
}

// readCatwalk gives OpenRouter's models, apart from those whose makers have rows.
func readCatwalk(rows table) (credit, error) {
	data, c, err := moduleFile("charm.land/catwalk", "internal/providers/configs/openrouter.json")
	var list struct {
		Models []struct {
			ID         string  `json:"id"`
			Window     float64 `json:"context_window"`
			Images     *bool   `json:"supports_attachments"`
			Input      float64 `json:"cost_per_1m_in"`
			Output     float64 `json:"cost_per_1m_out"`
			CacheWrite float64 `json:"cost_per_1m_in_cached"`
			CacheRead  float64 `json:"cost_per_1m_out_cached"`
		} `json:"models"`
	}
	if err := cmp.Or(err, json.Unmarshal(data, &list)); err != nil {
		return c, err
	}
	for _, m := range list.Models {
		maker, model, _ := strings.Cut(m.ID, "/")
		own := map[string]key{
			"openai": {modelfacts.OpenAI, model}, "google": {modelfacts.Gemini, model}, "anthropic": {modelfacts.Anthropic, strings.ReplaceAll(model, ".", "-")},
		}[maker]
		if rows[own] != nil && !strings.Contains(model, "gemma") {
			continue
		}
		// The list has only models that call tools.
		r := &row{window: m.Window, images: m.Images, tools: new(true), inputPrice: m.Input, outputPrice: m.Output, cacheRead: m.CacheRead, cacheWrite: m.CacheWrite}
		// A model that charges extra for writing its cache is one that writes it only where it is asked to.
		r.mark(modelfacts.Breakpoints, m.CacheWrite > m.Input && maker == "openai")
		r.mark(modelfacts.CacheControl, m.CacheWrite > m.Input && maker != "openai")
		rows.add(key{modelfacts.OpenRouter, m.ID}, r)
	}
	return c, nil
}

var announcement = regexp.MustCompile(`Announced shutdown date: (\d{4}-\d\d-\d\d)\..*\n(?:\s*//.*\n)*.* = "(.+)"`)

// readOpenAI gives OpenAI's own dates, also for models that the other sources have dropped.
func readOpenAI(rows table) (credit, error) {
	data, c, err := moduleFile("github.com/openai/openai-go/v3", "shared/shared.go")
	announced := announcement.FindAllStringSubmatch(string(data), -1)
	if len(announced) == 0 {
		return c, cmp.Or(err, errors.New("openai-go announces no shutdown; see how it words them now"))
	}
	for _, found := range announced {
		k := key{modelfacts.OpenAI, found[2]}
		rows.add(k, &row{})
		rows[k].shutdown = found[1]
	}
	c.licence = "The shutdown dates of OpenAI's models. Copyright OpenAI, under the Apache License, Version 2.0:\nhttps://www.apache.org/licenses/LICENSE-2.0"
	return c, nil
}
