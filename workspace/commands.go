package workspace

import (
	"context"
	"strconv"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/tool/command"
	"github.com/troupe/troupe/workspace/checkup"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

func (l *loader) commands(folder, manifest *overlay.Entry) utilitySource {
	source := utilitySource{name: folder.Name, file: l.open(manifest), version: strconv.FormatBool(l.config.sandbox)}
	if entry := folder.Child("prompt.liquid"); entry != nil {
		f := l.open(entry)
		source.prompt = compilePrompt(f, passage{f.read(), 1})
	}
	source.configure = func(keys *conf.Section) builder {
		config := command.Config{
			Name:           folder.Name,
			Sandbox:        keys.Get("sandbox").Bool() || l.config.sandbox,
			ReadPaths:      words(keys.Get("readPaths")),
			Env:            texts(keys.Get("env")),
			MaxOutputBytes: keys.Get("maxOutputBytes").Count(1),
		}
		return func(_ context.Context, b *build) (*troupe.Utility, error) {
			config.Warn, config.OnConfinement = b.warn, func(kind string) { b.confinement = kind }
			b.examine = func(report *checkup.Report) { examineManifest(report, manifest.Path, config) }
			b.reads(manifest.Path)
			return command.Load(manifest.Path, config)
		}
	}
	return source
}
