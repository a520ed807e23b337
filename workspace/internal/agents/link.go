package agents

import (
	"slices"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/document"
	"github.com/troupe/troupe/workspace/internal/prompt"
)

// link makes an agent, after those that it contains.
func (l *Loader) link(spec *Spec) *Agent {
	if spec.Loaded != nil {
		return spec.Loaded
	}
	loaded := &Agent{Info: spec.Info, spec: spec}
	spec.Linking = true
	for _, name := range spec.Consults {
		if other := l.member(spec, name); l.usable(spec, name, other) {
			spec.Tools = append(spec.Tools, troupe.AgentTool(other.Loaded.Agent))
		}
	}
	if spec.Err == nil {
		l.assemble(spec, loaded)
	}
	if spec.Err == nil && spec.Compose != nil {
		loaded.Agent = spec.Compose(loaded.Assistant)
	}
	spec.Linking = false
	loaded.Info.Members = spec.Info.Members
	if loaded.Err = spec.Err; spec.Err == nil {
		loaded.Agent = troupe.Wrap(loaded.Agent, l.Middleware...)
	}
	spec.Loaded = loaded
	return loaded
}

// member returns an agent that another contains, or nil if there is none.
func (l *Loader) member(from *Spec, to Reference) *Spec {
	found := l.resolve(from, to)
	if found != nil && found.Linking {
		from.Fail(to.Line, "%s contains itself; remove %s here", found.Info.Name, found.Info.Name)
		return nil
	}
	if found != nil {
		l.link(found)
	}
	return found
}

// usable warns of a member that is broken or not to be called on, for an agent that can do without it.
func (l *Loader) usable(from *Spec, to Reference, member *Spec) bool {
	if member != nil && member.limits.unlisted != nil {
		from.File.Warnf(to.Line, "%s is left out, since its file says %s", member.Info.Name, stated(member.limits.unlisted))
		return false
	}
	if member != nil && member.Err != nil {
		from.File.Warnf(to.Line, "%s is left out until its file is fixed", member.Info.Name)
	}
	return member != nil && member.Err == nil
}

func (l *Loader) assemble(spec *Spec, loaded *Agent) {
	assistant := &troupe.Assistant{
		Name:            spec.Info.Name,
		Description:     spec.Info.Description,
		Instruction:     prompt.ByChannel(spec.Instruction, spec.Channels),
		Samples:         spec.Samples,
		ReadFile:        document.Read,
		Settings:        spec.Settings,
		MaxSteps:        spec.MaxSteps,
		Tools:           spec.Tools,
		Utilities:       spec.Utilities,
		Optional:        slices.DeleteFunc(slices.Clone(l.Utilities.All), spec.lists),
		Disabled:        spec.Disabled,
		MergeUtilities:  spec.MergeUtilities,
		ModelMiddleware: slices.Concat([]troupe.ModelMiddleware{prompt.CheckZone}, spec.ModelMiddleware, l.Config.Models.Choices.Middleware),
		ToolMiddleware:  slices.Clone(l.ToolMiddleware),
	}
	assistant.Model, loaded.Info.Model = l.Config.Models.Choose(spec.Wish())
	l.limitTools(spec, assistant)
	tools := slices.Clone(assistant.Tools)
	for _, utility := range assistant.Describe().Utilities {
		tools = append(tools, utility.Tools...)
	}
	loaded.Info.Functions = append([]string{}, spec.Info.Functions...)
	for _, tool := range tools {
		if !slices.Contains(loaded.Info.Functions, tool.Name) {
			loaded.Info.Functions = append(loaded.Info.Functions, tool.Name)
		}
	}
	loaded.Agent, loaded.Assistant = assistant, assistant
	l.Follow(loaded)
}
