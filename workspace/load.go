package workspace

import (
	"context"
	"slices"

	"github.com/troupe/troupe/internal/provider"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// A loader reads the folders once, and fills a snapshot.
type loader struct {
	snapshot
	dirs   []string
	root   *overlay.Entry
	files  []*file
	config config
	models models
}

func load(ctx context.Context, options Options, pool *provider.Pool) (*snapshot, error) {
	l := &loader{dirs: options.Dirs}
	if len(l.dirs) == 0 {
		l.dirs = []string{"."}
	}
	var err error
	if l.root, err = overlay.Root(l.dirs); err != nil {
		return nil, err
	}
	l.models = models{pool: pool, providers: provider.Known()}
	l.readConfig()
	if err := l.models.readChoices(options, &l.config); err != nil {
		return nil, err
	}
	l.loadUtilities()
	if err := l.loadAgents(ctx); err != nil {
		return nil, err
	}
	l.chooseDefaultAgent()
	l.reportUnsupportedFiles()
	for _, f := range l.files {
		l.problems = append(l.problems, f.problems...)
	}
	slices.SortStableFunc(l.problems, compareProblems)
	loaded := l.snapshot
	loaded.problems = slices.Compact(l.problems)
	return &loaded, nil
}

// open returns a file whose problems will be the workspace's.
func (l *loader) open(entry *overlay.Entry) *file {
	f := &file{entry: entry, dir: l.dirs[entry.Layer]}
	l.files = append(l.files, f)
	return f
}
