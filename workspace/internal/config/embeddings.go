package config

import (
	"cmp"
	"strings"

	"github.com/troupe/troupe/workspace/internal/provider"
)

// readEmbeddings leaves them off unless the key is right, so that a slip sends no text anywhere.
func (c *Config) readEmbeddings() {
	m, value := &c.Models, c.embeddings
	m.embeddingsChosen = value.IsSet() || cmp.Or(c.Unreadable, c.strayEmbeddings) != nil
	if text := value.Word(); text != "" && !strings.EqualFold(text, "none") {
		name, err := m.Providers.ParseEmbedder(text)
		if err != nil && !strings.Contains(text, "/") {
			value.Errorf("embeddings is %.80q; write local, none, or PROVIDER/MODEL, such as openai/text-embedding-3-small", text)
		} else if err != nil {
			value.Errorf("%v", err)
		}
		m.embeddings = name.In(c.dirOf(value))
	}
}

// PickEmbedder returns the embedder of an agent, or the zero name for none. Unless troupe.yaml
// says otherwise, only an agent whose model is local gets one: nobody else expects a
// download, or a request to an API that they did not name.
func (m *Models) PickEmbedder(own Wish) provider.Name {
	if model, _ := m.Pick(own); !m.embeddingsChosen && model.IsLocal() {
		return provider.LocalDefault()
	}
	return m.embeddings
}

// HasChosenEmbeddings reports whether troupe.yaml names an embedder, or none.
func (m *Models) HasChosenEmbeddings() bool { return m.embeddingsChosen }
