package server

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/group"
	"github.com/troupe/troupe/guide"
	"github.com/troupe/troupe/internal/suggest"
	routing "github.com/troupe/troupe/route"
	"github.com/troupe/troupe/server/catalog"
)

// The types of [catalog.AgentInfo].
const taskType, routerType, groupType, guideType = "task", "router", "group", "guide"

// A roster makes one list of a workspace's agents, which may be nil, and those written in Go.
type roster struct {
	workspace   catalog.Catalog
	editor      catalog.Editor
	agents      []troupe.Agent
	defaultName string
	access      map[string]string
}

func (c *roster) inGo(name string) troupe.Agent {
	for _, agent := range c.agents {
		if name == "" || strings.EqualFold(agent.Describe().Name, name) {
			return agent
		}
	}
	return nil
}

// agent returns the default one for "".
func (c *roster) agent(name string) (troupe.Agent, error) {
	name = cmp.Or(strings.TrimSpace(name), c.defaultName)
	if agent := c.inGo(name); agent != nil {
		return agent, nil
	}
	if c.workspace != nil {
		return c.workspace.Agent(name)
	}
	var names []string
	for _, info := range c.list() {
		names = append(names, info.Name)
	}
	return nil, fmt.Errorf("%w %.80q%s", catalog.ErrUnknownAgent, name, cmp.Or(suggest.Hint(name, names), "; choose from "+strings.Join(names, ", ")))
}

// nameOfDefault returns "" if there is no default agent that can run.
func (c *roster) nameOfDefault() string {
	if agent, err := c.agent(""); err == nil {
		return agent.Describe().Name
	}
	return ""
}

func (c *roster) list() []catalog.AgentInfo {
	var infos []catalog.AgentInfo
	for _, agent := range c.agents {
		info := describe(agent)
		info.Access = c.access[info.Name]
		infos = append(infos, info)
	}
	if c.workspace != nil {
		infos = append(infos, slices.DeleteFunc(c.workspace.Agents(), func(info catalog.AgentInfo) bool { return c.inGo(info.Name) != nil })...)
	}
	return infos
}

func (c *roster) typeOf(agent troupe.Agent) string {
	name := agent.Describe().Name
	for _, info := range c.list() {
		if info.Name == name {
			return info.Type
		}
	}
	return taskType
}

func describe(agent troupe.Agent) catalog.AgentInfo {
	profile := agent.Describe()
	info := catalog.AgentInfo{ID: profile.Name, Name: profile.Name, Type: taskType, Description: profile.Description, Functions: []string{}}
	switch agent.(type) {
	case *routing.Router:
		info.Type = routerType
	case *group.Group:
		info.Type = groupType
	case *guide.Guide:
		info.Type = guideType
	}
	tools := slices.Clone(profile.Tools)
	for _, utility := range profile.Utilities {
		tools = append(tools, utility.Tools...)
	}
	for _, tool := range tools {
		info.Functions = append(info.Functions, tool.Name)
	}
	return info
}

// utilities returns all that a conversation can switch.
func (c *roster) utilities() []*troupe.Utility {
	var all []*troupe.Utility
	if c.workspace != nil {
		all = c.workspace.Utilities()
	}
	for _, agent := range c.agents {
		known := agent.Describe().Utilities
		if assistant, ok := agent.(*troupe.Assistant); ok {
			known = slices.Concat(assistant.Utilities, assistant.Optional)
		}
		for _, utility := range known {
			if findUtility(all, utility.Name) == nil {
				all = append(all, utility)
			}
		}
	}
	return all
}

// binds reports whether a tool that the server knows of takes a parameter from a state
// variable. Any other such tool refuses a value that a user has set.
func (c *roster) binds(key string) bool {
	var tools []*troupe.Tool
	for _, agent := range c.agents {
		tools = append(tools, agent.Describe().Tools...)
	}
	for _, utility := range c.utilities() {
		tools = append(tools, utility.Tools...)
	}
	return slices.ContainsFunc(tools, func(tool *troupe.Tool) bool { return slices.Contains(slices.Collect(maps.Values(tool.Bound())), key) })
}

func findUtility(utilities []*troupe.Utility, name string) *troupe.Utility {
	for _, utility := range utilities {
		if strings.EqualFold(utility.Name, name) {
			return utility
		}
	}
	return nil
}

func (c *roster) utility(name string) (*troupe.Utility, error) {
	all := c.utilities()
	if utility := findUtility(all, name); utility != nil {
		return utility, nil
	}
	var names []string
	for _, utility := range all {
		names = append(names, utility.Name)
	}
	return nil, fmt.Errorf("the utility %.80q is %w%s", name, troupe.ErrNotFound, suggest.Hint(name, names))
}

// listed returns the utilities that an agent has on, in a conversation that began with entry.
func (c *roster) listed(name, entry string) []*troupe.Utility {
	agent, err := c.agent(name)
	if err != nil {
		return nil
	}
	profile := agent.Describe()
	listed := profile.Utilities
	if name != entry && profile.MergeUtilities {
		for _, utility := range c.listed(entry, entry) {
			if !slices.ContainsFunc(profile.Disabled, func(name string) bool { return strings.EqualFold(name, utility.Name) }) {
				listed = append(slices.Clip(listed), utility)
			}
		}
	}
	return listed
}
