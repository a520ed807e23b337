package workspace

import (
	"cmp"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace/internal/config"
	"github.com/troupe/troupe/workspace/internal/provider"
)

// Model returns the model that is named PROVIDER/MODEL or, for "", the one that an
// agent without its own gets. It works until Close.
func (w *Workspace) Model(name string) (troupe.Model, error) {
	s := w.current()
	l, err := w.newLoader(s, s.Config.InUse())
	if err != nil {
		return nil, err
	}
	options := w.choices()
	options.Model = cmp.Or(name, options.Model)
	if err := l.Config.ReadChoices(options); err != nil {
		return nil, err
	}
	model, _ := l.Config.Models.Choose(config.Wish{ContextWindow: l.Config.Defaults.ContextWindow})
	return model, nil
}

// Providers returns, by prefix, the address of each provider that troupe.yaml
// defines or changes: where conversations with its models go.
func (w *Workspace) Providers() map[string]string { return w.current().Config.Models.Addresses() }

// ToolFormats lists the values of [Options.ToolFormat].
func ToolFormats() []string { return provider.Formats() }

func (w *Workspace) choices() config.Choices {
	o := &w.options
	return config.Choices{Pool: w.models, Model: o.Model, ToolFormat: o.ToolFormat, Wrap: o.WrapModel, Middleware: o.ModelMiddleware}
}
