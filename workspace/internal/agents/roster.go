package agents

import (
	"fmt"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/config"
)

// A Roster is the agents of one load. It never changes once it has its default.
type Roster struct {
	// Agents includes the broken ones.
	Agents []*Agent
	// Default is never nil: where there is none, its Err says why.
	Default *Agent
}

// An Agent is a loaded agent, or the error that keeps it from running.
type Agent struct {
	Info  catalog.AgentInfo
	Agent troupe.Agent
	// Assistant is the part of the agent that talks to the model.
	Assistant *troupe.Assistant
	Err       error
	// heldClosed says that its access comes from keepClosed.
	heldClosed bool
	spec       *Spec
}

// Find returns the agent of a name or an id, even a broken one, or the default agent for "".
func (r *Roster) Find(nameOrID string) (*Agent, error) {
	if nameOrID = strings.TrimSpace(nameOrID); nameOrID == "" {
		return r.Default, nil
	}
	for _, a := range r.Agents {
		if a.Info.Is(nameOrID) {
			return a, nil
		}
	}
	if i := slices.IndexFunc(r.Agents, func(a *Agent) bool { return a.spec.answersTo(nameOrID) }); i >= 0 {
		return r.Agents[i], nil
	}
	return nil, fmt.Errorf("%w %.80q%s", catalog.ErrUnknownAgent, nameOrID, suggest.Advice(nameOrID, r.names()))
}

// Runnable is Find for an agent that must be able to run.
func (r *Roster) Runnable(nameOrID string) (*Agent, error) {
	found, err := r.Find(nameOrID)
	if err != nil {
		return nil, err
	}
	return found, found.Err
}

func (r *Roster) names() []string {
	var names []string
	for _, a := range r.Agents {
		names = append(names, a.Info.Name)
	}
	return names
}

// VersionOf returns the roster's version of an agent, or the agent itself if it
// has none of that type, so that a turn under way can finish.
func (r *Roster) VersionOf(old *Agent) *Agent {
	if found, err := r.Runnable(old.Info.ID); err == nil && found.Info.Type == old.Info.Type {
		return found
	}
	return old
}

// chooseDefault takes the one that troupe.yaml names, else the only one outside
// subfolders, else the one called "assistant", else the only one that others are a part of. With no
// agents, unlisted says why.
func (r *Roster) chooseDefault(c *config.Config, unlisted error) {
	var err error
	if c.Agent.IsSet() {
		err = c.File.ErrorIn(func() {
			var unknown error
			if r.Default, unknown = r.Find(c.Agent.Word()); unknown != nil {
				c.Agent.Errorf("%v", unknown)
			}
		})
	}
	assistant, _ := r.Find(AssistantName)
	tops := slices.DeleteFunc(slices.Clone(r.Agents), func(a *Agent) bool {
		return a.Info.Type != RouterType && a.Info.Type != groupType ||
			slices.ContainsFunc(r.Agents, func(other *Agent) bool { return slices.Contains(other.Info.Members, a.Info.Name) })
	})
	outer := slices.DeleteFunc(slices.Clone(r.Agents), func(a *Agent) bool { return a.spec.isNested })
	switch {
	case err != nil:
		r.Default = &Agent{Err: err}
	case r.Default != nil:
	case len(r.Agents) == 1:
		r.Default = r.Agents[0]
	case len(outer) == 1:
		r.Default = outer[0]
	case len(r.Agents) == 0:
		r.Default = &Agent{Err: unlisted}
	case c.Unreadable != nil:
		r.Default = &Agent{Err: c.Unreadable}
	case assistant != nil:
		r.Default = assistant
	case len(tops) == 1:
		r.Default = tops[0]
	default:
		r.Default = &Agent{Err: fmt.Errorf(`%w: there is no default; name one of %s, or set "agent" in troupe.yaml`, catalog.ErrUnknownAgent, suggest.SomeOf(r.names()))}
	}
}

// keepClosed keeps an agent from opening to users only because it has become the default,
// as when another's file is removed. Naming it in troupe.yaml does open it.
func (r *Roster) keepClosed(c *config.Config, previous *Roster) {
	now := r.Default
	if now.Info.Name == "" || now.Info.Access != "" || c.Agent.IsSet() {
		return
	}
	if was, _ := previous.Find(now.Info.Name); was != nil && (was != previous.Default || was.heldClosed) {
		now.Info.Access, now.heldClosed = accessAdmins, true
	}
}
