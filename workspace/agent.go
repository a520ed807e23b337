package workspace

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/workspace/internal/overlay"
	"github.com/troupe/troupe/workspace/internal/provider"
)

const (
	assistantName = "assistant"
	taskType      = "task"
	maxAgents     = 1000
)

// An agentSpec is what an agent's file says, in whichever format.
type agentSpec struct {
	info AgentInfo
	file *file
	// err keeps the agent from running.
	err error

	instruction troupe.Prompt
	// channels holds, by lower-case channel, the instructions that replace it.
	channels map[string]troupe.Prompt
	samples  []troupe.Message
	// model is zero if the agent has none of its own.
	model           provider.Name
	toolFormat      string
	settings        troupe.Settings
	maxSteps        int
	tools           []*troupe.Tool
	utilities       []*troupe.Utility
	disabled        []string
	mergeUtilities  bool
	modelMiddleware []troupe.ModelMiddleware
	toolMiddleware  []troupe.ToolMiddleware

	// heritage holds, by name, the agent that each of the parent's utilities comes from,
	// and inherited counts the last of utilities, which it has only for that reason.
	heritage  map[string]string
	inherited int

	parent   reference
	requires []requirement
	// consults are the agents that it has as tools.
	consults []reference
	// asksNoModel marks a group whose order is fixed.
	asksNoModel bool
	// compose, if set, makes the agent of its assistant and of other agents.
	compose func(assistant *troupe.Assistant) troupe.Agent

	loaded *loadedAgent
	// inheriting and linking are set meanwhile, to find an agent that leads to itself.
	inheriting, linking bool
}

// A reference is another agent's name or id, at a line of the agent's file.
type reference struct {
	name string
	line int
}

// fail reports an error in the agent's file. A text that was good can only lack
// what other files had, so it runs without that.
func (s *agentSpec) fail(line int, format string, args ...any) {
	s.check(func() { s.file.report(SeverityError, line, format, args...) })
}

func (s *agentSpec) check(read func()) {
	if err := s.file.errorIn(read); !s.file.standsIn {
		s.err = cmp.Or(s.err, err)
	}
}

// loadAgents reads every file first, since agents refer to each other.
func (l *loader) loadAgents(ctx context.Context) error {
	folder := l.root.Child("agents")
	for _, entry := range l.entries(folder) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(l.specs) == maxAgents {
			l.open(entry).report(SeverityError, 1, "the workspace has more than %d agents, so this and the later ones are left out; split it up", maxAgents)
			break
		}
		l.readAgentEntry(entry)
	}
	l.linkBots()
	if len(l.specs) == 0 && (folder == nil || folder.Err == nil) {
		l.specs = append(l.specs, l.builtInAssistant())
	}
	slices.SortStableFunc(l.specs, func(a, b *agentSpec) int {
		return strings.Compare(strings.ToLower(a.info.Name), strings.ToLower(b.info.Name))
	})
	for _, spec := range l.specs {
		l.inherit(spec)
		l.checkRequirements(spec)
	}
	for _, spec := range l.specs {
		l.agents = append(l.agents, l.link(spec))
	}
	return ctx.Err()
}

func (l *loader) readAgentEntry(entry *overlay.Entry) {
	extension := filepath.Ext(entry.Name)
	name := strings.TrimSpace(strings.TrimSuffix(entry.Name, extension))
	switch extension = strings.ToLower(extension); {
	case entry.IsFolder():
		l.readAgentFolder(entry)
	case name == "", strings.EqualFold(name, "readme"):
	case extension == ".md":
		l.specs = append(l.specs, l.readMarkdownAgent(l.open(entry), name))
	case slices.Contains([]string{"", ".txt", ".markdown", ".mdx", ".yaml", ".yml", ".json", ".liquid"}, extension):
		l.open(entry).report(SeverityWarning, 1, "the file is ignored; to make it an agent, name it %s.md", strings.TrimSuffix(name, ".md"))
	}
}

// lookUp returns nil if there is no such agent.
func (l *loader) lookUp(nameOrID string) *agentSpec {
	for _, spec := range l.specs {
		if spec.info.Is(nameOrID) {
			return spec
		}
	}
	return nil
}

// resolve is lookUp for a reference that must hold.
func (l *loader) resolve(from *agentSpec, to reference) *agentSpec {
	found := l.lookUp(to.name)
	if found == nil {
		var names []string
		for _, spec := range l.specs {
			names = append(names, spec.info.Name)
		}
		from.fail(to.line, "unknown agent %.80q%s", to.name, advice(to.name, names))
	}
	return found
}

// inherit gives an agent its parent's tools and utilities, and its instruction if it has none.
func (l *loader) inherit(spec *agentSpec) {
	ref := spec.parent
	if ref.name == "" {
		return
	}
	if spec.inheriting {
		spec.fail(ref.line, "%s inherits from itself; remove inherit from one of the agents in the circle", spec.info.Name)
		return
	}
	spec.inheriting = true
	defer func() { spec.parent, spec.inheriting = reference{}, false }()
	parent := l.resolve(spec, ref)
	if parent == nil {
		return
	}
	if l.inherit(parent); parent.err != nil && spec.err == nil {
		spec.fail(ref.line, "%s, which it inherits from, cannot run: %v", parent.info.Name, parent.err)
	}
	if spec.instruction == nil {
		spec.instruction = parent.instruction
	}
	for _, tool := range parent.tools {
		if !slices.ContainsFunc(spec.tools, func(own *troupe.Tool) bool { return own.Name == tool.Name }) {
			spec.tools = append(spec.tools, tool)
		}
	}
	spec.heritage = map[string]string{}
	for i, utility := range parent.utilities {
		if slices.Contains(parent.disabled, utility.Name) {
			continue
		}
		spec.heritage[utility.Name] = cmp.Or(parent.sourceOf(i), parent.info.Name)
		if !spec.lists(utility) {
			spec.utilities, spec.inherited = append(spec.utilities, utility), spec.inherited+1
		}
	}
}

