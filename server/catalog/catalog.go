// Package catalog says what a server needs to know about the agents that it offers.
// A workspace is a [Catalog] and an [Editor]. To serve agents that are kept elsewhere,
// such as in a database, implement Catalog and give it as server.Options.Workspace.
package catalog

import (
	"errors"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/server/settings"
)

// ErrUnknownAgent is a name that no agent has, or no name where one is needed.
var ErrUnknownAgent = errors.New("unknown agent")

// A Catalog is a set of agents, which may change at any time. Its methods are called
// for most requests, and must be safe for concurrent use.
type Catalog interface {
	// Agent returns the agent with this name or id, in any letter case, or the default
	// agent for "". The error is [ErrUnknownAgent], or says why the agent cannot run.
	Agent(nameOrID string) (troupe.Agent, error)
	// Agents describes the agents that can run. The caller owns the slice.
	Agents() []AgentInfo
	// Utilities returns all that a conversation can switch on or off. The caller owns the slice.
	Utilities() []*troupe.Utility
}

// Configured is a [Catalog] that also supplies the settings of a server that is given none.
type Configured interface {
	ServerSettings() (settings.Server, error)
}

// AgentInfo describes an agent.
type AgentInfo struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	// Type is the agent's [troupe.Profile.Kind], or "task" if that is empty.
	Type        string `json:"type"`
	Description string `json:"description,omitempty"`
	// Access says who may start a conversation with it: "public", "users" or "admins".
	// Empty means users for the default agent, and admins for any other.
	Access string `json:"access,omitempty"`
	// File is empty for the built-in assistant.
	File string `json:"file,omitempty"`
	// Model is the chosen one, as PROVIDER/MODEL or "local". It is empty if a
	// problem in troupe.yaml leaves the choice open.
	Model string `json:"model,omitempty"`
	// Functions names the tools that the agent has before a conversation
	// switches any on or off.
	Functions []string `json:"functions"`
	// Members names the agents that a router or a group is made of.
	Members []string `json:"members,omitempty"`
}

// Is reports whether the agent has this name or id, in any letter case.
func (a *AgentInfo) Is(nameOrID string) bool {
	return strings.EqualFold(a.ID, nameOrID) || strings.EqualFold(a.Name, nameOrID)
}
