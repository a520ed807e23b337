package troupe

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
)

// usualToolLimit is tried first, because most providers that have a limit have this one.
const usualToolLimit = 128

// searchTools finds a tool that is refused, or else how many tools the model takes.
func (r *recovery) searchTools(ctx context.Context) error {
	s := r.setup
	spare := s.spareTools()
	refusesOnly := func(tools ...*Tool) (bool, error) { return r.refuses(ctx, shortestHistory(), s.toolsWith(tools)) }
	if len(spare) == 0 {
		return errNoVerdict
	}
	if refused, err := refusesOnly(); refused || err != nil {
		return cmp.Or(err, errNoVerdict) // it is the instruction or a setting, which must not be left out
	}
	taken, refusedAt := 0, len(spare)
	for likely := usualToolLimit - (len(s.tools) - len(spare)); refusedAt-taken > 1; {
		n := (taken + refusedAt) / 2
		if taken <= likely && likely < refusedAt {
			n = max(likely, taken+1)
		}
		if refused, err := refusesOnly(spare[:n]...); err != nil {
			return err
		} else if refused {
			refusedAt = n
		} else {
			taken = n
		}
	}
	// The tool that tips the balance is refused on its own, or else is one too many.
	last := spare[taken]
	if refused, err := refusesOnly(last); err != nil {
		return err
	} else if refused {
		s.learned.RefusedTools = append(slices.Clip(s.learned.RefusedTools), last.Name)
		s.dropRefusedTools()
		return r.learn(fmt.Sprintf("the model's provider refused the tool %s, so it is left out; check its description and parameters", last.Name))
	}
	if refused, err := refusesOnly(spare[:refusedAt]...); err != nil || !refused { // the first refusal may have been chance
		return cmp.Or(err, errNoVerdict)
	}
	// If it is their size and not their number, they must leave room for the conversation.
	if refused, err := r.refuses(ctx, harmlessHistory(shortText), s.toolsWith(spare[:taken])); err != nil {
		return err
	} else if refused {
		taken = taken * 2 / 3
	}
	return r.limitTools(taken)
}

// limitTools keeps so many of the spare tools.
func (r *recovery) limitTools(taken int) error {
	s := r.setup
	spare, offered := s.spareTools(), len(s.tools)
	if s.learned.Tools = offered - len(spare) + taken; s.learned.Tools == 0 {
		return errNoVerdict
	}
	s.dropRefusedTools()
	r.passed = 0 // it counted those tools
	var names []string
	for _, tool := range spare[taken:] {
		names = append(names, tool.Name)
	}
	return r.learn(fmt.Sprintf("the model takes only %d of the agent's %d tools, so these are left out: %s; switch off a utility, or share the tools out among agents under a router",
		len(s.tools), offered, cutText(strings.Join(names, ", "), 1000)))
}

// spareTools returns the tools that the agent can do without, the most wanted first. Each
// utility's first tools come before any's last, by the prefixes of their names.
func (s *setup) spareTools() []*Tool {
	spare := slices.DeleteFunc(slices.Clone(s.tools), func(tool *Tool) bool { return tool.Contained })
	ranks, counts := make(map[*Tool]int, len(spare)), map[string]int{}
	for _, tool := range spare {
		prefix, _, _ := strings.Cut(tool.Name, "_")
		ranks[tool] = counts[prefix]
		counts[prefix]++
	}
	slices.SortStableFunc(spare, func(a, b *Tool) int { return ranks[a] - ranks[b] })
	return spare
}

// toolsWith returns the tools that are not spare, and those given, in their usual order.
func (s *setup) toolsWith(spare []*Tool) []*Tool {
	return slices.DeleteFunc(slices.Clone(s.tools), func(tool *Tool) bool { return !tool.Contained && !slices.Contains(spare, tool) })
}

func (s *setup) dropRefusedTools() {
	if s.learned.Tools == 0 && s.learned.RefusedTools == nil {
		return
	}
	spare := s.spareTools()
	room := max(s.learned.Tools-(len(s.tools)-len(spare)), 0)
	spare = slices.DeleteFunc(spare, func(tool *Tool) bool { return slices.Contains(s.learned.RefusedTools, tool.Name) })
	if s.learned.Tools > 0 {
		spare = spare[:min(room, len(spare))]
	}
	kept := s.toolsWith(spare)
	s.dropped = append(s.dropped, slices.DeleteFunc(slices.Clone(s.tools), func(tool *Tool) bool { return slices.Contains(kept, tool) })...)
	s.tools = kept
}

// withForcedTool brings back a tool that was left out if middleware has forced a call to it.
func (s *setup) withForcedTool(request *Request) *Request {
	forced := findTool(s.dropped, request.ToolChoice.Name)
	if forced == nil || findTool(request.Tools, forced.Name) != nil {
		return request
	}
	only := *request
	only.Tools = []*Tool{forced}
	return &only
}
