package workspace

import (
	"cmp"
	"fmt"
	"os"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/provider"
)

// models chooses each agent's model: the override, else its own, else the fallback.
type models struct {
	pool      *provider.Pool
	providers provider.Table
	// configured holds the line of each provider in troupe.yaml.
	configured map[*provider.Provider]int
	override   provider.Name
	// fallback is TROUPE_MODEL, else troupe.yaml's.
	fallback     provider.Name
	fallbackFrom string
	// undecided is set if troupe.yaml would have given the fallback, but is broken.
	// A guess could send a conversation to a provider that its author never chose.
	undecided error

	formatOverride, defaultFormat string
	wrap                          troupe.ModelMiddleware
}

// readChoices follows readProviders, since the options may name a provider of the file's.
func (m *models) readChoices(options Options, c *config) (err error) {
	m.wrap = options.WrapModel
	if m.formatOverride, err = provider.ParseFormat(options.ToolFormat); err != nil {
		return err
	}
	if strings.TrimSpace(options.Model) != "" {
		m.override, err = m.providers.Parse(options.Model)
	} else if name := os.Getenv("TROUPE_MODEL"); strings.TrimSpace(name) != "" {
		m.fallbackFrom = "TROUPE_MODEL"
		if m.fallback, err = m.providers.Parse(name); err != nil {
			err = fmt.Errorf("TROUPE_MODEL: %w", err)
		}
	}
	if err != nil && c.unreadable != nil {
		return fmt.Errorf("%w (no providers were read: %w)", err, c.unreadable)
	}
	if err != nil || c.file == nil {
		return err
	}

	m.defaultFormat = m.readFormat(c.toolFormat)
	outranked := !m.override.IsZero() || !m.fallback.IsZero()
	var name provider.Name
	fault := c.file.errorIn(func() { name = m.readModel(c.dirOf(c.model), c.model, outranked) })
	if !outranked {
		m.fallback, m.fallbackFrom, m.undecided = name, c.file.entry.Path, cmp.Or(c.unreadable, fault, c.strayModel)
	}
	return nil
}

func (m *models) readModel(dir string, value *conf.Value, outranked bool) provider.Name {
	text := value.Word()
	unset := value.Unset(func(at *conf.Value, format string, args ...any) {
		reportChoice(at, fmt.Errorf(format, args...), outranked)
	})
	if text == "" || unset != nil {
		return provider.Name{}
	}
	name, err := m.providers.Parse(text)
	reportChoice(value, err, outranked)
	return name.In(dir)
}

func (m *models) readFormat(value *conf.Value) string {
	format, err := provider.ParseFormat(value.Word())
	reportChoice(value, err, m.formatOverride != "")
	return format
}

// reportChoice only warns of a bad choice that another outranks, since that one is not used.
func reportChoice(value *conf.Value, err error, outranked bool) {
	if err != nil && outranked {
		value.Warnf("%v", err)
	} else if err != nil {
		value.Errorf("%v", err)
	}
}

// pick returns the name of an agent's model, and the rule that chose it. The name is
// zero while the choice is undecided.
func (m *models) pick(spec *agentSpec) (name provider.Name, why string) {
	switch {
	case !m.override.IsZero():
		return m.override, "-m names it"
	case !spec.model.IsZero():
		return spec.model, "the agent's file names it"
	case !m.fallback.IsZero():
		return m.fallback, m.fallbackFrom + " names it"
	case m.undecided != nil:
		return name, m.fallbackFrom + " has an error"
	}
	return m.providers.Default(), m.providers.WhyDefault()
}

// choose returns an agent's model, and its name.
func (m *models) choose(spec *agentSpec) (troupe.Model, string) {
	name, _ := m.pick(spec)
	if name.IsZero() {
		return provider.Failing(fmt.Errorf("cannot choose a model: %w", m.undecided)), ""
	}
	model := m.providers.Model(m.pool, name, provider.Config{
		ContextWindow: spec.settings.ContextWindow,
		ToolFormat:    cmp.Or(m.formatOverride, spec.toolFormat), DefaultFormat: m.defaultFormat,
	})
	if m.wrap != nil {
		model = m.wrap(model)
	}
	return model, name.String()
}

// Model returns the model that is named PROVIDER/MODEL or, for "", the one that an
// agent without its own gets. It works until Close.
func (w *Workspace) Model(name string) (troupe.Model, error) {
	options := w.options
	options.Model = cmp.Or(name, options.Model)
	l := w.settingsLoader(w.current())
	if err := l.begin(); err != nil {
		return nil, err
	}
	if err := l.models.readChoices(options, &l.config); err != nil {
		return nil, err
	}
	model, _ := l.models.choose(&agentSpec{settings: l.config.defaults})
	return model, nil
}

// withMiddleware applies the options' middleware to a model that no assistant asks.
func (w *Workspace) withMiddleware(model troupe.Model) troupe.Model {
	return troupe.Wrap(model, w.options.ModelMiddleware...)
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

// ToolFormats lists the values of [Options.ToolFormat].
func ToolFormats() []string { return provider.Formats() }
