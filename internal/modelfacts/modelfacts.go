// Package modelfacts knows hosted models: their windows, abilities, prices and shutdown dates.
//
//	facts := modelfacts.Find(modelfacts.OpenRouter, "anthropic/claude-sonnet-5.5")
//
// It searches models.tsv as text, so it does no work at start-up. NOTICE credits the table's sources.
package modelfacts

//go:generate go run ./generate

import (
	_ "embed"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/troupe/troupe"
)

//go:embed models.tsv
var table string

// Facts describe a model at one service. They are zero for a model that is not in the table.
type Facts struct {
	// Info lacks the provider and the name.
	Info troupe.ModelInfo
	// Service is the one whose row was found. At a gateway that is the model's maker.
	Service Service
	traits  []string
}

// A Trait is a way in which a model wants its requests written.
type Trait string

// The traits.
const (
	// AdaptiveThinking is Claude's effort, in place of a budget of tokens.
	AdaptiveThinking Trait = "adaptive"
	// NoForcedCalls marks a model that refuses a tool choice which demands a call.
	NoForcedCalls Trait = "unforced"
	// ThinkingBudget marks Gemini before version 3.
	ThinkingBudget Trait = "budget"
	// Breakpoints marks a model that caches only up to a prompt_cache_breakpoint.
	Breakpoints Trait = "breakpoints"
	// CacheControl marks a model that caches only up to a cache_control.
	CacheControl Trait = "cache_control"
	// OpenWeights marks a maker's model that others serve too, with limits of their own.
	OpenWeights Trait = "open"
)

// Has reports whether the model is known to have a trait.
func (f *Facts) Has(trait Trait) bool { return slices.Contains(f.traits, string(trait)) }

// Known reports whether the model is in the table.
func (f *Facts) Known() bool { return f.Service != "" }

// The columns of a row, after its service and name.
const (
	windowColumn = iota
	outputColumn
	imagesColumn
	pdfsColumn
	toolsColumn
	samplingColumn
	reasoningColumn
	inputPriceColumn
	outputPriceColumn
	cacheReadPriceColumn
	cacheWritePriceColumn
	longPromptColumn
	shutdownColumn
	traitsColumn
	columns
)

// row returns the facts under exactly that name.
func row(service Service, name string) Facts {
	_, rest, found := strings.Cut(table, "\n"+string(service)+"\t"+name+"\t")
	line, _, _ := strings.Cut(rest, "\n")
	cells := strings.Split(strings.TrimSpace(line), "\t")
	if !found || len(cells) != columns {
		return Facts{}
	}
	// A cell that is not known holds a dash, which each of these reads as zero.
	number := func(column int) float64 {
		value, _ := strconv.ParseFloat(cells[column], 64)
		return value
	}
	list := func(column int) []string {
		if cells[column] == "-" {
			return nil
		}
		return strings.Split(cells[column], ",")
	}
	support := map[string]troupe.Support{"yes": troupe.Supported, "no": troupe.Unsupported}
	shutdown, _ := time.Parse(time.DateOnly, cells[shutdownColumn])
	return Facts{Service: service, traits: list(traitsColumn), Info: troupe.ModelInfo{
		ContextWindow: int(number(windowColumn)), MaxOutput: int(number(outputColumn)),
		Images: support[cells[imagesColumn]], PDFs: support[cells[pdfsColumn]],
		Tools: support[cells[toolsColumn]], Sampling: support[cells[samplingColumn]],
		Reasoning: list(reasoningColumn), Shutdown: shutdown,
		Price: troupe.Price{
			Input: number(inputPriceColumn), Output: number(outputPriceColumn), LongPrompt: int(number(longPromptColumn)),
			CacheRead: number(cacheReadPriceColumn), CacheWrite: number(cacheWritePriceColumn),
		},
	}}
}

// Describe returns the facts as the description of a provider's model.
func (f *Facts) Describe(provider, name string) troupe.ModelInfo {
	info := f.Info
	info.Provider, info.Name = provider, name
	return info
}

// smallWindow is below that of any current model for general use.
const smallWindow = 100_000

// AllowForAlias forgets the limits that would cost a request content, for a server whose
// owner names its models. An old model's name often stands for a newer one there, and a
// refusal teaches the true limit.
func (f *Facts) AllowForAlias() {
	if f.Info.ContextWindow < smallWindow {
		f.Info.ContextWindow, f.Info.MaxOutput = 0, 0
	}
	for _, support := range []*troupe.Support{&f.Info.Images, &f.Info.PDFs} {
		if *support == troupe.Unsupported {
			*support = 0
		}
	}
}
