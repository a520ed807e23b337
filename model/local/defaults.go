package local

import (
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/troupe/troupe/model/local/internal/hub"
	"github.com/troupe/troupe/model/local/internal/hub/download"
	"github.com/troupe/troupe/model/local/internal/llama"
)

// upgradePatience is how long the hub may take to list a better model than the one that is cached.
const upgradePatience = 3 * time.Second

// A choice is a model that can be the default.
type choice struct {
	// refs are equally good; the first is the smaller download.
	refs []string
	// memory is what it needs with the default context window.
	memory int64
}

// defaultModels are small models that are trained to call tools, from their makers or llama.cpp's, best first.
func defaultModels(build llama.Build) []choice {
	choices := []choice{
		{[]string{"ggml-org/SmolLM3-3B-GGUF:Q4_K_M", "HuggingFaceTB/SmolLM3-3B:Q4_0"}, 3e9},
		{[]string{"ggml-org/SmolLM3-3B-GGUF:Q8_0", "HuggingFaceTB/SmolLM3-3B:Q8_0"}, 4.4e9},
		{[]string{"Qwen/Qwen3-1.7B-GGUF"}, 3.2e9},
		{[]string{"Qwen/Qwen3-0.6B-GGUF"}, 1.9e9},
		{[]string{"HuggingFaceTB/SmolLM2-1.7B-Instruct"}, 3.7e9},
	}
	if build.Plain { // where the small quantizations write about one token a second
		choices[0], choices[1], choices[2] = choices[1], choices[2], choices[0]
	}
	return slices.DeleteFunc(choices, func(c choice) bool { return build.Memory > 0 && c.memory > build.Memory })
}

// defaultPlan returns the best default that is on disk, if there is one, and the better ones to ask the hub for.
func (l library) defaultPlan(build llama.Build) (cached source, better []string, err error) {
	choices := defaultModels(build)
	if len(choices) == 0 {
		return source{}, nil, fmt.Errorf("no default model fits in %s of memory; allow 3 GB, name a smaller model, or set a provider's API key", humanize.Bytes(uint64(build.Memory)))
	}
	for _, c := range choices {
		for _, ref := range c.refs {
			repo, quant, _ := parseRepo(ref)
			if path := l.cached(repo, quant); path != "" {
				if download.Postponed(l.refusalPath(), l.hub.Endpoint) {
					better = nil
				} else if l.hub.Offline {
					better = filter(better, l.canConvert)
				}
				return source{ref, path}, better, nil
			}
		}
		better = append(better, c.refs...)
	}
	return source{}, better, nil
}

// refusalPath notes that the hub had nothing better, so that the next starts do not wait for it.
func (l library) refusalPath() string { return filepath.Join(l.converted, "default.postponed") }

// locateDefault fetches the best default that the hub serves, unless one as good is on disk.
// Which is best depends on the server.
func locateDefault(ctx context.Context, findServer func() (llama.Build, error), progress io.Writer) (source, error) {
	l, err := openLibrary(progress)
	if err != nil {
		return source{}, err
	}
	build, err := findServer()
	if err != nil {
		return source{}, err
	}
	cached, better, err := l.defaultPlan(build)
	if err != nil || len(better) == 0 {
		return cached, err
	}
	if cached.path != "" {
		l.patience = upgradePatience
		_, _ = fmt.Fprintf(l.progress, "Looking for a better default model to download; to keep the one you have, name it: local/%s\n", cached.name)
	} else {
		cached, _ = onDisk("") // one that seems too large for the memory is better than none
	}
	found, err := l.firstOf(ctx, better)
	if err != nil && (ctx.Err() != nil || cached.path == "") {
		return source{}, err
	}
	if err != nil {
		_, _ = fmt.Fprintf(l.progress, "Using %s, since no better default could be had: %v\n", cached.name, err)
		found = cached
	}
	if !slices.Contains(defaultModels(build)[0].refs, found.name) {
		download.Postpone(l.refusalPath(), l.hub.Endpoint)
	}
	return found, nil
}

// firstOf fetches the first model that the hub serves, or that can be converted without it.
func (l library) firstOf(ctx context.Context, refs []string) (source, error) {
	var refused []string
	var refusal, failure error
	for _, ref := range refs {
		repo, quant, _ := parseRepo(ref)
		if slices.Contains(refused, repo) || failure != nil && !l.canConvert(ref) {
			continue
		}
		if refusal != nil && failure == nil {
			_, _ = fmt.Fprintf(l.progress, "%s is not available (%v); trying %s\n", refused[len(refused)-1], refusal, repo)
		}
		switch path, err := l.fetch(ctx, repo, quant); {
		case err == nil:
			return source{ref, path}, nil
		case hub.Refused(err):
			refused, refusal = append(refused, repo), err
		case failure == nil && !errors.Is(err, context.Canceled):
			failure = fmt.Errorf("%s: %w", repo, err)
		default:
			return source{}, fmt.Errorf("%s: %w", repo, err)
		}
	}
	if failure != nil {
		return source{}, failure
	}
	return source{}, fmt.Errorf("the hub refused every default model (%w); name another, or check HF_ENDPOINT and HF_TOKEN", refusal)
}
