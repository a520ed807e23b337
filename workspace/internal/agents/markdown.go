package agents

import (
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
	"github.com/troupe/troupe/server/catalog"
	"github.com/troupe/troupe/workspace/internal/config"
	"github.com/troupe/troupe/workspace/internal/prompt"
	"github.com/troupe/troupe/workspace/internal/source"
)

// ReadMarkdown reads agents/NAME.md. Any error in it breaks that agent alone.
func (l *Loader) ReadMarkdown(f *source.File, name string) *Spec {
	spec := &Spec{File: f, Info: catalog.AgentInfo{ID: name, Name: name, Type: TaskType, File: f.Entry.Path}}
	spec.Check(func() {
		front, body := source.SplitFrontMatter(f, l.Tree.ReadAgent(f))
		keys := f.YAML(front.Text, front.Line)
		l.readFrontMatter(keys, spec)
		l.KeepRestrictions(spec, keys)
		spec.Instruction = prompt.Compile(f, body)
	})
	return spec
}

// An agentType reads the keys that only agents of that type have.
type agentType struct {
	name, keys string
	read       func(l *Loader, keys *conf.Section, spec *Spec)
}

func agentTypes() []agentType {
	return []agentType{
		{name: TaskType, read: func(*Loader, *conf.Section, *Spec) {}},
		{RouterType, "agents mode alwaysRoute", (*Loader).readRouter},
		{groupType, "members order maxRounds until transitions introductions", (*Loader).readGroup},
		{guideType, "artifact rules budget", (*Loader).readGuide},
	}
}

func (l *Loader) readFrontMatter(keys *conf.Section, spec *Spec) {
	if name := keys.Get("name"); name.IsSet() && !strings.EqualFold(name.Word(), spec.Info.Name) {
		name.Warnf("name is ignored: an agent has its file's name, %q; rename the file", spec.Info.Name)
	}
	spec.Info.Description = keys.Get("description").Word()
	spec.Info.Access = ReadAccess(keys.Get("access"))
	spec.Model = l.Config.Models.ReadModel(spec.File.Dir, keys.Get("model"), !l.Config.Models.Override.IsZero())
	spec.toolFormat = l.Config.Models.ReadFormat(keys.Get("toolFormat"))
	spec.Settings = config.ReadSettings(keys, l.Config.Defaults)
	spec.MaxSteps = keys.Get("maxSteps").Count(1)
	spec.MergeUtilities = keys.Get("mergeUtility").Bool()
	spec.Utilities = l.Utilities.ReadList(spec.File, keys.Get("utilities"), l.Protected)
	for _, utility := range l.Utilities.ReadList(spec.File, keys.Get("disabled"), l.Protected) {
		spec.Disabled = append(spec.Disabled, utility.Name)
	}
	spec.parent = referenceTo(keys.Get("inherit"))
	for _, name := range keys.Get("consults").Names() {
		spec.Consults = append(spec.Consults, referenceTo(name))
	}
	spec.Requires = readRequirements(keys.Get("requires"))
	spec.Channels = map[string]troupe.Prompt{}
	for _, channel := range keys.Get("channels").Pairs() {
		spec.Channels[strings.ToLower(channel.Key())] = prompt.Compile(spec.File, source.Passage{Text: channel.Text(), Line: channel.Line()})
	}
	if tools := keys.Get("tools"); tools.HoldsControl() {
		tools.Errorf("tools is ignored; approval and bind go under the utility's name in troupe.yaml")
	} else if tools.IsSet() { // other runtimes' name for it
		tools.Warnf("tools is ignored; list the utilities that hold them, as utilities: [NAME, ...]")
	}
	for _, key := range append([]string{"tools"}, othersToolLists...) {
		refuseToolList(keys.Peek(key), spec.Utilities)
	}
	if l.readType(keys, spec) {
		keys.UnknownInShared(othersToolLists...)
	}
}

// othersToolLists are the keys with which other runtimes limit an agent's tools.
var othersToolLists = []string{"allowedTools", "disallowedTools", "includeTools", "excludeTools"}

// refuseToolList reports such a list if it names one of the agent's own tools, since its
// author then relies on a limit that nothing enforces.
func refuseToolList(list *conf.Value, utilities []*troupe.Utility) {
	for part := range list.All() {
		if part.IsList() || part.IsMapping() {
			continue
		}
		for name := range strings.FieldsSeq(strings.ReplaceAll(part.Text(), ",", " ")) {
			for _, u := range utilities {
				isUtility := strings.EqualFold(name, u.Name)
				isTool := slices.ContainsFunc(u.Tools, func(tool *troupe.Tool) bool { return strings.EqualFold(name, tool.Name) })
				if isTool && !isUtility || isUtility && !conf.SameKey(list.Key(), "tools") {
					list.Errorf("%s has no effect on %s; remove it, and choose with utilities and disabled here, or with include and exclude in troupe.yaml", list.Key(), name)
					return
				}
			}
		}
	}
}

// readType returns false for an unknown type, whose keys nobody can judge.
func (l *Loader) readType(keys *conf.Section, spec *Spec) bool {
	var names []string
	for _, kind := range agentTypes() {
		names = append(names, kind.name)
	}
	if value := keys.Get("type"); value.Word() != "" {
		if spec.Info.Type = value.OneOf(names...); spec.Info.Type == "" {
			return false
		}
	}
	for _, kind := range agentTypes() {
		if kind.name == spec.Info.Type {
			kind.read(l, keys, spec)
			continue
		}
		for key := range strings.FieldsSeq(kind.keys) {
			if value := keys.Get(key); key == "mode" && isOthersMode(value) {
				value.Warnf("mode is ignored, since this agent is no router")
			} else if value.IsSet() {
				value.Errorf("%s is for a %s; add \"type: %s\", or remove it", key, kind.name, kind.name)
			}
		}
	}
	return true
}

// isOthersMode recognizes the values that other runtimes give their key of that name.
func isOthersMode(value *conf.Value) bool {
	return slices.Contains([]string{"primary", "subagent", "all", "agent"}, strings.ToLower(value.Word()))
}

func referenceTo(value *conf.Value) Reference { return Reference{value.Word(), value.Line()} }
