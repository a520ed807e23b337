// Package roster makes one list of a catalogue's agents and those that are written in Go,
// and decides who may talk to each. It knows an agent only by its [troupe.Profile].
package roster

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/suggest"
	"github.com/troupe/troupe/server/catalog"
)

// A Roster is the agents that a server offers.
type Roster struct {
	// Editor is nil unless the catalogue is one.
	Editor catalog.Editor

	catalog     catalog.Catalog // may be nil
	agents      []troupe.Agent
	defaultName string
	access      map[string]string
}

// New checks and combines the fields of server.Options that say what to serve.
func New(source catalog.Catalog, agents []troupe.Agent, defaultName string, access map[string]string) (*Roster, error) {
	c := &Roster{catalog: source, agents: agents, defaultName: defaultName, access: maps.Clone(access)}
	c.Editor, _ = source.(catalog.Editor)
	err := c.checkAccess()
	if err == nil && defaultName != "" {
		_, err = c.Agent("")
	}
	return c, err
}

// InGo returns the agent of this name that is written in Go, or nil.
func (c *Roster) InGo(name string) troupe.Agent {
	for _, agent := range c.agents {
		if name == "" || strings.EqualFold(agent.Describe().Name, name) {
			return agent
		}
	}
	return nil
}

// Agent finds an agent by its name or id. It returns the default one for "".
func (c *Roster) Agent(name string) (troupe.Agent, error) {
	name = cmp.Or(strings.TrimSpace(name), c.defaultName)
	if agent := c.InGo(name); agent != nil {
		return agent, nil
	}
	if c.catalog != nil {
		return c.catalog.Agent(name)
	}
	var names []string
	for _, info := range c.list() {
		names = append(names, info.Name)
	}
	return nil, fmt.Errorf("%w %.80q%s", catalog.ErrUnknownAgent, name, cmp.Or(suggest.Hint(name, names), "; choose from "+strings.Join(names, ", ")))
}

// DefaultName returns "" if there is no default agent that can run.
func (c *Roster) DefaultName() string {
	if agent, err := c.Agent(""); err == nil {
		return agent.Describe().Name
	}
	return ""
}

func (c *Roster) list() []catalog.AgentInfo {
	var infos []catalog.AgentInfo
	for _, agent := range c.agents {
		info := Describe(agent)
		info.Access = c.access[info.Name]
		infos = append(infos, info)
	}
	if c.catalog != nil {
		infos = append(infos, slices.DeleteFunc(c.catalog.Agents(), func(info catalog.AgentInfo) bool { return c.InGo(info.Name) != nil })...)
	}
	return infos
}

// Describe lists an agent that is written in Go.
func Describe(agent troupe.Agent) catalog.AgentInfo {
	profile := agent.Describe()
	info := catalog.AgentInfo{ID: profile.Name, Name: profile.Name, Type: cmp.Or(profile.Kind, "task"), Description: profile.Description, Functions: []string{}}
	tools := slices.Clone(profile.Tools)
	for _, utility := range profile.Utilities {
		tools = append(tools, utility.Tools...)
	}
	for _, tool := range tools {
		info.Functions = append(info.Functions, tool.Name)
	}
	return info
}
