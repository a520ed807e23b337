package workspace

import (
	"context"
	"iter"
	"slices"
	"time"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

// An editor may empty a file, or move it away, before it writes the new text. So a
// rewrite counts once the files have been still for settleTime.
const (
	settleTime = 50 * time.Millisecond
	maxSettles = 10
)

// current returns what the folders hold now. It compares a stamp of each file and
// folder, so unlike a watcher it cannot lag behind a save or miss one.
func (w *Workspace) current() *snapshot {
	arrived := w.checks.Load()
	w.mu.Lock()
	s := w.snapshot.Load()
	// A check that began after this call did is as good as its own.
	if w.checks.Load() > arrived || w.ctx.Err() != nil {
		w.mu.Unlock()
		return s
	}
	w.checks.Add(1)
	var news []Problem
	if slices.ContainsFunc(s.stamps, overlay.Stamp.Changed) {
		next := w.reload(s)
		news = slices.DeleteFunc(slices.Clone(next.problems), func(p Problem) bool { return slices.Contains(s.problems, p) })
		s = next
		w.install(s)
	}
	w.mu.Unlock()
	for _, problem := range news {
		if w.options.OnProblem != nil {
			w.options.OnProblem(problem)
		}
	}
	return s
}

func (w *Workspace) reload(previous *snapshot) *snapshot {
	settle := slices.ContainsFunc(previous.stamps, overlay.Stamp.Rewritten)
	for try := 1; ; try++ {
		next, err := w.load(w.ctx, previous)
		if err != nil {
			return previous.stale(w.dirs[0], err)
		}
		if !settle || try == maxSettles {
			return next
		}
		time.Sleep(settleTime)
		if !slices.ContainsFunc(next.stamps, overlay.Stamp.Changed) {
			return next
		}
	}
}

// install makes a snapshot the current one, and stops what only older ones used.
func (w *Workspace) install(s *snapshot) {
	w.snapshot.Store(s)
	w.builds.KeepOnly(s.Utilities)
}

// A liveAgent is whatever the workspace holds under an id when it runs.
type liveAgent struct {
	workspace *Workspace
	first     *agents.Agent
}

func (a *liveAgent) Describe() troupe.Profile {
	return a.workspace.snapshot.Load().Roster.VersionOf(a.first).Agent.Describe()
}

func (a *liveAgent) Run(ctx context.Context, turn *troupe.Turn) iter.Seq2[troupe.Event, error] {
	found, err := a.workspace.current().Roster.Runnable(a.first.Info.ID)
	if err != nil {
		return func(yield func(troupe.Event, error) bool) { yield(troupe.Event{}, err) }
	}
	return found.Agent.Run(ctx, turn)
}

// follow makes an assistant take up edits before each model call.
func (w *Workspace) follow(loaded *agents.Agent) {
	loaded.Assistant.Resolve = func(context.Context, *troupe.Turn) (*troupe.Assistant, error) {
		return w.current().Roster.VersionOf(loaded).Assistant, nil
	}
}
