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
	"github.com/troupe/troupe/workspace/internal/provider"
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
	// ctx ends with Close, and closing counts the builds that are being stopped.
	ctx     context.Context
	cancel  context.CancelFunc
	closing sync.WaitGroup
	// warned holds, by place, the text of each file that warnLate has told of.
	warned sync.Map

	mu     sync.Mutex   // held to look for changes, and to load them
	checks atomic.Int64 // counts those looks
	builds map[buildKey]*build

	editing sync.Mutex // held by Edit and Create, before mu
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
	w := &Workspace{options: options, dirs: slices.Clone(options.Dirs), models: &provider.Pool{Progress: options.Progress}, builds: map[buildKey]*build{}}
	if len(w.dirs) == 0 {
		w.dirs = []string{"."}
	}
	w.ctx, w.cancel = context.WithCancel(context.WithoutCancel(ctx))
	loaded, err := w.load(ctx, &snapshot{})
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
	found, err := w.current().runnable(nameOrID)
	if err != nil {
		return nil, err
	}
	return &liveAgent{w, found}, nil
}

// Agents describes the agents that can run, by name.
func (w *Workspace) Agents() []AgentInfo {
	infos := []AgentInfo{}
	for _, a := range w.current().agents {
		if info := a.info; a.err == nil {
			info.Functions, info.Members = slices.Clone(info.Functions), slices.Clone(info.Members)
			infos = append(infos, info)
		}
	}
	return infos
}

// Utilities returns every utility, by name, with its settings applied. The
// caller must not change them.
func (w *Workspace) Utilities() []*troupe.Utility { return slices.Clone(w.current().utilities) }

// Utility returns the utility that has this name, in any letter case, or that
// BotSharp knows by it. The caller must not change it.
func (w *Workspace) Utility(name string) (*troupe.Utility, error) { return w.current().utility(name) }

// UtilityFile returns the file that defines a utility, or "" for a built-in one.
func (w *Workspace) UtilityFile(utility *troupe.Utility) string {
	return w.snapshot.Load().utilityFiles[utility.Name]
}

// Confinement says what keeps a utility's commands from files, or "" if it runs none.
func (w *Workspace) Confinement(utility *troupe.Utility) string {
	return w.snapshot.Load().confinement[utility.Name]
}

// Refusal returns why a utility's tools refuse every call, or nil.
func (w *Workspace) Refusal(utility *troupe.Utility) error {
	return w.snapshot.Load().refusals[utility.Name]
}

// Problems returns what is wrong in the files, by file and line. It is never nil.
func (w *Workspace) Problems() []Problem { return append([]Problem{}, w.current().problems...) }

// Close stops the processes of the workspace's models and utilities.
func (w *Workspace) Close() error {
	w.cancel()
	w.mu.Lock()
	for _, b := range w.builds {
		w.retire(b)
	}
	clear(w.builds)
	w.mu.Unlock()
	w.closing.Wait()
	return w.models.Close()
}
