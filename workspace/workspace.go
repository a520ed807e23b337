// Package workspace turns folders of files into agents and utilities.
//
//	ws, err := workspace.Load(ctx, workspace.Options{Dirs: []string{"."}})
//	...
//	defer ws.Close()
//	for _, problem := range ws.Problems() {
//		log.Println(problem)
//	}
//	agent, err := ws.Agent("support")
//
// A workspace holds an optional troupe.yaml and a file agents/NAME.md for each
// agent. docs/agents.md describes both, and docs/from/botsharp.md the folders agents/ID/.
package workspace

import (
	"context"
	"errors"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/server/settings"
	"github.com/troupe/troupe/workspace/checkup"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/doctor"
	"github.com/troupe/troupe/workspace/internal/edit"
	"github.com/troupe/troupe/workspace/internal/provider"
	"github.com/troupe/troupe/workspace/internal/source"
	"github.com/troupe/troupe/workspace/internal/utilities"
)

// ErrUnknownAgent is a name that no agent has, or no name where one is needed.
var ErrUnknownAgent = catalog.ErrUnknownAgent

// Options say what to load.
type Options struct {
	// Dirs are merged by relative path, and the later wins. None means ".".
	Dirs []string
	// Model, as PROVIDER/MODEL, overrides every agent's.
	Model string
	// ToolFormat, a text format's id or "native", overrides every agent's.
	ToolFormat string
	// Offline leaves API descriptions unread, since any of them may lead to a download.
	// The utilities of those APIs then have no tools.
	Offline bool
	// Progress, if set, is told of downloads when a local model is first used.
	Progress io.Writer
	// OnProblem, if set, is told of each problem that appears after Load: in an edit,
	// or in a template that a turn goes on without. Turns may call it at the same time.
	OnProblem func(Problem)

	// Utilities can be listed by agents, as the built-in ones can.
	Utilities []*troupe.Utility
	// Tools implement the function files of BotSharp's agents that have their names.
	Tools []*troupe.Tool
	// Middleware wraps every agent, nested ones too, and the other two all of their
	// model calls and tool calls.
	Middleware      []troupe.Middleware
	ModelMiddleware []troupe.ModelMiddleware
	ToolMiddleware  []troupe.ToolMiddleware
	// WrapModel, if set, wraps each model itself, inside all middleware and retries, so
	// it sees each request as the provider gets it. See eval.Recordable.
	WrapModel troupe.ModelMiddleware
}

// A Workspace is the agents and utilities of some folders. A file that is added,
// changed or removed counts from the next model call, and in each method here. A
// broken edit leaves the last good version in use, with any new restriction. It is safe for concurrent use.
type Workspace struct {
	options  Options
	dirs     []string
	models   *provider.Pool
	snapshot atomic.Pointer[snapshot]
	// ctx ends with Close.
	ctx    context.Context
	cancel context.CancelFunc
	late   source.LateWarnings
	editor edit.Editor

	mu     sync.Mutex   // held to look for changes, and to load them
	checks atomic.Int64 // counts those looks
	builds utilities.Cache
}

var _ interface {
	catalog.Catalog
	catalog.Configured
	catalog.Editor
} = (*Workspace)(nil)

// AgentInfo describes an agent.
type AgentInfo = catalog.AgentInfo

// Load reads the folders. It calls no model and starts no process; it downloads
// only the API descriptions that its files name. It fails only if ctx ends, a folder
// cannot be opened, or an option or TROUPE_MODEL names no model or format. Faults
// in files go to [Workspace.Problems].
func Load(ctx context.Context, options Options) (*Workspace, error) {
	w := &Workspace{options: options, dirs: slices.Clone(options.Dirs), models: &provider.Pool{Progress: options.Progress}}
	if len(w.dirs) == 0 {
		w.dirs = []string{"."}
	}
	w.late.Notify = options.OnProblem
	w.editor.Dirs, w.editor.Current = w.dirs, func() edit.Snapshot { return editable{w, w.current()} }
	w.ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	loaded, err := w.load(ctx, &snapshot{Loader: &agents.Loader{Utilities: &utilities.Set{}}})
	if err != nil {
		return nil, errors.Join(err, w.Close())
	}
	w.install(loaded)
	return w, nil
}

// Agent returns the agent with this name or id, in any letter case, or the
// default agent for "". It follows the edits to its files. The error is
// [ErrUnknownAgent], or the first [Problem] that keeps the agent from running.
func (w *Workspace) Agent(nameOrID string) (troupe.Agent, error) {
	found, err := w.current().Roster.Runnable(nameOrID)
	if err != nil {
		return nil, err
	}
	return &liveAgent{w, found}, nil
}

// Agents describes the agents that can run, by name.
func (w *Workspace) Agents() []AgentInfo {
	infos := []AgentInfo{}
	for _, a := range w.current().Roster.Agents {
		if info := a.Info; a.Err == nil {
			info.Functions, info.Members = slices.Clone(info.Functions), slices.Clone(info.Members)
			infos = append(infos, info)
		}
	}
	return infos
}

// Utilities returns every utility, by name, with its settings applied. The
// caller must not change them.
func (w *Workspace) Utilities() []*troupe.Utility { return slices.Clone(w.current().Utilities.All) }

// Utility returns the utility that has this name, in any letter case, or that
// BotSharp knows by it. The caller must not change it.
func (w *Workspace) Utility(name string) (*troupe.Utility, error) {
	return w.current().Utilities.Find(name)
}

// UtilityFile returns the file that defines a utility, or "" for a built-in one.
func (w *Workspace) UtilityFile(utility *troupe.Utility) string {
	return w.snapshot.Load().Utilities.Files[utility.Name]
}

// Confinement says what keeps a utility's commands from files, or "" if it runs none.
func (w *Workspace) Confinement(utility *troupe.Utility) string {
	return w.snapshot.Load().Utilities.Confinement(utility.Name)
}

// Refusal returns why a utility's tools refuse every call, or nil.
func (w *Workspace) Refusal(utility *troupe.Utility) error {
	return w.snapshot.Load().Utilities.Refusals[utility.Name]
}

// Problems returns what is wrong in the files, by file and line. It is never nil.
func (w *Workspace) Problems() []Problem { return append([]Problem{}, w.current().problems...) }

// Checkup says which model each agent would use, and what turns would lack on this machine.
// It uses no network. If agent names one, it examines only that and the agents inside it.
func (w *Workspace) Checkup(agent string) checkup.Report {
	return doctor.Examine(w.current().Loader, agent)
}

// ServerSettings is the section "server" of troupe.yaml.
type ServerSettings = settings.Server

// OIDC says which bearer tokens are users'.
type OIDC = settings.OIDC

// ServerSettings returns an error if troupe.yaml leaves any of them in doubt.
func (w *Workspace) ServerSettings() (ServerSettings, error) {
	c := w.current().Config
	return c.Server, c.ServerErr
}

// Close stops the processes of the workspace's models and utilities.
func (w *Workspace) Close() error {
	w.cancel()
	w.mu.Lock()
	w.builds.KeepOnly(&utilities.Set{})
	w.mu.Unlock()
	w.builds.Wait()
	return w.models.Close()
}
