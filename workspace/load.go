package workspace

import (
	"context"
	"slices"

	"github.com/troupe/troupe/workspace/checkup"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/provider"
)

// A loader reads the folders once, and fills a snapshot.
type loader struct {
	snapshot
	workspace *Workspace
	previous  *snapshot
	// standIns holds, by path, the last good text of files that are broken now.
	standIns map[string]string
	// drafts holds, by path, texts to judge as if they were saved.
	drafts map[string]string

	root   *overlay.Entry
	files  []*file
	config config
	models models
	specs  []*agentSpec
	// brokenSpecs are the agents as they were read before good texts stood in.
	brokenSpecs []*agentSpec
	// configNotes are the problems of troupe.yaml files that were not read.
	configNotes []Problem
	// doubts are the refusals that hold even while another troupe.yaml stands in.
	doubts map[string]error
	// boundKeys holds, by state key, the utilities with a bind that reads it.
	boundKeys map[string][]string
	// disabledServers are the lower-case names of those that an mcp.json switches off.
	disabledServers []string
	// bots is nil if there are no agent folders.
	bots *botLibrary
}

// load reads the folders. If files that were good in the previous snapshot are
// broken, it reads them again with the good texts, and keeps the new problems.
func (w *Workspace) load(ctx context.Context, previous *snapshot) (*snapshot, error) {
	first := &loader{workspace: w, previous: previous}
	err := first.load(ctx)
	if f := first.config.file; err != nil && ctx.Err() == nil && f != nil && !f.broken() && previous.history.good {
		f.report(SeverityError, 1, "%v", err) // such as a provider that the options name, and that is gone
	}
	history, held := previous.history.after(first)
	if err != nil && held.texts == nil {
		return nil, err
	}
	goodTexts, standIns, breaks := first.sortOutFiles(previous.goodTexts)
	l := first
	if len(standIns) > 0 || held.texts != nil {
		if held.texts != nil {
			breaks = slices.Concat(breaks, first.config.file.problems, first.configNotes)
		}
		l = &loader{workspace: w, previous: previous, standIns: standIns, brokenSpecs: first.specs}
		l.stamps, l.held = first.stamps, held
		if err := l.load(ctx); err != nil {
			return nil, err
		}
	}
	loaded := l.snapshot
	loaded.goodTexts, loaded.history, loaded.problems = goodTexts, history, breaks
	if first.lastTexts != nil {
		loaded.lastTexts = first.lastTexts
	}
	for _, f := range l.files {
		if !f.standsIn {
			loaded.problems = append(loaded.problems, f.problems...)
		}
	}
	slices.SortStableFunc(loaded.problems, compareProblems)
	loaded.problems = distinctProblems(loaded.problems)
	return &loaded, nil
}

// sortOutFiles returns, by path, the last good text of each file and those that are
// to stand in for broken ones, and the problems of the latter.
func (l *loader) sortOutFiles(before map[string]string) (goodTexts, standIns map[string]string, breaks []Problem) {
	goodTexts, standIns = map[string]string{}, map[string]string{}
	for _, f := range l.files {
		text, wasGood := before[f.entry.Path]
		switch {
		case !f.wasRead:
		case !f.broken():
			goodTexts[f.entry.Path] = f.text
		case wasGood:
			if goodTexts[f.entry.Path] = text; !l.hidesRestriction(f, text) {
				standIns[f.entry.Path], breaks = text, append(breaks, f.problems...)
			}
		}
	}
	return goodTexts, standIns, breaks
}

func distinctProblems(problems []Problem) []Problem {
	seen := map[Problem]bool{}
	return slices.DeleteFunc(problems, func(p Problem) bool {
		repeated := seen[p]
		seen[p] = true
		return repeated
	})
}

// settingsLoader returns a loader that reads troupe.yaml as a snapshot has it.
func (w *Workspace) settingsLoader(s *snapshot) *loader {
	l := &loader{workspace: w, previous: s}
	if l.held = s.held; l.held.texts == nil {
		l.held.texts = s.history.seen
	}
	return l
}

// begin opens the folders, and reads troupe.yaml.
func (l *loader) begin() (err error) {
	if l.root, err = overlay.Root(l.workspace.dirs); err != nil {
		return err
	}
	l.models = models{pool: l.workspace.models, providers: provider.Known()}
	l.overrides = map[string]fileText{}
	l.protected = map[string]bool{channelKey: true}
	l.readConfig()
	return nil
}

// Providers returns, by prefix, the address of each provider that troupe.yaml
// defines or changes: where conversations with its models go.
func (w *Workspace) Providers() map[string]string {
	addresses := map[string]string{}
	l := w.settingsLoader(w.current())
	if l.begin() != nil { // it is among the problems
		return addresses
	}
	for p := range l.models.configured {
		if server := p.Server(); server != "" && p.Err == nil {
			addresses[p.Name] = server
		}
	}
	return addresses
}

func (l *loader) load(ctx context.Context) error {
	if err := l.begin(); err != nil {
		return err
	}
	defer func() { l.stamps = append(l.stamps, l.root.Stamps()...) }()
	if err := l.models.readChoices(l.workspace.options, &l.config); err != nil {
		return err
	}
	defer l.protect()
	l.loadUtilities(ctx)
	if err := l.loadAgents(ctx); err != nil {
		return err
	}
	l.chooseDefaultAgent()
	l.keepClosed()
	if report := checkup.From(ctx); report != nil {
		l.examine(report)
	}
	l.previous, l.brokenSpecs = nil, nil // agents may keep their loader, but not every earlier one
	return nil
}

// open returns a file whose problems will be the workspace's, and whose next
// change will be noticed.
func (l *loader) open(entry *overlay.Entry) *file {
	f := &file{entry: entry, dir: l.workspace.dirs[entry.Layer]}
	if f.text, f.isDraft = l.drafts[entry.Path]; !f.isDraft {
		f.text, f.standsIn = l.standIns[entry.Path]
	}
	l.files = append(l.files, f)
	l.stamps = append(l.stamps, overlay.StampOf(entry.Path))
	return f
}
