package edit

import (
	"cmp"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/save"
	"github.com/troupe/troupe/workspace/internal/source"
)

// A draft is an agent as it would load if its files had certain texts.
type draft struct {
	loader *agents.Loader
	spec   *agents.Spec
	// files are the agent's own and, for a BotSharp folder, its instruction.
	files []save.File
	// settings is nil if there are none, and unreadable is set if nobody can tell.
	settings   *conf.Value
	unreadable error
	body       source.Passage
}

func (e *Editor) openDraft(s Snapshot, nameOrID string) (*draft, error) {
	found, err := s.Find(nameOrID)
	if err != nil {
		return nil, err
	}
	if found.Info.ID == "" { // there is no default
		return nil, found.Err
	}
	return e.readDraft(s, found.Info.File)
}

// readDraft reads the agent whose own file is at path, which is "" for the built-in one.
func (e *Editor) readDraft(s Snapshot, path string) (*draft, error) {
	var files []save.File
	if path != "" {
		if files = append(files, save.Read(path, source.MaxFileSize)); source.IsJSON(path) {
			files = append(files, e.readBotInstruction(filepath.Dir(path)))
		}
	}
	return newDraft(s, path, files)
}

func newDraft(s Snapshot, path string, files []save.File) (*draft, error) {
	l, err := s.Try(files)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(l.Specs, func(spec *agents.Spec) bool { return spec.Info.File == path })
	if i < 0 {
		return nil, fmt.Errorf("%s: %w", cmp.Or(path, "agents"), catalog.ErrChanged)
	}
	return draftOf(l, l.Specs[i], files), nil
}

func draftOf(l *agents.Loader, spec *agents.Spec, files []save.File) *draft {
	d := &draft{loader: l, spec: spec, files: files, body: source.Passage{Text: agents.AssistantInstruction, Line: 1}}
	if len(files) == 0 {
		return d
	}
	f := &source.File{Entry: &overlay.Entry{Path: spec.Info.File}, Text: files[0].Text, IsDraft: true}
	d.unreadable = f.ErrorIn(func() {
		if d.isBot() {
			d.settings, d.body = f.JSON(), source.Passage{Text: files[1].Text, Line: 1}
		} else {
			var front source.Passage
			front, d.body = source.SplitFrontMatter(f, f.Text)
			d.settings = source.ParseFrontMatter(front.Text, conf.Source{FirstLine: front.Line, Report: f.ReportFault})
		}
		d.settings.Section()
	})
	return d
}

func (d *draft) isBot() bool { return len(d.files) > 1 }

func (d *draft) get(key string) *conf.Value { return d.settings.Section().Get(key) }
