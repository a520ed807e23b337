package agents

import (
	"cmp"
	"slices"

	"github.com/troupe/troupe"
)

// inherit gives an agent its parent's tools, utilities and limits on them, and its instruction if it has none.
func (l *Loader) inherit(spec *Spec) {
	ref := spec.parent
	if ref.Name == "" {
		return
	}
	if spec.inheriting {
		spec.Fail(ref.Line, "%s inherits from itself; remove inherit from one of the agents in the circle", spec.Info.Name)
		return
	}
	spec.inheriting = true
	defer func() { spec.parent, spec.inheriting = Reference{}, false }()
	parent := l.resolve(spec, ref)
	if parent == nil {
		return
	}
	if l.inherit(parent); parent.Err != nil && spec.Err == nil {
		spec.Fail(ref.Line, "%s, which it inherits from, cannot run: %v", parent.Info.Name, parent.Err)
	}
	spec.limits.tools = slices.Concat(spec.limits.tools, parent.limits.tools)
	if spec.Instruction == nil {
		spec.Instruction = parent.Instruction
	}
	for _, tool := range parent.Tools {
		if !slices.ContainsFunc(spec.Tools, func(own *troupe.Tool) bool { return own.Name == tool.Name }) {
			spec.Tools = append(spec.Tools, tool)
		}
	}
	spec.InheritedFrom = map[string]string{}
	for i, utility := range parent.Utilities {
		if slices.Contains(parent.Disabled, utility.Name) {
			continue
		}
		spec.InheritedFrom[utility.Name] = cmp.Or(parent.SourceOf(i), parent.Info.Name)
		if !spec.lists(utility) {
			spec.Utilities, spec.inherited = append(spec.Utilities, utility), spec.inherited+1
		}
	}
}
