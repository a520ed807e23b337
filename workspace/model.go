package workspace

import (
	"cmp"
	"context"
	"fmt"
	"iter"
	"os"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/provider"
	"github.com/troupe/troupe/workspace/internal/conf"
)

// models chooses each agent's model: the override, else its own, else the fallback.
type models struct {
	pool     *provider.Pool
	config   provider.Config
	override provider.Name
	// fallback is TROUPE_MODEL, else troupe.yaml's.
	fallback provider.Name
	// undecided is set if troupe.yaml would have given the fallback, but is broken.
	// A guess could send a conversation to a provider that its author never chose.
	undecided error
}

func newModels(override string, pool *provider.Pool) (m models, err error) {
	m.pool = pool
	if strings.TrimSpace(override) != "" {
		m.override, err = provider.Parse(override)
	} else if name := os.Getenv("TROUPE_MODEL"); strings.TrimSpace(name) != "" {
		if m.fallback, err = provider.Parse(name); err != nil {
			err = fmt.Errorf("TROUPE_MODEL: %w", err)
		}
	}
	return m, err
}

func (m *models) readDefault(c *config, value *conf.Value) {
	outranked := !m.override.IsZero() || !m.fallback.IsZero()
	var name provider.Name
	err := c.file.errorIn(func() { name = readModel(c.file, value, outranked) })
	if !outranked {
		m.fallback, m.undecided = name, cmp.Or(c.unreadable, err)
	}
}

// readModel only warns of a bad name that another outranks, since that one is not used.
func readModel(f *file, value *conf.Value, outranked bool) provider.Name {
	text := value.Word()
	if text == "" {
		return provider.Name{}
	}
	name, err := provider.Parse(text)
	if err != nil && outranked {
		value.Warnf("%v", err)
	} else if err != nil {
		value.Errorf("%v", err)
	}
	return name.In(f.dir)
}

func (m *models) readProviders(providers *conf.Value) {
	for _, settings := range providers.Pairs() {
		if !strings.EqualFold(settings.Key(), "local") {
			settings.Errorf("settings for the provider %.40q are not supported yet; for openai/, set OPENAI_BASE_URL and OPENAI_API_KEY", settings.Key())
			continue
		}
		keys := settings.Section()
		layers := keys.Get("gpuLayers")
		m.config.GPULayers, m.config.SetGPULayers = layers.Count(0), layers.IsSet()
		keys.Unknown((*conf.Value).Warnf)
	}
}

// choose returns the model, and its name, for an agent whose own may be zero.
func (m *models) choose(own provider.Name, settings troupe.Settings) (troupe.Model, string) {
	name := cmp.Or(m.override, own, m.fallback)
	if name.IsZero() && m.undecided != nil {
		return failingModel(fmt.Errorf("cannot choose a model: %w", m.undecided)), ""
	}
	name = cmp.Or(name, provider.Default())
	config := m.config
	config.ContextWindow = settings.ContextWindow
	return m.pool.Model(name, config), name.String()
}

func failingModel(cause error) troupe.Model {
	return troupe.ModelFunc(func(context.Context, *troupe.Request) iter.Seq2[troupe.Chunk, error] {
		return func(yield func(troupe.Chunk, error) bool) {
			yield(troupe.Chunk{}, &troupe.ModelError{Message: cause.Error(), Err: cause})
		}
	})
}

// readSettings returns the defaults, with each key that is given replaced whole.
func readSettings(keys *conf.Section, defaults troupe.Settings) troupe.Settings {
	s := troupe.Settings{
		Temperature:   cmp.Or(keys.Get("temperature").Number(0, 2), defaults.Temperature),
		TopP:          cmp.Or(keys.Get("topP").Number(0, 1), defaults.TopP),
		MaxTokens:     cmp.Or(keys.Get("maxTokens").Count(1), defaults.MaxTokens),
		ContextWindow: cmp.Or(keys.Get("contextWindow").Count(1), defaults.ContextWindow),
		Reasoning:     cmp.Or(keys.Get("reasoning").OneOf("none", "minimal", "low", "medium", "high"), defaults.Reasoning),
		Stop:          defaults.Stop,
		Extra:         defaults.Extra,
	}
	if stop := keys.Get("stop"); stop.IsSet() {
		s.Stop = nil
		for _, item := range stop.List() {
			if text := item.Text(); text != "" {
				s.Stop = append(s.Stop, text)
			}
		}
	}
	if extra := keys.Get("extra"); extra.IsSet() {
		s.Extra = extra.Object()
	}
	return s
}
