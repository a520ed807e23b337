package workspace

import (
	"maps"

	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/provider"
	"github.com/troupe/troupe/workspace/internal/save"
)

type (
	// A Definition is what an agent's files say now.
	Definition = catalog.Definition
	// A UtilityUse is a utility that an agent lists or inherits.
	UtilityUse = catalog.UtilityUse
	// An Edit is a change to an agent's files.
	Edit = catalog.Edit
)

var (
	// ErrChanged is an edit of a version that is no longer the one on disk.
	ErrChanged = catalog.ErrChanged
	// ErrExists is a name that an agent already has, as its name or its id.
	ErrExists = catalog.ErrExists
)

// Definition describes an agent for an editor, also one that cannot run. It takes
// the names that [Workspace.Agent] does.
func (w *Workspace) Definition(nameOrID string) (Definition, error) {
	return w.editor.Definition(nameOrID)
}

// Edit writes a change to an agent's own files, and keeps the rest of them as it is,
// comments included. The change is in force on return, unless the files still have
// an error that they had before.
//
// Nothing is written if the error is [ErrChanged], or [troupe.ErrInvalid] for a change
// that would add an error. That one also wraps a [Problem], where a file is at fault.
func (w *Workspace) Edit(nameOrID string, change Edit) (Definition, error) {
	return w.editor.Edit(nameOrID, change)
}

// Create writes agents/NAME.md in the last of the folders. A name is up to 60 letters,
// digits, spaces, dots, "-" and "_". The error may be [ErrExists], or that of an
// invalid [Edit].
//
// The default agent stays the same. If that is the built-in assistant, it gets a
// file too, unless the new agent takes its name and so its place. If it is one that
// the new agent would unseat, it is named in troupe.yaml.
func (w *Workspace) Create(name, description, instruction string) (Definition, error) {
	return w.editor.Create(name, description, instruction)
}

// An editable is a snapshot as the editor sees it.
type editable struct {
	workspace *Workspace
	snapshot  *snapshot
}

// Find returns the agent of a name or an id, even a broken one, or the default agent for "".
func (e editable) Find(nameOrID string) (*agents.Agent, error) {
	return e.snapshot.Roster.Find(nameOrID)
}

func (e editable) Try(files []save.File) (*agents.Loader, error) {
	w, s := e.workspace, e.snapshot
	l, err := w.newLoader(s, s.Config.InUse())
	if err != nil {
		return nil, err
	}
	l.Tree.StandIns, l.Tree.Drafts = maps.Clone(s.goodTexts), map[string]string{}
	for _, f := range files {
		if f.Err == nil {
			l.Tree.Drafts[f.Path] = f.Text
		} else {
			delete(l.Tree.StandIns, f.Path)
		}
	}
	options := w.choices()
	options.Pool = &provider.Pool{}
	defer options.Pool.Close()
	if err := l.Config.ReadChoices(options); err != nil {
		return nil, err
	}
	l.Utilities = s.Utilities
	return l, w.readAgents(w.ctx, l)
}