// sourceOf returns the agent that a utility is inherited from, or "".
func (s *agentSpec) sourceOf(index int) string {
	if index < len(s.utilities)-s.inherited {
		return ""
	}
	return s.heritage[s.utilities[index].Name]
}

func (s *agentSpec) lists(utility *troupe.Utility) bool {
	return slices.ContainsFunc(s.utilities, func(u *troupe.Utility) bool { return u.Name == utility.Name })
}

// link makes an agent, after those that it contains.
func (l *loader) link(spec *agentSpec) *loadedAgent {
	if spec.loaded != nil {
		return spec.loaded
	}
	loaded := &loadedAgent{info: spec.info}
	spec.linking = true
	for _, name := range spec.consults {
		if other := l.member(spec, name); l.usable(spec, name, other) {
			spec.tools = append(spec.tools, troupe.AgentTool(other.loaded.agent))
		}
	}
	if spec.err == nil {
		l.assemble(spec, loaded)
	}
	if spec.err == nil && spec.compose != nil {
		loaded.agent = spec.compose(loaded.assistant)
	}
	spec.linking = false
	loaded.info.Members = spec.info.Members
	if loaded.err = spec.err; spec.err == nil {
		loaded.agent = troupe.Wrap(loaded.agent, l.workspace.options.Middleware...)
	}
	spec.loaded = loaded
	return loaded
}

// member returns an agent that another contains, or nil if there is none.
func (l *loader) member(from *agentSpec, to reference) *agentSpec {
	found := l.resolve(from, to)
	if found != nil && found.linking {
		from.fail(to.line, "%s contains itself; remove %s here", found.info.Name, found.info.Name)
		return nil
	}
	if found != nil {
		l.link(found)
	}
	return found
}

// usable warns of a member that is broken, for an agent that can do without it.
func (l *loader) usable(from *agentSpec, to reference, member *agentSpec) bool {
	if member != nil && member.err != nil {
		from.file.report(SeverityWarning, to.line, "%s is left out until its file is fixed", member.info.Name)
	}
	return member != nil && member.err == nil
}

func (l *loader) assemble(spec *agentSpec, loaded *loadedAgent) {
	options := &l.workspace.options
	assistant := &troupe.Assistant{
		Name:            spec.info.Name,
		Description:     spec.info.Description,
		Instruction:     byChannel(spec.instruction, spec.channels),
		Samples:         spec.samples,
		Settings:        spec.settings,
		MaxSteps:        spec.maxSteps,
		Tools:           spec.tools,
		Utilities:       spec.utilities,
		Optional:        slices.DeleteFunc(slices.Clone(l.utilities), spec.lists),
		Disabled:        spec.disabled,
		MergeUtilities:  spec.mergeUtilities,
		ModelMiddleware: slices.Concat(spec.modelMiddleware, options.ModelMiddleware),
		ToolMiddleware:  slices.Concat(spec.toolMiddleware, options.ToolMiddleware),
	}
	assistant.Model, loaded.info.Model = l.models.choose(spec)
	tools := slices.Clone(spec.tools)
	for _, utility := range assistant.Describe().Utilities {
		tools = append(tools, utility.Tools...)
	}
	loaded.info.Functions = append([]string{}, spec.info.Functions...)
	for _, tool := range tools {
		if !slices.Contains(loaded.info.Functions, tool.Name) {
			loaded.info.Functions = append(loaded.info.Functions, tool.Name)
		}
	}
	loaded.agent, loaded.assistant = assistant, assistant
	l.workspace.follow(loaded)
}

// chooseDefaultAgent takes the one that troupe.yaml names, else the only one, else
// the one called "assistant", else the only one that others are a part of.
func (l *loader) chooseDefaultAgent() {
	var err error
	if c := &l.config; c.agent.IsSet() {
		err = c.file.errorIn(func() {
			var unknown error
			if l.defaultAgent, unknown = l.find(c.agent.Word()); unknown != nil {
				c.agent.Errorf("%v", unknown)
			}
		})
	}
	assistant, _ := l.find(assistantName)
	tops := slices.DeleteFunc(slices.Clone(l.agents), func(a *loadedAgent) bool {
		return a.info.Type != routerType && a.info.Type != groupType ||
			slices.ContainsFunc(l.agents, func(other *loadedAgent) bool { return slices.Contains(other.info.Members, a.info.Name) })
	})
	switch {
	case err != nil:
		l.defaultAgent = &loadedAgent{err: err}
	case l.defaultAgent != nil:
	case len(l.agents) == 1:
		l.defaultAgent = l.agents[0]
	case len(l.agents) == 0:
		l.defaultAgent = &loadedAgent{err: l.root.Child("agents").Err}
	case l.config.unreadable != nil:
		l.defaultAgent = &loadedAgent{err: l.config.unreadable}
	case assistant != nil:
		l.defaultAgent = assistant
	case len(tops) == 1:
		l.defaultAgent = tops[0]
	default:
		l.defaultAgent = &loadedAgent{err: fmt.Errorf(`%w: there is no default; name one of %s, or set "agent" in troupe.yaml`, ErrUnknownAgent, someOf(l.agentNames()))}
	}
}
