package workspace

import (
	"cmp"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/provider"
	"github.com/troupe/troupe/workspace/internal/save"
)

// A draft is an agent as it would load if its files had certain texts.
type draft struct {
	loader *loader
	spec   *agentSpec
	// files are the agent's own and, for a BotSharp folder, its instruction.
	files []save.File
	// settings is nil if there are none, and unreadable is set if nobody can tell.
	settings   *conf.Value
	unreadable error
	body       passage
}

func (w *Workspace) openDraft(nameOrID string) (*draft, error) {
	s := w.current()
	found, err := s.find(nameOrID)
	if err != nil {
		return nil, err
	}
	if found.info.ID == "" { // there is no default
		return nil, found.err
	}
	return w.readDraft(s, found.info.File)
}

// readDraft reads the agent whose own file is at path, which is "" for the built-in one.
func (w *Workspace) readDraft(s *snapshot, path string) (*draft, error) {
	var files []save.File
	if path != "" {
		if files = append(files, save.Read(path, maxFileSize)); isManifest(path) {
			files = append(files, w.readBotInstruction(filepath.Dir(path)))
		}
	}
	return w.newDraft(s, path, files)
}

func isManifest(path string) bool { return strings.EqualFold(filepath.Ext(path), ".json") }

// rehearse loads the agents again, with other texts for some files, and leaves the
// workspace as it is. Their models are not for use.
func (w *Workspace) rehearse(s *snapshot, files []save.File) (*loader, error) {
	l := w.settingsLoader(s)
	l.standIns, l.drafts = maps.Clone(s.goodTexts), map[string]string{}
	l.utilities, l.utilityFiles, l.servers = s.utilities, s.utilityFiles, s.servers
	for _, f := range files {
		if f.Err == nil {
			l.drafts[f.Path] = f.Text
		} else {
			delete(l.standIns, f.Path)
		}
	}
	if err := l.begin(); err != nil {
		return nil, err
	}
	l.models.pool = &provider.Pool{}
	defer l.models.pool.Close()
	if err := l.models.readChoices(w.options, &l.config); err != nil {
		return nil, err
	}
	return l, l.loadAgents(w.ctx)
}

func (w *Workspace) newDraft(s *snapshot, path string, files []save.File) (*draft, error) {
	l, err := w.rehearse(s, files)
	if err != nil {
		return nil, err
	}
	i := slices.IndexFunc(l.specs, func(spec *agentSpec) bool { return spec.info.File == path })
	if i < 0 {
		return nil, fmt.Errorf("%s: %w", cmp.Or(path, "agents"), ErrChanged)
	}
	return l.draft(l.specs[i], files), nil
}

func (l *loader) draft(spec *agentSpec, files []save.File) *draft {
	d := &draft{loader: l, spec: spec, files: files, body: passage{assistantInstruction, 1}}
	if len(files) == 0 {
		return d
	}
	f := &file{entry: &overlay.Entry{Path: spec.info.File}, text: files[0].Text, isDraft: true}
	d.unreadable = f.errorIn(func() {
		if d.isBot() {
			d.settings, d.body = f.json(), passage{files[1].Text, 1}
		} else {
			var front passage
			front, d.body = splitFrontMatter(f, f.text)
			d.settings = conf.Parse(front.text, conf.Source{FirstLine: front.line, Report: f.reportFault})
		}
		d.settings.Section()
	})
	return d
}

func (d *draft) isBot() bool { return len(d.files) > 1 }

func (d *draft) get(key string) *conf.Value { return d.settings.Section().Get(key) }
