package workspace

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/provider"
	"github.com/troupe/troupe/workspace/internal/overlay"
)

const (
	assistantName = "assistant"
	taskType      = "task"
	maxAgents     = 1000
)

// An agentSpec is what an agent's file says, in whichever format.
type agentSpec struct {
	info        AgentInfo
	instruction troupe.Prompt
	// model is zero if the agent has none of its own.
	model          provider.Name
	toolFormat     string
	settings       troupe.Settings
	maxSteps       int
	utilities      []*troupe.Utility
	disabled       []string
	mergeUtilities bool
}

func (l *loader) loadAgents(ctx context.Context) error {
	folder := l.root.Child("agents")
	for _, entry := range l.entries(folder) {
		if err := ctx.Err(); err != nil {
			return err
		}
		if len(l.agents) == maxAgents {
			l.open(entry).report(SeverityError, 1, "the workspace has more than %d agents, so this and the later ones are left out; split it up", maxAgents)
			break
		}
		l.loadAgentEntry(entry)
	}
	if len(l.agents) == 0 && (folder == nil || folder.Err == nil) {
		l.agents = append(l.agents, l.builtInAssistant())
	}
	slices.SortStableFunc(l.agents, func(a, b *loadedAgent) int {
		return strings.Compare(strings.ToLower(a.info.Name), strings.ToLower(b.info.Name))
	})
	return ctx.Err()
}

func (l *loader) loadAgentEntry(entry *overlay.Entry) {
	extension := filepath.Ext(entry.Name)
	name := strings.TrimSpace(strings.TrimSuffix(entry.Name, extension))
	switch extension = strings.ToLower(extension); {
	case entry.IsFolder():
		l.reportAgentFolder(entry)
	case name == "", strings.EqualFold(name, "readme"):
	case extension == ".md":
		l.agents = append(l.agents, l.loadMarkdownAgent(l.open(entry), name))
	case slices.Contains([]string{"", ".txt", ".markdown", ".mdx", ".yaml", ".yml", ".json", ".liquid"}, extension):
		l.open(entry).report(SeverityWarning, 1, "the file is ignored; to make it an agent, name it %s.md", strings.TrimSuffix(name, ".md"))
	}
}

func (l *loader) assemble(spec agentSpec) *loadedAgent {
	assistant := &troupe.Assistant{
		Name:           spec.info.Name,
		Description:    spec.info.Description,
		Instruction:    spec.instruction,
		Settings:       spec.settings,
		MaxSteps:       spec.maxSteps,
		Utilities:      spec.utilities,
		Disabled:       spec.disabled,
		MergeUtilities: spec.mergeUtilities,
	}
	info := spec.info
	assistant.Model, info.Model = l.models.choose(&spec)
	for _, utility := range l.utilities {
		if !slices.Contains(spec.utilities, utility) {
			assistant.Optional = append(assistant.Optional, utility)
		}
	}
	info.Functions = []string{}
	for _, utility := range spec.utilities {
		if slices.Contains(spec.disabled, utility.Name) {
			continue
		}
		for _, tool := range utility.Tools {
			info.Functions = append(info.Functions, tool.Name)
		}
	}
	loaded := &loadedAgent{info: info, agent: assistant, assistant: assistant}
	l.workspace.follow(loaded)
	return loaded
}

// chooseDefaultAgent takes the one that troupe.yaml names, else the only one,
// else the one called "assistant".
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
	default:
		l.defaultAgent = &loadedAgent{err: fmt.Errorf(`%w: there is no default; name one of %s, or set "agent" in troupe.yaml`, ErrUnknownAgent, someOf(l.agentNames()))}
	}
}
