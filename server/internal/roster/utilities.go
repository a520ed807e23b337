package roster

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/suggest"
)

// Utilities returns all that a conversation can switch.
func (c *Roster) Utilities() []*troupe.Utility {
	var all []*troupe.Utility
	if c.catalog != nil {
		all = c.catalog.Utilities()
	}
	for _, agent := range c.agents {
		profile := agent.Describe()
		for _, utility := range slices.Concat(profile.Utilities, profile.Optional) {
			if Find(all, utility.Name) == nil {
				all = append(all, utility)
			}
		}
	}
	return all
}

// Binds reports whether a tool that the server knows of takes a parameter from a state
// variable. Any other such tool refuses a value that a user has set.
func (c *Roster) Binds(key string) bool {
	var tools []*troupe.Tool
	for _, agent := range c.agents {
		tools = append(tools, agent.Describe().Tools...)
	}
	for _, utility := range c.Utilities() {
		tools = append(tools, utility.Tools...)
	}
	return slices.ContainsFunc(tools, func(tool *troupe.Tool) bool { return slices.Contains(slices.Collect(maps.Values(tool.Bound())), key) })
}

// Find returns the utility of this name, in any letter case, or nil.
func Find(utilities []*troupe.Utility, name string) *troupe.Utility {
	for _, utility := range utilities {
		if strings.EqualFold(utility.Name, name) {
			return utility
		}
	}
	return nil
}

// Utility finds one of [Roster.Utilities].
func (c *Roster) Utility(name string) (*troupe.Utility, error) {
	all := c.Utilities()
	if utility := Find(all, name); utility != nil {
		return utility, nil
	}
	var names []string
	for _, utility := range all {
		names = append(names, utility.Name)
	}
	return nil, fmt.Errorf("the utility %.80q is %w%s", name, troupe.ErrNotFound, suggest.Hint(name, names))
}

// UtilitiesOf returns the utilities that an agent has on, in a conversation that began with entry.
func (c *Roster) UtilitiesOf(name, entry string) []*troupe.Utility {
	agent, err := c.Agent(name)
	if err != nil {
		return nil
	}
	profile := agent.Describe()
	listed := profile.Utilities
	if name != entry && profile.MergeUtilities {
		for _, utility := range c.UtilitiesOf(entry, entry) {
			if !slices.ContainsFunc(profile.Disabled, func(name string) bool { return strings.EqualFold(name, utility.Name) }) {
				listed = append(slices.Clip(listed), utility)
			}
		}
	}
	return listed
}
