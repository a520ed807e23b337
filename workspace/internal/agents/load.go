// Package agents makes a workspace's agents. It reads each agents/NAME.md into a [Spec], and
// links the specs, since routers, groups and "inherit" name other agents. Agents that are folders
// come from a [FolderReader].
package agents

import (
	"context"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/workspace/internal/config"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
	"github.com/troupe/troupe/workspace/internal/utilities"
)

// MaxAgents is the most that a workspace may have.
const MaxAgents = 1000

const tooMany = "the workspace has more than %d agents, so this and the later ones are left out; split it up"

// A Loader reads the folder agents/ once, and makes its agents. The caller sets the
// fields down to BrokenSpecs.
type Loader struct {
	Tree      *source.Tree
	Config    *config.Config
	Utilities *utilities.Set
	Protected prompt.Protected
	// Middleware wraps every agent, and ToolMiddleware every tool call.
	Middleware     []troupe.Middleware
	ToolMiddleware []troupe.ToolMiddleware
	// Follow is given each agent as soon as it has its assistant.
	Follow func(*Agent)
	// BrokenSpecs are the agents as they were read before good texts stood in.
	BrokenSpecs []*Spec

	// Specs are the agents that have been read.
	Specs  []*Spec
	Roster Roster
}

// A FolderReader reads the agents that are folders, and adds them to the loader's specs.
type FolderReader interface {
	ReadFolder(*overlay.Entry)
	// Link completes them, once every agent has been read.
	Link()
}

// Load fills in the roster, but for its default. It reads every file first, since
// agents refer to each other, and fails only if ctx ends.
func (l *Loader) Load(ctx context.Context, folders FolderReader) error {
	folder := l.Tree.Root.Child("agents")
	for _, entry := range l.Tree.Entries(folder) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(l.Specs) >= MaxAgents {
			l.Tree.Open(entry).Errorf(1, tooMany, MaxAgents)
			break
		}
		l.readEntry(entry, folders)
	}
	if len(l.Specs) > MaxAgents {
		l.Specs[MaxAgents].File.Errorf(1, tooMany, MaxAgents)
		l.Specs = l.Specs[:MaxAgents]
	}
	l.settleNames()
	folders.Link()
	l.reportPlaceholders()
	if len(l.Specs) == 0 && (folder == nil || folder.Err == nil) {
		l.Specs = append(l.Specs, l.builtInAssistant())
	}
	slices.SortStableFunc(l.Specs, func(a, b *Spec) int {
		return strings.Compare(strings.ToLower(a.Info.Name), strings.ToLower(b.Info.Name))
	})
	for _, spec := range l.Specs {
		l.inherit(spec)
		l.checkRequirements(spec)
	}
	for _, spec := range l.Specs {
		l.Roster.Agents = append(l.Roster.Agents, l.link(spec))
	}
	l.BrokenSpecs = nil // The agents keep their loader, but must not keep the earlier one.
	return ctx.Err()
}

// LookUp returns nil if there is no such agent.
func (l *Loader) LookUp(nameOrID string) *Spec {
	for _, spec := range l.Specs {
		if spec.Info.Is(nameOrID) {
			return spec
		}
	}
	if i := slices.IndexFunc(l.Specs, func(spec *Spec) bool { return spec.answersTo(nameOrID) }); i >= 0 {
		return l.Specs[i]
	}
	return nil
}

// resolve is LookUp for a reference that must hold. It reports an unknown name as an error.
func (l *Loader) resolve(from *Spec, to Reference) *Spec {
	found := l.LookUp(to.Name)
	if found == nil {
		var names []string
		for _, spec := range l.Specs {
			names = append(names, spec.Info.Name)
		}
		from.Fail(to.Line, "unknown agent %.80q%s", to.Name, suggest.Advice(to.Name, names))
	}
	return found
}

// ChooseDefault gives the roster its default agent. previous is the roster of the last load.
func (l *Loader) ChooseDefault(previous *Roster) {
	var unlisted error
	if folder := l.Tree.Root.Child("agents"); folder != nil {
		unlisted = folder.Err
	}
	l.Roster.chooseDefault(l.Config, unlisted)
	l.Roster.keepClosed(l.Config, previous)
}
