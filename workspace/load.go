package workspace

import (
	"context"
	"slices"

	"github.com/troupe/troupe/internal/provider"
	"github.com/troupe/troupe/internal/provider/checkup"
	"github.com/troupe/troupe/workspace/internal/overlay"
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
	// bots is nil if there are no agent folders.
	bots *botLibrary
}

// load reads the folders. If files that were good in the previous snapshot are
// broken, it reads them again with the good texts, and keeps the new problems.
func (w *Workspace) load(ctx context.Context, previous *snapshot) (*snapshot, error) {
	l := &loader{workspace: w, previous: previous}
	err := l.load(ctx)
	if err != nil && (l.config.file == nil || !l.config.file.broken()) {
		return nil, err
	}
	goodTexts, standIns := map[string]string{}, map[string]string{}
	var breaks []Problem
	for _, f := range l.files {
		text, wasGood := previous.goodTexts[f.entry.Path]
		switch {
		case !f.wasRead:
		case !f.broken():
			goodTexts[f.entry.Path] = f.text
		case wasGood:
			goodTexts[f.entry.Path], standIns[f.entry.Path] = text, text
			breaks = append(breaks, f.problems...)
		}
	}
	if stamps := l.stamps; len(standIns) > 0 {
		l = &loader{workspace: w, previous: previous, standIns: standIns}
		l.stamps = stamps
		err = l.load(ctx)
	}
	if err != nil {
		return nil, err
	}
	loaded := l.snapshot
	loaded.goodTexts, loaded.problems = goodTexts, breaks
	for _, f := range l.files {
		if !f.standsIn {
			loaded.problems = append(loaded.problems, f.problems...)
		}
	}
	slices.SortStableFunc(loaded.problems, compareProblems)
	loaded.problems = slices.Compact(loaded.problems)
	return &loaded, nil
}

// begin opens the folders, and reads troupe.yaml.
func (l *loader) begin() (err error) {
	if l.root, err = overlay.Root(l.workspace.dirs); err != nil {
		return err
	}
	l.models = models{pool: l.workspace.models, providers: provider.Known()}
	l.protected = map[string]bool{channelKey: true}
	l.readConfig()
	return nil
}

// Providers returns, by prefix, the address of each provider that troupe.yaml
// defines or changes: where conversations with its models go.
func (w *Workspace) Providers() map[string]string {
	addresses := map[string]string{}
	l := &loader{workspace: w, standIns: w.current().goodTexts}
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
	if report := checkup.From(ctx); report != nil {
		l.examine(report)
	}
	l.previous = nil // agents may keep their loader, but not every earlier one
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
