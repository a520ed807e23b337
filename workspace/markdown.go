package workspace

import (
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
)

// loadMarkdownAgent reads agents/NAME.md. Any error in it breaks that agent alone.
func (l *loader) loadMarkdownAgent(f *file, name string) *loadedAgent {
	spec := agentSpec{info: AgentInfo{ID: name, Name: name, Type: taskType, File: f.entry.Path}}
	err := f.errorIn(func() {
		front, body := splitFrontMatter(f, f.read())
		l.readFrontMatter(f, f.yaml(front.text, front.line, nil), &spec)
		spec.instruction = compilePrompt(f, body)
	})
	// A text that was good can only lack a utility now, and runs without it.
	if err != nil && !f.standsIn {
		return &loadedAgent{info: spec.info, err: err}
	}
	return l.assemble(spec)
}

func (l *loader) readFrontMatter(f *file, keys *conf.Section, spec *agentSpec) {
	if refuseType(keys) {
		return
	}
	if name := keys.Get("name"); name.IsSet() && !strings.EqualFold(name.Word(), spec.info.Name) {
		name.Warnf("name is ignored: an agent has its file's name, %q; rename the file", spec.info.Name)
	}
	spec.info.Description = keys.Get("description").Word()
	spec.model = l.models.readModel(f, keys.Get("model"), !l.models.override.IsZero())
	spec.toolFormat = l.models.readFormat(keys.Get("toolFormat"))
	spec.settings = readSettings(keys, l.config.defaults)
	spec.maxSteps = keys.Get("maxSteps").Count(1)
	spec.mergeUtilities = keys.Get("mergeUtility").Bool()
	spec.utilities = l.readUtilities(keys.Get("utilities"))
	for _, utility := range l.readUtilities(keys.Get("disabled")) {
		spec.disabled = append(spec.disabled, utility.Name)
	}
	refuseAgentKeys(keys)
	keys.Unknown((*conf.Value).Warnf)
}

// readUtilities returns each utility of a list once. "*" stands for all.
func (l *loader) readUtilities(list *conf.Value) []*troupe.Utility {
	var listed []*troupe.Utility
	for _, name := range list.Names() {
		meant := l.utilities
		if name.Word() != "*" {
			utility, err := l.utility(name.Word())
			if err != nil {
				name.Errorf("%v", err)
				continue
			}
			meant = []*troupe.Utility{utility}
		}
		for _, utility := range meant {
			if !slices.Contains(listed, utility) {
				listed = append(listed, utility)
			}
		}
	}
	return listed
}
