package botsharp

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/agents"
	"github.com/troupe/troupe/workspace/internal/botsharp/convention"
	"github.com/troupe/troupe/workspace/internal/source"
)

// defaultDepth is BotSharp's max_recursion_depth: the replies that may call functions.
const defaultDepth = 3

// A botAgent is a folder with an agent.json.
type botAgent struct {
	*agents.Spec
	library *Library
	folder  *botFolder
	// instructions, templates and functions include what it inherits.
	instructions map[string]*botTemplate
	templates    []*botTemplate
	functions    []*botFunction

	// kind is its type in BotSharp's words.
	kind     string
	profiles []string
	off      bool
	// onlyMentioned offers only the functions that the prompt names.
	onlyMentioned bool
	maxMessages   int
	botRouting

	// These name other files' parts, and so are read when all folders have been.
	inherits, rules, listed, skills, mcpTools *conf.Value
}

func (l *Library) readAgent(f *source.File, folder *botFolder) *botAgent {
	a := &botAgent{library: l, folder: folder, Spec: &agents.Spec{
		File: f, Info: catalog.AgentInfo{ID: folder.name, Name: folder.name, Type: agents.TaskType, File: f.Entry.Path},
	}}
	a.Check(func() {
		switch value := f.JSON(); {
		case value.IsMapping():
			l.readKeys(value.Section(), a)
		case !f.Broken():
			f.Errorf(1, `the file must hold a JSON object, such as {"name": "Helper", "disabled": false}`)
		}
	})
	return a
}

func (l *Library) readKeys(keys *conf.Section, a *botAgent) {
	a.Info.ID = cmp.Or(keys.Get("id").Word(), a.Info.ID)
	a.Info.Name = cmp.Or(keys.Get("name").Word(), a.Info.Name)
	a.Info.Description = keys.Get("description").Word()
	a.Info.Access = agents.ReadAccess(keys.Get("access"))
	a.readKind(keys.Get("type"))
	disabled := keys.Get("disabled")
	if a.off = disabled.Bool() || !disabled.IsSet(); !disabled.IsSet() {
		a.File.Warnf(1, `the agent is disabled, as BotSharp's are by default; add "disabled": false`)
	}
	for _, profile := range keys.Get("profiles").List() {
		a.profiles = append(a.profiles, profile.Word())
	}
	a.lazy = choice(keys.Get("mode"), "eager", "lazy") == "lazy"
	a.onlyMentioned = choice(keys.Get("functionVisibilityMode"), "manual", "auto") == "auto"
	a.maxMessages = keys.Get("maxMessageCount").Count(-1)
	a.MergeUtilities = keys.Get("mergeUtility").Bool()
	a.inherits, a.rules, a.mcpTools = keys.Get("inheritAgentId"), keys.Get("routingRules"), keys.Get("mcpTools")
	a.listed, a.skills = keys.Get("utilities"), keys.Get("skills")
	l.readLLMConfig(keys.Get("llmConfig").Section(), a)
	l.loader.KeepRestrictions(a.Spec, keys)
	warnUnsupported(keys, "knowledgeBases", "rules")
	skipKeys(keys, "isPublic", "iconUrl", "labels", "createdDateTime", "updatedDateTime", "allowRouting")
}

func (a *botAgent) readKind(value *conf.Value) {
	switch a.kind = cmp.Or(choice(value, "task", "routing", "planning", "static", "evaluation", "a2a-remote", "tool"), "task"); a.kind {
	case "routing":
		a.Info.Type = agents.RouterType
	case "a2a-remote":
		value.Warnf("remote A2A agents are not supported; the model answers in this one's place")
	}
}

