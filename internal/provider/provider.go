// Package provider turns a name such as openai/gpt-5-mini into a model.
//
//	name, err := provider.Parse("openai/gpt-5-mini")
//	...
//	var pool provider.Pool
//	defer pool.Close()
//	model := pool.Model(name, provider.Config{})
//
// Nothing is started, downloaded or called before a model's first request.
package provider

import (
	"errors"
	"io"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/model/openai"
)

const localName = "local"

type provider struct {
	name string
	// keyVariable, when it is set in the environment, makes defaultModel the default.
	keyVariable  string
	defaultModel string
	open         func(model string, config Config, progress io.Writer) troupe.Model
}

// providers are in the order in which [Default] looks for their keys.
func providers() []provider {
	return []provider{
		{name: "openai", keyVariable: "OPENAI_API_KEY", defaultModel: "gpt-5-mini", open: openOpenAI},
		{name: localName, open: openLocal},
	}
}

func openOpenAI(model string, _ Config, _ io.Writer) troupe.Model { return openai.New(model) }

func openLocal(model string, config Config, progress io.Writer) troupe.Model {
	options := []local.Option{local.WithProgress(progress), local.WithContextSize(config.ContextWindow)}
	if config.SetGPULayers {
		options = append(options, local.WithGPULayers(config.GPULayers))
	}
	return local.New(model, options...)
}

func find(name string) (provider, bool) {
	for _, p := range providers() {
		if p.name == name {
			return p, true
		}
	}
	return provider{}, false
}

func names() []string {
	var all []string
	for _, p := range providers() {
		all = append(all, p.name)
	}
	return all
}

// A Config holds what must be known when a model is made, and not with each request.
type Config struct {
	// ContextWindow is a local model's, in tokens. Zero means its default.
	ContextWindow int
	// GPULayers counts only if SetGPULayers is true.
	GPULayers    int
	SetGPULayers bool
}

// A Pool makes each model once, so that agents share connections and a local
// model's process. Its zero value works, and it is safe for concurrent use.
type Pool struct {
	// Progress, if set, is told of downloads.
	Progress io.Writer

	mu     sync.Mutex
	models map[poolKey]troupe.Model
}

type poolKey struct {
	name   Name
	config Config
}

// Model returns the model of a name that is not zero.
func (p *Pool) Model(name Name, config Config) troupe.Model {
	p.mu.Lock()
	defer p.mu.Unlock()
	key := poolKey{name, config}
	if p.models[key] == nil {
		if p.models == nil {
			p.models = map[poolKey]troupe.Model{}
		}
		found, _ := find(name.provider)
		p.models[key] = found.open(name.model, config, p.Progress)
	}
	return p.models[key]
}

// Close stops the processes of the pool's models.
func (p *Pool) Close() error {
	p.mu.Lock()
	models := p.models
	p.models = nil
	p.mu.Unlock()
	var errs []error
	for _, model := range models {
		if closer, ok := model.(io.Closer); ok {
			errs = append(errs, closer.Close())
		}
	}
	return errors.Join(errs...)
}
