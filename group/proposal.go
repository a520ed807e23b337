package group

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/troupe/troupe"
)

// implementations lets a member run the calls of a tool that another only declares.
func (r *run) implementations() *troupe.Utility {
	owned := r.owned()
	var wanted []string
	for _, utility := range owned {
		for _, tool := range utility.Tools {
			if tool.Run == nil {
				wanted = append(wanted, tool.Name)
			}
		}
	}
	lent := &troupe.Utility{}
	for _, utility := range owned {
		lent.Tools = append(lent.Tools, lend(utility, utility.Tools, wanted)...)
	}
	wanted = slices.DeleteFunc(wanted, func(name string) bool {
		return slices.ContainsFunc(lent.Tools, func(tool *troupe.Tool) bool { return tool.Name == name })
	})
	if len(wanted) == 0 {
		return lent
	}
	lent.Discover = func(ctx context.Context) (tools []*troupe.Tool, failures error) {
		for _, utility := range owned {
			if utility.Discover != nil {
				found, err := utility.Discover(ctx)
				tools, failures = append(tools, lend(utility, found, wanted)...), errors.Join(failures, err)
			}
		}
		return tools, failures
	}
	return lent
}

// owned returns the members' utilities that are on, each member's own tools first.
func (r *run) owned() []*troupe.Utility {
	var all []*troupe.Utility
	state, switches := r.turn.State(), troupe.SwitchesOf(r.turn.Recent())
	for _, member := range r.Members {
		profile := member.Describe()
		all = append(all, &troupe.Utility{Tools: profile.Tools})
		for _, utility := range profile.Utilities {
			if on, switched := switches[strings.ToLower(utility.Name)]; (on || !switched) && (utility.When == nil || utility.When(state)) {
				all = append(all, utility)
			}
		}
	}
	return all
}

// lend copies the wanted tools, inside their utility's middleware, which may guard
// them. They are hidden, so nobody is offered more than before.
func lend(utility *troupe.Utility, tools []*troupe.Tool, wanted []string) (lent []*troupe.Tool) {
	for _, tool := range tools {
		if tool.Run != nil && slices.Contains(wanted, tool.Name) {
			hidden := *tool
			hidden.Hidden, hidden.Run = true, troupe.Wrap(tool.Run, utility.ToolMiddleware...)
			lent = append(lent, &hidden)
		}
	}
	return lent
}
