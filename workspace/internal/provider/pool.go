package provider

import (
	"cmp"
	"errors"
	"io"
	"sync"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/toolcall"
)

// A Config holds what must be known when a model is made, and not with each request.
type Config struct {
	// ContextWindow is a local model's, in tokens. Zero means its default.
	ContextWindow int
	// ToolFormat outranks the provider's, and that outranks DefaultFormat. With
	// none, the model finds its own way to call tools.
	ToolFormat, DefaultFormat string
}

// A Pool makes each model once, so that agents share what it has learnt of its
// server, and a local model's process. Its zero value works, and it is safe for
// concurrent use.
type Pool struct {
	// Progress, if set, is told of downloads.
	Progress io.Writer

	mu        sync.Mutex
	models    map[poolKey]troupe.Model
	embedders map[poolKey]troupe.Embedder
	// processes are the local models and embedders.
	processes []io.Closer
}

type poolKey struct {
	// provider is nil for a local model, which outlives a table.
	provider          *Provider
	model, format     string
	window, gpuLayers int
	isDefault         bool
}

// Model returns the model of a name that the table has parsed. Its provider must
// not change afterwards.
func (t Table) Model(pool *Pool, name Name, config Config) troupe.Model {
	p := t.Find(name.provider)
	if p.Err != nil {
		return Failing(p.Err)
	}
	key := poolKey{model: name.model, isDefault: name.isDefault, format: cmp.Or(config.ToolFormat, p.ToolFormat, config.DefaultFormat)}
	if p.IsLocal() {
		key.window, key.gpuLayers = config.ContextWindow, *cmp.Or(p.GPULayers, new(-1))
	} else {
		key.provider = p
	}
	pool.mu.Lock()
	defer pool.mu.Unlock()
	if pool.models[key] == nil {
		if pool.models == nil {
			pool.models = map[poolKey]troupe.Model{}
		}
		pool.models[key] = pool.open(key)
	}
	return pool.models[key]
}

func (p *Pool) open(key poolKey) troupe.Model {
	switch key.format {
	case "":
		if key.provider == nil {
			return p.openLocal(key)
		}
		return toolcall.Auto(key.provider.connect(key.model, key.isDefault), key.model)
	case nativeFormat:
		if key.provider == nil {
			return p.openLocal(key, local.WithNativeTools())
		}
		return toolcall.Recover(key.provider.connect(key.model, key.isDefault), key.model)
	}
	format, err := toolcall.Lookup(key.format)
	switch {
	case err != nil:
		return Failing(err)
	case key.provider == nil:
		return &formatted{p.openLocal(key, local.WithFormat(format)), format}
	}
	return &formatted{toolcall.Wrap(key.provider.connect(key.model, key.isDefault), format), format}
}

func (p *Pool) openLocal(key poolKey, options ...local.Option) troupe.Model {
	model := local.New(key.model, append(options, local.WithProgress(p.Progress), local.WithContextSize(key.window), local.WithGPULayers(key.gpuLayers))...)
	p.processes = append(p.processes, model)
	return model
}

// Close stops the processes of the pool's models.
func (p *Pool) Close() error {
	p.mu.Lock()
	models := p.processes
	p.models, p.embedders, p.processes = nil, nil, nil
	p.mu.Unlock()
	var errs []error
	for _, model := range models {
		errs = append(errs, model.Close())
	}
	return errors.Join(errs...)
}
