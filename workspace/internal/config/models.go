package config

import (
	"cmp"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/provider"
)

const modelVariable = "TROUPE_MODEL"

// Models chooses each agent's model: the override, else its own, else the fallback.
type Models struct {
	Choices   Choices
	Providers provider.Table
	// Configured holds the line of each provider in troupe.yaml.
	Configured map[*provider.Provider]int
	Override   provider.Name
	// Fallback is TROUPE_MODEL, else troupe.yaml's.
	Fallback     provider.Name
	fallbackFrom string
	// Undecided is set if troupe.yaml would have given the fallback, but is broken.
	// A guess could send a conversation to a provider that its author never chose.
	Undecided error

	formatOverride, defaultFormat string

	embeddings       provider.Name
	embeddingsChosen bool
}

// Choices are what the program and its flags say about models.
type Choices struct {
	Pool *provider.Pool
	// Model and ToolFormat, if set, override every agent's.
	Model, ToolFormat string
	// Wrap goes around each model itself, and Middleware around each model call.
	Wrap       troupe.ModelMiddleware
	Middleware []troupe.ModelMiddleware
}

// A Wish is what an agent's file asks of its model. Its zero value asks nothing.
type Wish struct {
	Model         provider.Name
	ToolFormat    string
	ContextWindow int
}

// ReadChoices settles the override and the fallback. It fails if the options or
// TROUPE_MODEL name a model or a format that does not exist.
func (c *Config) ReadChoices(options Choices) (err error) {
	m := &c.Models
	m.Choices = options
	if m.formatOverride, err = provider.ParseFormat(options.ToolFormat); err != nil {
		return err
	}
	if strings.TrimSpace(options.Model) != "" {
		m.Override, err = m.Providers.Parse(options.Model)
	} else if name := os.Getenv(modelVariable); strings.TrimSpace(name) != "" {
		m.fallbackFrom = modelVariable
		if m.Fallback, err = m.Providers.Parse(name); err != nil {
			err = fmt.Errorf("TROUPE_MODEL: %w", err)
		}
	}
	if err != nil && c.Unreadable != nil {
		return fmt.Errorf("%w (no providers were read: %w)", err, c.Unreadable)
	}
	if err != nil || c.File == nil {
		return err
	}

	m.defaultFormat = m.ReadFormat(c.toolFormat)
	c.readEmbeddings()
	outranked := !m.Override.IsZero() || !m.Fallback.IsZero()
	var name provider.Name
	fault := c.File.ErrorIn(func() { name = m.ReadModel(c.dirOf(c.model), c.model, outranked) })
	if !outranked {
		m.Fallback, m.fallbackFrom, m.Undecided = name, c.File.Entry.Path, cmp.Or(c.Unreadable, fault, c.strayModel)
	}
	return nil
}

// ReadModel reads PROVIDER/MODEL in a file of the folder dir. A bad name that is outranked is only a warning.
func (m *Models) ReadModel(dir string, value *conf.Value, outranked bool) provider.Name {
	text := value.Word()
	unset := value.Unset(func(at *conf.Value, format string, args ...any) {
		reportChoice(at, fmt.Errorf(format, args...), outranked)
	})
	if text == "" || unset != nil {
		return provider.Name{}
	}
	name, err := m.Providers.Parse(text)
	reportChoice(value, err, outranked)
	m.WarnOfShutdown(value, name)
	return name.In(dir)
}

// WarnOfShutdown warns, at the value that names a model, if that is gone or soon will be.
func (m *Models) WarnOfShutdown(value *conf.Value, name provider.Name) {
	if warning := m.Providers.Shutdown(name, time.Now()); warning != "" {
		value.Warnf("%s", warning)
	}
}

// IsFromFile reports whether a file names the model that [Models.Pick] returns.
func (m *Models) IsFromFile(own Wish) bool {
	return m.Override.IsZero() && (!own.Model.IsZero() || !m.Fallback.IsZero() && m.fallbackFrom != modelVariable)
}

// ReadFormat reads the id of a tool format.
func (m *Models) ReadFormat(value *conf.Value) string {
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

// Pick returns the name of an agent's model, and the rule that chose it. The name is
// zero while the choice is undecided.
func (m *Models) Pick(own Wish) (name provider.Name, why string) {
	switch {
	case !m.Override.IsZero():
		return m.Override, "-m names it"
	case !own.Model.IsZero():
		return own.Model, "the agent's file names it"
	case !m.Fallback.IsZero():
		return m.Fallback, m.fallbackFrom + " names it"
	case m.Undecided != nil:
		return name, m.fallbackFrom + " has an error"
	}
	return m.Providers.Default(), m.Providers.WhyDefault()
}

// Choose returns an agent's model, and its name.
func (m *Models) Choose(own Wish) (troupe.Model, string) {
	name, _ := m.Pick(own)
	if name.IsZero() {
		return provider.Failing(fmt.Errorf("cannot choose a model: %w", m.Undecided)), ""
	}
	model := m.Providers.Model(m.Choices.Pool, name, provider.Config{
		ContextWindow: own.ContextWindow,
		ToolFormat:    cmp.Or(m.formatOverride, own.ToolFormat), DefaultFormat: m.defaultFormat,
	})
	if m.Choices.Wrap != nil {
		model = troupe.Wrap(model, m.Choices.Wrap)
	}
	return model, name.String()
}

// WithMiddleware applies the program's middleware to a model that no assistant asks.
func (m *Models) WithMiddleware(model troupe.Model) troupe.Model {
	return troupe.Wrap(model, m.Choices.Middleware...)
}

// Addresses returns, by prefix, the address of each provider that troupe.yaml defines or changes.
func (m *Models) Addresses() map[string]string {
	addresses := map[string]string{}
	for p := range m.Configured {
		if server := p.Server(); server != "" && p.Err == nil {
			addresses[p.Name] = server
		}
	}
	return addresses
}

// VisionModel returns the model that a reader names, or else the workspace's, and
// whether that can see images. Local models cannot.
func (c *Config) VisionModel(value *conf.Value) (model troupe.Model, sees bool) {
	models := c.Models
	if value.IsSet() {
		models.Override = models.ReadModel(c.dirOf(value), value, false)
	}
	model, name := models.Choose(Wish{})
	prefix, _, _ := strings.Cut(name, "/")
	found := models.Providers.Find(prefix)
	return models.WithMiddleware(model), found != nil && !found.IsLocal()
}