func (l *Library) readLLMConfig(keys *conf.Section, a *botAgent) {
	a.Settings = l.loader.Config.Defaults
	a.Settings.MaxTokens = cmp.Or(keys.Get("max_output_tokens").Count(0), a.Settings.MaxTokens)
	effort := choice(keys.Get("reasoning_effort_level"), "none", "minimal", "low", "medium", "high")
	// An effort that suits the file's model may be refused by the one in its place.
	if !l.chooseModel(keys.Get("provider"), keys.Get("model"), a) {
		a.Settings.Reasoning = cmp.Or(effort, a.Settings.Reasoning)
	}
	// One more step puts the last result into words. A router's steps do not count.
	if depth := cmp.Or(keys.Get("max_recursion_depth").Count(0), defaultDepth); a.Info.Type != agents.RouterType {
		a.MaxSteps = depth + 1
	}
	warnUnsupported(keys, "response_format", "image_composition", "audio_transcription", "realtime")
	skipKeys(keys, "is_inherit")
}

// chooseModel reports whether the file's model gives way to the default one.
func (l *Library) chooseModel(given, model *conf.Value, a *botAgent) (givesWay bool) {
	m := &l.loader.Config.Models
	if given.Word() == "" || model.Word() == "" || !m.Override.IsZero() {
		return false
	}
	p := cmp.Or(m.Providers.Find(given.Word()), m.Providers.Find(convention.ProviderName(given.Word())))
	instead := cmp.Or(m.Fallback, m.Providers.Default())
	switch {
	case p == nil:
		given.Warnf("the provider %.40q is unknown, so the default model, %s, is used; define it under providers in troupe.yaml", given.Word(), instead)
	case !p.IsSetUp() && m.Configured[p] == 0:
		given.Warnf("the provider %s has no key, so the default model, %s, is used in place of %.80s", given.Word(), instead, model.Word())
	default:
		var err error
		if a.Model, err = m.Providers.Parse(p.Name + "/" + model.Word()); err != nil {
			model.Errorf("%v", err)
		}
		m.WarnOfShutdown(model, a.Model)
		return false
	}
	return true
}

// inheritParts takes the parent's own functions, templates and default instruction.
func (a *botAgent) inheritParts() {
	a.instructions = maps.Clone(a.folder.instructions)
	a.templates, a.functions = slices.Clone(a.folder.templates), slices.Clone(a.folder.functions)
	id := a.inherits.Word()
	if id == "" {
		return
	}
	parent := a.library.folder(id)
	if parent == nil {
		a.inherits.Warnf("nothing is inherited, since there is no agent %.80q; also load the workspace that has it", id)
		return
	}
	if inherited := parent.instructions[""]; a.instructions[""] == nil && inherited != nil {
		a.instructions[""] = inherited
	}
	for _, template := range parent.templates {
		if !strings.HasPrefix(template.name, ".") && findTemplate(a.templates, template.name) == nil {
			a.templates = append(a.templates, template)
		}
	}
	for _, function := range parent.functions {
		if findFunction(a.functions, function.name) == nil {
			a.functions = append(a.functions, function)
		}
	}
}

// choice is OneOf for a value that BotSharp does not check, and so only warns.
func choice(value *conf.Value, choices ...string) string {
	word := strings.ToLower(value.Word())
	if word != "" && !slices.Contains(choices, word) {
		value.Warnf("%s %.40q is not supported, and is ignored; choose from %s", value.Key(), value.Word(), strings.Join(choices, ", "))
		return ""
	}
	return word
}

// warnUnsupported warns of each of these keys that holds anything.
func warnUnsupported(keys *conf.Section, names ...string) {
	for _, name := range names {
		if value := keys.Get(name); value.IsSet() && !slices.Contains([]string{"[]", "{}", `""`}, string(value.JSON())) {
			value.Warnf("%s is not supported, and is ignored", value.Key())
		}
	}
}

// skipKeys passes over keys that have no effect on a conversation, and reports the rest.
func skipKeys(keys *conf.Section, names ...string) {
	for _, name := range names {
		keys.Get(name)
	}
	keys.Unknown(func(value *conf.Value, format string, args ...any) {
		if conf.Restricts(value.Key()) || value.HoldsControl() { // nothing would enforce it
			value.Errorf(format, args...)
		} else {
			value.Warnf(format, args...)
		}
	})
}
