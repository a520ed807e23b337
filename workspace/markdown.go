package workspace

import (
	"slices"
	"strings"

	"github.com/troupe/troupe"
	"github.com/troupe/troupe/internal/conf"
)

// readMarkdownAgent reads agents/NAME.md. Any error in it breaks that agent alone.
func (l *loader) readMarkdownAgent(f *file, name string) *agentSpec {
	spec := &agentSpec{file: f, info: AgentInfo{ID: name, Name: name, Type: taskType, File: f.entry.Path}}
	spec.check(func() {
		front, body := splitFrontMatter(f, l.agentText(f))
		keys := f.yaml(front.text, front.line)
		l.readFrontMatter(keys, spec)
		l.keepRestrictions(spec, keys)
		spec.instruction = compilePrompt(f, body)
	})
	return spec
}

// An agentType reads the keys that only agents of that type have.
type agentType struct {
	name, keys string
	read       func(l *loader, keys *conf.Section, spec *agentSpec)
}

func agentTypes() []agentType {
	return []agentType{
		{name: taskType, read: func(*loader, *conf.Section, *agentSpec) {}},
		{routerType, "agents mode alwaysRoute", (*loader).readRouter},
		{groupType, "members order maxRounds until transitions introductions", (*loader).readGroup},
		{guideType, "artifact rules budget", (*loader).readGuide},
	}
}

func (l *loader) readFrontMatter(keys *conf.Section, spec *agentSpec) {
	if name := keys.Get("name"); name.IsSet() && !strings.EqualFold(name.Word(), spec.info.Name) {
		name.Warnf("name is ignored: an agent has its file's name, %q; rename the file", spec.info.Name)
	}
	spec.info.Description = keys.Get("description").Word()
	spec.info.Access = readAccess(keys.Get("access"))
	spec.model = l.models.readModel(spec.file.dir, keys.Get("model"), !l.models.override.IsZero())
	spec.toolFormat = l.models.readFormat(keys.Get("toolFormat"))
	spec.settings = readSettings(keys, l.config.defaults)
	spec.maxSteps = keys.Get("maxSteps").Count(1)
	spec.mergeUtilities = keys.Get("mergeUtility").Bool()
	spec.utilities = l.readUtilities(spec.file, keys.Get("utilities"))
	for _, utility := range l.readUtilities(spec.file, keys.Get("disabled")) {
		spec.disabled = append(spec.disabled, utility.Name)
	}
	spec.parent = referenceTo(keys.Get("inherit"))
	for _, name := range keys.Get("consults").Names() {
		spec.consults = append(spec.consults, referenceTo(name))
	}
	spec.requires = readRequirements(keys.Get("requires"))
	spec.channels = map[string]troupe.Prompt{}
	for _, channel := range keys.Get("channels").Pairs() {
		spec.channels[strings.ToLower(channel.Key())] = compilePrompt(spec.file, passage{channel.Text(), channel.Line()})
	}
	if tools := keys.Get("tools"); tools.HoldsControl() {
		tools.Errorf("tools is ignored; approval and bind go under the utility's name in troupe.yaml")
	} else if tools.IsSet() { // other runtimes' name for it
		tools.Warnf("tools is ignored; list the utilities that hold them, as utilities: [NAME, ...]")
	}
	if l.readType(keys, spec) {
		keys.UnknownInShared("allowedTools", "disallowedTools", "includeTools", "excludeTools")
	}
}

// readType returns false for an unknown type, whose keys nobody can judge.
func (l *loader) readType(keys *conf.Section, spec *agentSpec) bool {
	var names []string
	for _, kind := range agentTypes() {
		names = append(names, kind.name)
	}
	if value := keys.Get("type"); value.Word() != "" {
		if spec.info.Type = value.OneOf(names...); spec.info.Type == "" {
			return false
		}
	}
	for _, kind := range agentTypes() {
		if kind.name == spec.info.Type {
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

func referenceTo(value *conf.Value) reference { return reference{value.Word(), value.Line()} }

// readUtilities returns each utility of a list once. An item is a name, "*" for all,
// or {name, when} for one that is on only while a condition holds.
func (l *loader) readUtilities(f *file, list *conf.Value) []*troupe.Utility {
	var listed []*troupe.Utility
	for _, name := range itemsOf(list) {
		var when func(troupe.State) bool
		if item := name; item.IsMapping() {
			keys := item.Section()
			name, when = required(item, keys, "name"), l.compileCondition(f, keys.Get("when"))
			if keys.Unknown((*conf.Value).Errorf); name == nil {
				continue
			}
		}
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
			i := slices.IndexFunc(listed, func(u *troupe.Utility) bool { return u.Name == utility.Name })
			if i < 0 {
				i, listed = len(listed), append(listed, utility)
			}
			if when != nil {
				conditional := *utility
				conditional.When, listed[i] = when, &conditional
			}
		}
	}
	return listed
}

// itemsOf is Names for a list whose items may also be mappings.
func itemsOf(list *conf.Value) []*conf.Value {
	if list.IsList() && slices.ContainsFunc(list.List(), (*conf.Value).IsMapping) {
		return list.List()
	}
	return list.Names()
}

// required returns a key of a mapping, and reports the mapping if it lacks that.
func required(mapping *conf.Value, keys *conf.Section, key string) *conf.Value {
	value := keys.Get(key)
	if value.Word() == "" {
		mapping.Errorf("an item of %s lacks %q; add it", mapping.Key(), key)
		return nil
	}
	return value
}
