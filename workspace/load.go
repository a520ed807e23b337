package workspace

import (
	"context"
	"slices"

	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/botsharp"
	"github.com/troupe/troupe/workspace/internal/config"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
	"github.com/troupe/troupe/workspace/internal/utilities"
)

// load reads the folders. If files that were good in the previous snapshot are
// broken, it reads them again with the good texts, and keeps the new problems.
func (w *Workspace) load(ctx context.Context, previous *snapshot) (*snapshot, error) {
	first, err := w.newLoader(previous, config.Held{})
	if err != nil {
		return nil, err
	}
	err = w.read(ctx, first, previous)
	if f := first.Config.File; err != nil && ctx.Err() == nil && f != nil && !f.Broken() && previous.history.Good {
		f.Errorf(1, "%v", err) // such as a provider that the options name, and that is gone
	}
	history, held := previous.history.After(first.Config, first.Utilities.SettingsRefusals)
	if err != nil && held.Texts == nil {
		return nil, err
	}
	goodTexts, standIns, problems := sortOutFiles(first, previous.goodTexts)
	l, stamps := first, first.Tree.Stamps()
	if len(standIns) > 0 || held.Texts != nil {
		if held.Texts != nil {
			problems = slices.Concat(problems, first.Config.File.Problems, first.Config.Notes)
		}
		if l, err = w.newLoader(previous, held); err != nil {
			return nil, err
		}
		l.Tree.StandIns, l.BrokenSpecs = standIns, first.Specs
		if err := w.read(ctx, l, previous); err != nil {
			return nil, err
		}
		stamps = append(stamps, l.Tree.Stamps()...)
	}
	for _, f := range l.Tree.Files {
		if !f.StandsIn {
			problems = append(problems, f.Problems...)
		}
	}
	return &snapshot{
		Loader: l, problems: source.SortProblems(problems),
		stamps: stamps, goodTexts: goodTexts, history: history, memory: l.Tree.Remember(first.Tree),
	}, nil
}

// newLoader opens the folders, and reads troupe.yaml or the held version of it.
func (w *Workspace) newLoader(previous *snapshot, held config.Held) (*agents.Loader, error) {
	t, err := source.Open(w.dirs, previous.memory, &w.late)
	if err != nil {
		return nil, err
	}
	return &agents.Loader{
		Tree: t, Config: config.Read(t, previous.history, held), Utilities: &utilities.Set{}, Protected: prompt.Protected{prompt.ChannelKey: true},
		Middleware: w.options.Middleware, ToolMiddleware: w.options.ToolMiddleware, Follow: w.follow,
	}, nil
}

// read chooses the models, and then makes the utilities and the agents.
func (w *Workspace) read(ctx context.Context, l *agents.Loader, previous *snapshot) error {
	if err := l.Config.ReadChoices(w.choices()); err != nil {
		return err
	}
	defer protectFiles(l)
	l.Utilities = utilities.Load(ctx, utilities.Options{
		Tree: l.Tree, Config: l.Config, Given: w.options.Utilities, Previous: previous.Utilities,
		Cache: &w.builds, Protected: l.Protected, Offline: w.options.Offline,
	})
	if err := w.readAgents(ctx, l); err != nil {
		return err
	}
	l.ChooseDefault(&previous.Roster)
	return nil
}

func (w *Workspace) readAgents(ctx context.Context, l *agents.Loader) error {
	return l.Load(ctx, botsharp.NewLibrary(l, w.options.Utilities, w.options.Tools))
}

// sortOutFiles returns, by path, the last good text of each file and those that are
// to stand in for broken ones, and the problems of the latter.
func sortOutFiles(l *agents.Loader, before map[string]string) (goodTexts, standIns map[string]string, breaks []Problem) {
	goodTexts, standIns = map[string]string{}, map[string]string{}
	for _, f := range l.Tree.Files {
		text, wasGood := before[f.Entry.Path]
		switch {
		case !f.WasRead:
		case !f.Broken():
			goodTexts[f.Entry.Path] = f.Text
		case wasGood:
			if goodTexts[f.Entry.Path] = text; !l.HidesRestriction(f, text) {
				standIns[f.Entry.Path], breaks = text, append(breaks, f.Problems...)
			}
		}
	}
	return goodTexts, standIns, breaks
}
