package utilities

import (
	"context"
	"path/filepath"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/tool/skill"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

func (l *loader) skill(folder, entry *overlay.Entry) definition {
	return definition{name: folder.Name, file: l.Tree.Open(entry), onlyText: true, configure: func(*conf.Section) builder {
		return func(_ context.Context, b *Build) (*troupe.Utility, error) {
			b.reads(entry.Path)
			return skill.Load(filepath.Dir(entry.Path), skill.Config{Warn: b.warn})
		}
	}}
}
