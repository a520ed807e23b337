package provider

import (
	"cmp"
	"context"
	"fmt"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/model/gemini"
	"github.com/troupe/troupe/model/local"
	"github.com/troupe/troupe/model/openai"
)

// LocalDefault names the default local model, or the default local embedder.
func LocalDefault() Name { return Name{provider: localName} }

// IsLocal reports whether troupe runs the model itself.
func (n Name) IsLocal() bool { return n.provider == localName }

// ParseEmbedder is like [Table.Parse], for an embedding model.
func (t Table) ParseEmbedder(text string) (Name, error) {
	name, err := t.Parse(text)
	if err == nil && t.Find(name.provider).API == Anthropic {
		return Name{}, fmt.Errorf("%s has no embedding models; write local, none, or another provider's, such as openai/text-embedding-3-small", name.provider)
	}
	return name, err
}

// CheckEmbedder is like [Table.Check], for an embedding model.
func (t Table) CheckEmbedder(name Name) (downloads []string, err error) {
	if name.IsLocal() {
		return local.NewEmbedder(name.model).Check()
	}
	return t.Check(name)
}

// Fingerprint differs for each model and server, and can be a file's name.
func (t Table) Fingerprint(name Name) string {
	return troupe.BlobHash([]byte(name.String() + " " + t.Find(name.provider).Server()))[:16]
}

// Embedder returns the embedder of a name that the table has parsed.
func (t Table) Embedder(pool *Pool, name Name) troupe.Embedder {
	p := t.Find(name.provider)
	if p.Err == nil && p.IsLocal() {
		return pool.localEmbedder(name.model, p.GPULayers)
	}
	client := openai.NewEmbedder(name.model, append(options(p, openai.WithBaseURL, openai.WithAPIKey, openai.WithHeader), openai.WithService(string(p.service)))...)
	if p.API == Gemini {
		client = gemini.NewEmbedder(name.model, options(p, gemini.WithBaseURL, gemini.WithAPIKey, gemini.WithHeader)...)
	}
	return troupe.EmbedderFunc(func(ctx context.Context, kind troupe.TextKind, texts []string) ([][]float32, error) {
		if err := cmp.Or(p.Err, p.lacks(name.model)); err != nil {
			return nil, err
		}
		vectors, err := client.Embed(ctx, kind, texts)
		return vectors, reword(err, p.settingNames(name))
	})
}

func (p *Pool) localEmbedder(model string, gpuLayers *int) troupe.Embedder {
	key := poolKey{model: model, gpuLayers: *cmp.Or(gpuLayers, new(-1))}
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.embedders[key] == nil {
		if p.embedders == nil {
			p.embedders = map[poolKey]troupe.Embedder{}
		}
		embedder := local.NewEmbedder(model, local.WithProgress(p.Progress), local.WithGPULayers(key.gpuLayers))
		p.embedders[key], p.processes = embedder, append(p.processes, embedder)
	}
	return p.embedders[key]
}
